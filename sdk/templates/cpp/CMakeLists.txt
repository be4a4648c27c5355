cmake_minimum_required(VERSION 3.18)
project(@NAME@ LANGUAGES CXX)

find_package(rql 2.0 REQUIRED HINTS "@PREFIX@")
rql_add_plugin(plugin @NAME@.cpp)
set_target_properties(plugin PROPERTIES OUTPUT_NAME @NAME@)
rql_install_bundle(@NAME@ plugin)

enable_testing()
function(add_check name)
  add_test(NAME ${name} COMMAND rql::rql ${ARGN} --plugin $<TARGET_FILE:plugin>
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()

@IF pass column-pass function aggregate recurrence operator source@add_check(cases test @NAME@.cases)
@IF aggregate recurrence@# This holds the function to the laws of its form, and to the same bits in any batches and threads.
@IF aggregate recurrence@add_check(random_plans verify --random 50)
@IF pass column-pass@# If the pass changes any result, the smallest query that shows it is left in the build folder's counterexample/.
@IF pass column-pass@# --Werror fails the test if the pass never changed a plan; leave it out for a pass that only checks.
@IF pass column-pass@add_check(random_plans verify --random 3000 --seconds 8 --Werror --from @NAME@.cases
@IF pass column-pass@          --keep "${CMAKE_CURRENT_BINARY_DIR}/counterexample")
@IF writer@set(written "${CMAKE_CURRENT_BINARY_DIR}/written.@NAME@")
@IF writer@add_check(exports_the_example run example.rql --export "doubled=${written}")
@IF writer@add_test(NAME writes_what_is_expected
@IF writer@         COMMAND "${CMAKE_COMMAND}" -E compare_files "${written}" "${CMAKE_CURRENT_SOURCE_DIR}/expected.txt")
@IF writer@set_tests_properties(exports_the_example PROPERTIES FIXTURES_SETUP exported)
@IF writer@set_tests_properties(writes_what_is_expected PROPERTIES FIXTURES_REQUIRED exported)
