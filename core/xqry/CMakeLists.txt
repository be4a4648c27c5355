rql_add_core_library(xqry rql_ipc rql_present rql_syntax)
