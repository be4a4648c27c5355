rql_add_test(run rql_run)
