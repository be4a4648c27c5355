rql_add_test(present rql_syntax rql_present)
