find_package(yaml-cpp REQUIRED)
rql_add_library(pipeline rql_syntax rql_host)
target_link_libraries(rql_pipeline PRIVATE yaml-cpp md)
target_compile_definitions(rql_pipeline PRIVATE RQL_RELEASE="${PROJECT_VERSION}")
set_source_files_properties(installation.cpp PROPERTIES
  COMPILE_DEFINITIONS "RQL_PLUGIN_DIR=\"${RQL_PLUGIN_DIR}\";RQL_DATA_DIR=\"${RQL_DATA_DIR}\"")

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${RQL_DATA_DIR})
configure_file(${PROJECT_SOURCE_DIR}/pipeline.yaml ${PROJECT_BINARY_DIR}/${RQL_DATA_DIR}/ COPYONLY)
install(FILES ${PROJECT_SOURCE_DIR}/pipeline.yaml DESTINATION ${RQL_DATA_DIR} COMPONENT runtime)
