rql_add_test(storage rql_run)
target_sources(test_storage PRIVATE ${PROJECT_SOURCE_DIR}/plugins/writers/svg/axis.cpp)
# faults.cpp stands between storage and the calls that change files.
foreach(call open close pwrite ftruncate rename unlink mkdir rmdir stat fdatasync)
  target_link_options(test_storage PRIVATE LINKER:--wrap=${call})
endforeach()

add_test(NAME storage_full_disk COMMAND test_storage --no-skip "--test-case=on a real disk that fills up*")
set_tests_properties(storage_full_disk PROPERTIES SKIP_REGULAR_EXPRESSION "not tried"
                     FAIL_REGULAR_EXPRESSION "test cases: +0 ")
