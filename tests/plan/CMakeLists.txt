rql_add_test(plan rql_pipeline)
