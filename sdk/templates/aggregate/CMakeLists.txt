cmake_minimum_required(VERSION 3.18)
project(@NAME@ LANGUAGES CXX)

find_package(rql 1.1 REQUIRED HINTS "@PREFIX@")
rql_add_plugin(plugin @NAME@.cpp)
set_target_properties(plugin PROPERTIES OUTPUT_NAME @NAME@)

enable_testing()
add_test(NAME finds_the_peak
         COMMAND rql::rql run example.rql --plugin $<TARGET_FILE:plugin> --print result --format csv
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(finds_the_peak PROPERTIES
  PASS_REGULAR_EXPRESSION "\n1,3\n2,3\n3,2\n4,\n"
  FAIL_REGULAR_EXPRESSION "error:")
