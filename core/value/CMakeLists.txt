rql_add_library(value rql_base sleef)
