cmake_minimum_required(VERSION 3.18)
project(@NAME@ LANGUAGES CXX)

find_package(rql 2.0 REQUIRED HINTS "@PREFIX@")
rql_add_plugin(plugin @NAME@.cpp)
set_target_properties(plugin PROPERTIES OUTPUT_NAME @NAME@)

enable_testing()
add_test(NAME cases COMMAND rql::rql test @NAME@.cases --plugin $<TARGET_FILE:plugin>
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
# This holds the function to the laws of its form, and to the same bits in any batches and threads.
add_test(NAME random_plans COMMAND rql::rql verify --random 50 --plugin $<TARGET_FILE:plugin>)
