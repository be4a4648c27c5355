rql_add_test(syntax rql_syntax rql_present)
