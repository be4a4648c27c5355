cmake_minimum_required(VERSION 3.18)
project(@NAME@ LANGUAGES CXX)

find_package(rql 2.0 REQUIRED HINTS "@PREFIX@")
rql_add_plugin(plugin @NAME@.cpp)
set_target_properties(plugin PROPERTIES OUTPUT_NAME @NAME@)

enable_testing()
add_test(NAME cases COMMAND rql::rql test @NAME@.cases --plugin $<TARGET_FILE:plugin>
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
# If the pass changes any result, the smallest query that shows it is left in the build folder's counterexample/.
# --Werror fails the test if the pass never changed a plan; leave it out for a pass that only checks.
add_test(NAME random_plans COMMAND rql::rql verify --random 3000 --seconds 8 --Werror --keep counterexample
         --from "${CMAKE_CURRENT_SOURCE_DIR}/@NAME@.cases" --plugin $<TARGET_FILE:plugin>)
