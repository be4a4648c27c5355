rql_add_test(properties rql_verify)
# Unlike other tests, this one spends its time in its own code.
set_source_files_properties(naive_expression.cpp naive_stream.cpp naive_value.cpp PROPERTIES COMPILE_OPTIONS -O1)

foreach(plugin IN ITEMS faulty_pass faulty_round probes)
  rql_add_test_plugin(properties ${plugin} plugins/${plugin}.cpp)
endforeach()
