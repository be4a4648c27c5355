cmake_minimum_required(VERSION 3.18)
project(@NAME@ LANGUAGES CXX)

find_package(rql 1.0 REQUIRED HINTS "@PREFIX@")
rql_add_plugin(plugin @NAME@.cpp)
set_target_properties(plugin PROPERTIES OUTPUT_NAME @NAME@)

enable_testing()
add_test(NAME names_each_public_stream
         COMMAND rql::rql compile "${CMAKE_CURRENT_SOURCE_DIR}/example.rql" --plugin $<TARGET_FILE:plugin>)
set_tests_properties(names_each_public_stream PROPERTIES
  PASS_REGULAR_EXPRESSION "note: public stream 'doubled'.*note: public stream 'peak'"
  FAIL_REGULAR_EXPRESSION "error:")
