# find_package(rql) gives rql_add_plugin() and three targets: the headers as rql::sdk, the library as rql::librql, and
# the program as rql::rql.
include("${CMAKE_CURRENT_LIST_DIR}/rqlTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/RqlPlugin.cmake")

if(NOT TARGET rql::rql)
  get_filename_component(rql_PROGRAM "${CMAKE_CURRENT_LIST_DIR}/../../../bin/rql" ABSOLUTE)
  # A wheel has no native program. Its command is among the scripts of its environment.
  if(NOT EXISTS "${rql_PROGRAM}")
    find_program(rql_SCRIPT rql HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../../../../../../bin")
    set(rql_PROGRAM "${rql_SCRIPT}")
  endif()
  add_executable(rql::rql IMPORTED)
  set_target_properties(rql::rql PROPERTIES IMPORTED_LOCATION "${rql_PROGRAM}")
endif()
