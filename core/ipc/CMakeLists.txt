rql_add_core_library(ipc rql_storage)
