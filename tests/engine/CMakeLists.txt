rql_add_test(engine rql_engine rql_pipeline)
