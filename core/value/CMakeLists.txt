rql_add_core_library(value rql_base)
