rql_add_test(check rql_verify)
add_dependencies(test_check properties_faulty_pass)
rql_add_test_plugin(check inexact_pass ../properties/plugins/faulty_pass.cpp INEXACT)
rql_add_test_plugin(check unruly plugins/unruly.c)
