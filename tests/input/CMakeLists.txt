rql_add_test(input rql_input)
