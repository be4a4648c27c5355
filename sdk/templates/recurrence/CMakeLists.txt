cmake_minimum_required(VERSION 3.18)
project(@NAME@ LANGUAGES CXX)

find_package(rql 1.1 REQUIRED HINTS "@PREFIX@")
rql_add_plugin(plugin @NAME@.cpp)
set_target_properties(plugin PROPERTIES OUTPUT_NAME @NAME@)

enable_testing()
add_test(NAME leaks
         COMMAND rql::rql run example.rql --plugin $<TARGET_FILE:plugin> --print result --format csv
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(leaks PROPERTIES
  PASS_REGULAR_EXPRESSION "\n0,8\n1,4\n2,\n3,3\n"
  FAIL_REGULAR_EXPRESSION "error:")
