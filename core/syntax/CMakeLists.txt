rql_add_library(syntax rql_plan)
