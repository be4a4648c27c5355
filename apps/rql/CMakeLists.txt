rql_add_library(commands rql_common rql_server rql_verify)
rql_add_program(rql main.cpp rql_commands)

# The same objects, linked once more, are the command that runs in Python's process.
add_library(rql_command MODULE in_python/main.cpp)
target_link_libraries(rql_command PRIVATE rql_commands)
target_link_options(rql_command PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/apps/librql/exports.map")
set_target_properties(rql_command PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${RQL_PLUGIN_DIR})
add_dependencies(runtime rql_command)
install(TARGETS rql_command LIBRARY DESTINATION ${RQL_PLUGIN_DIR} COMPONENT runtime)
