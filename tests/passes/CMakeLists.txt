rql_add_test(passes rql_pipeline rql_present)
