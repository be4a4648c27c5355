rql_add_library(commands rql_common rql_server rql_verify)
rql_add_program(rql main.cpp rql_commands)
