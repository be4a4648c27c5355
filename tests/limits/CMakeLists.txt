find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME limits COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/check.py ${PROJECT_BINARY_DIR}/bin)
set_tests_properties(limits PROPERTIES TIMEOUT 900)
