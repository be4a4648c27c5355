cmake_minimum_required(VERSION 3.18)
project(@NAME@ LANGUAGES CXX)

find_package(rql 2.0 REQUIRED HINTS "@PREFIX@")
rql_add_plugin(plugin @NAME@.cpp)
set_target_properties(plugin PROPERTIES OUTPUT_NAME @NAME@)

enable_testing()
add_test(NAME reads_the_sample
         COMMAND rql::rql run example.rql --plugin $<TARGET_FILE:plugin> --print copy --format csv
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(reads_the_sample PROPERTIES
  PASS_REGULAR_EXPRESSION "\n0,1.25\n1,-0.25\n2,10.5\n"
  FAIL_REGULAR_EXPRESSION "error:")
