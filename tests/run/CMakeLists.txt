rql_add_test(run rql_run)
rql_add_test_plugin(run cancel_division plugins/cancel_division.cpp)
