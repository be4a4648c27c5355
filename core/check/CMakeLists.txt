rql_add_core_library(check rql_run)
