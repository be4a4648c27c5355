cmake_minimum_required(VERSION 3.18)
project(@NAME@ LANGUAGES CXX)

find_package(rql 2.0 REQUIRED HINTS "@PREFIX@")
rql_add_plugin(plugin @NAME@.cpp)
set_target_properties(plugin PROPERTIES OUTPUT_NAME @NAME@)

enable_testing()
set(written "${CMAKE_CURRENT_BINARY_DIR}/written.@NAME@")
add_test(NAME exports_the_example
         COMMAND rql::rql run example.rql --plugin $<TARGET_FILE:plugin> --export "doubled=${written}"
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
add_test(NAME writes_what_is_expected
         COMMAND "${CMAKE_COMMAND}" -E compare_files "${written}" "${CMAKE_CURRENT_SOURCE_DIR}/expected.txt")
set_tests_properties(exports_the_example PROPERTIES FIXTURES_SETUP exported)
set_tests_properties(writes_what_is_expected PROPERTIES FIXTURES_REQUIRED exported)
