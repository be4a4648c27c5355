rql_add_test(functions rql_pipeline)
add_dependencies(test_functions passes functions)
