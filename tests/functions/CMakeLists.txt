rql_add_test(functions rql_pipeline elementary_loops)
add_dependencies(test_functions rql passes functions)

add_test(NAME functions_against_scipy COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/against_scipy.py $<TARGET_FILE:rql>)
add_test(NAME functions_in_the_manual COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/check_manual.py
         ${PROJECT_SOURCE_DIR}/docs/functions.md $<TARGET_FILE:rql>)
