add_subdirectory(passes)
add_subdirectory(functions)
add_subdirectory(sources)
add_subdirectory(writers)

# Each manifest in bundles/ can be asked for by its name.
file(GLOB bundles CONFIGURE_DEPENDS bundles/*.yaml)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${RQL_PLUGIN_DIR}/bundles)
foreach(bundle IN LISTS bundles)
  configure_file(${bundle} ${PROJECT_BINARY_DIR}/${RQL_PLUGIN_DIR}/bundles/ COPYONLY)
endforeach()
install(FILES ${bundles} DESTINATION ${RQL_PLUGIN_DIR}/bundles COMPONENT runtime)

# Each file in libraries/ can be imported by its name, once a manifest lists it.
file(GLOB libraries CONFIGURE_DEPENDS libraries/*.rql)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${RQL_DATA_DIR}/libraries)
foreach(library IN LISTS libraries)
  configure_file(${library} ${PROJECT_BINARY_DIR}/${RQL_DATA_DIR}/libraries/ COPYONLY)
endforeach()
install(FILES ${libraries} DESTINATION ${RQL_DATA_DIR}/libraries COMPONENT runtime)
