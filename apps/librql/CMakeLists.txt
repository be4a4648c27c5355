# The shared library librql: the core behind the C interface in <rql/librql.h>.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(librql SHARED ${sources})
add_library(rql::librql ALIAS librql)
target_link_libraries(librql PUBLIC rql::sdk PRIVATE rql_run rql_ipc)
target_link_options(librql PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(librql PROPERTIES
  OUTPUT_NAME rql SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(runtime librql)
install(TARGETS librql EXPORT rqlTargets LIBRARY DESTINATION lib COMPONENT runtime NAMELINK_COMPONENT Unspecified)
