rql_add_core_library(plan rql_value)
