add_library(rql_sdk INTERFACE)
add_library(rql::sdk ALIAS rql_sdk)
set_target_properties(rql_sdk PROPERTIES EXPORT_NAME sdk)
target_include_directories(rql_sdk INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)

include(cmake/RqlPlugin.cmake)

include(CMakePackageConfigHelpers)
set(package_dir lib/cmake/rql)
# A plugin built against one release loads in every later one.
write_basic_package_version_file(rqlConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(TARGETS rql_sdk EXPORT rqlTargets)
install(EXPORT rqlTargets NAMESPACE rql:: DESTINATION ${package_dir} COMPONENT runtime)
install(FILES cmake/rqlConfig.cmake cmake/RqlPlugin.cmake cmake/plugin.map
        ${CMAKE_CURRENT_BINARY_DIR}/rqlConfigVersion.cmake DESTINATION ${package_dir} COMPONENT runtime)
install(DIRECTORY include/ DESTINATION include COMPONENT runtime)
install(DIRECTORY templates DESTINATION ${RQL_DATA_DIR} COMPONENT runtime PATTERN __pycache__ EXCLUDE)

# The build tree serves as a prefix too, so that `rql new` works before anything is installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${package_dir} ${PROJECT_BINARY_DIR}/${RQL_DATA_DIR})
export(EXPORT rqlTargets NAMESPACE rql:: FILE ${PROJECT_BINARY_DIR}/${package_dir}/rqlTargets.cmake)
foreach(file cmake/rqlConfig.cmake cmake/RqlPlugin.cmake cmake/plugin.map ${CMAKE_CURRENT_BINARY_DIR}/rqlConfigVersion.cmake)
  configure_file(${file} ${PROJECT_BINARY_DIR}/${package_dir} COPYONLY)
endforeach()
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/templates ${PROJECT_BINARY_DIR}/${RQL_DATA_DIR}/templates SYMBOLIC)
