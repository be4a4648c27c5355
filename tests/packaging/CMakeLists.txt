rql_add_test(packaging)
