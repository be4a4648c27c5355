rql_add_test(functions rql_pipeline elementary_loops)
# As in plugins/functions, whose vectors these tests use.
target_compile_options(test_functions PRIVATE -Wno-psabi)
add_dependencies(test_functions rql passes functions)

add_test(NAME functions_against_scipy COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/against_scipy.py $<TARGET_FILE:rql>)
add_test(NAME functions_in_the_manual COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/check_manual.py
         ${PROJECT_SOURCE_DIR}/docs/reference/functions.md $<TARGET_FILE:rql>)

rql_add_test_plugin(functions several plugins/several.cpp)
rql_add_test_plugin(functions older plugins/older.cpp)
target_include_directories(functions_older BEFORE PRIVATE ${PROJECT_SOURCE_DIR}/tests/released/1.1/include)
add_test(NAME functions_across_slots COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/across_slots.py $<TARGET_FILE:rql>
         $<TARGET_FILE:functions_several> $<TARGET_FILE:functions_older>)
