rql_add_library(ipc rql_storage)
