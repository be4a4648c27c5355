rql_add_library(verify rql_run)
