rql_add_test(api librql)
