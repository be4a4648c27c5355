# find_package(rql) gives rql_add_plugin() and three targets: the headers as rql::sdk, the library as rql::librql, and
# the program as rql::rql.
include("${CMAKE_CURRENT_LIST_DIR}/rqlTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/RqlPlugin.cmake")

if(NOT TARGET rql::rql)
  get_filename_component(rql_PROGRAM "${CMAKE_CURRENT_LIST_DIR}/../../../bin/rql" ABSOLUTE)
  add_executable(rql::rql IMPORTED)
  set_target_properties(rql::rql PROPERTIES IMPORTED_LOCATION "${rql_PROGRAM}")
endif()
