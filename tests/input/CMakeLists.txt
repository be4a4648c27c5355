rql_add_test(input rql_input)
add_dependencies(test_input product)
