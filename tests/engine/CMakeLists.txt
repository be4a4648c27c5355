rql_add_test(engine rql_engine rql_pipeline)
rql_add_test_plugin(engine stating plugins/stating.cpp)
