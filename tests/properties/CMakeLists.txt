rql_add_test(properties rql_run)
# Unlike other tests, this one spends its time in its own code.
set_source_files_properties(naive_stream.cpp naive_value.cpp PROPERTIES COMPILE_OPTIONS -O1)

foreach(plugin IN ITEMS faulty_pass faulty_round)
  rql_add_plugin(${plugin} faults/${plugin}.cpp)
  add_dependencies(test_properties ${plugin})
endforeach()
