rql_add_test(sdk)

foreach(fault NO_ENTRY NO_DESCRIPTOR SHORT_DESCRIPTOR SHORT_PASS NEWER_TABLE NEWER_VOCABULARY EMPTY NAMELESS IMPORTS)
  rql_add_test_plugin(sdk ${fault} plugins/unloadable.c ${fault})
endforeach()
target_link_options(sdk_IMPORTS PRIVATE "LINKER:-z,undefs")

rql_add_test_plugin(sdk short_table plugins/short_table.c TABLE_VERSION=2)
rql_add_test_plugin(sdk first_table plugins/short_table.c TABLE_VERSION=1)
rql_add_test_plugin(sdk throws_at_start plugins/throws_at_start.cpp)
rql_add_test_plugin(sdk tagger plugins/tagger.cpp)
