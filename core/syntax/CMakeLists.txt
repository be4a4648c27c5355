rql_add_core_library(syntax rql_plan)
