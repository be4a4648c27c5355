rql_add_test(storage rql_present)
# faults.cpp stands between storage and the calls that change files.
foreach(call open pwrite ftruncate rename unlink mkdir rmdir)
  target_link_options(test_storage PRIVATE LINKER:--wrap=${call})
endforeach()
