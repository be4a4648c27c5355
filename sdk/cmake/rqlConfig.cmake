# find_package(rql) gives rql_add_plugin(), rql_install_bundle() and three targets: the headers as rql::sdk, the library
# as rql::librql, and the program as rql::rql.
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

# rql_install_bundle(NAME TARGET...) installs the manifest NAME.yaml and these plugins as the bundle NAME. Unless another
# prefix is asked for, they go into rql's own, where it finds them. Under pip they go into the package rql_NAME instead.
# The build folder gets the manifest too, so it can stand on RQL_PLUGIN_PATH.
function(rql_install_bundle name)
  configure_file(${name}.yaml ${name}.yaml COPYONLY)
  set(folder lib/rql/bundles/${name})
  if(SKBUILD)
    set(folder rql_${name})
    file(TOUCH "${CMAKE_CURRENT_BINARY_DIR}/__init__.py")
    install(FILES "${CMAKE_CURRENT_BINARY_DIR}/__init__.py" DESTINATION ${folder})
  elseif(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
    get_filename_component(prefix "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../.." ABSOLUTE)
    set_property(CACHE CMAKE_INSTALL_PREFIX PROPERTY VALUE "${prefix}")
  endif()
  install(TARGETS ${ARGN} LIBRARY DESTINATION ${folder})
  install(FILES ${name}.yaml DESTINATION ${folder})
endfunction()
