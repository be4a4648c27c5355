find_package(doctest REQUIRED)

# Tests spend their time in the product, so compiling them quickly matters more than running them quickly.
string(REPLACE "-O2" "-O0" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

file(CREATE_LINK ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/source SYMBOLIC)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_installation OBJECT installation.cpp)
target_link_libraries(test_installation PUBLIC rql_base)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC doctest::doctest rql_base)
target_compile_definitions(test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# rql_add_test(NAME LIBRARY...) makes one doctest program, test_NAME, of the current folder's *.cpp.
function(rql_add_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE test_support test_installation ${ARGN})
  # One level down, like the programs, a test finds the plugins as they do.
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND test_${name})
  # These take longest, so they start first.
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 COST 10)
endfunction()

# rql_add_test_plugin(TEST NAME SOURCE DEFINITION...) builds tests/TEST/libNAME.so for the test of that name.
function(rql_add_test_plugin test name source)
  rql_add_plugin(${test}_${name} ${source})
  target_compile_definitions(${test}_${name} PRIVATE ${ARGN})
  set_target_properties(${test}_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(test_${test} ${test}_${name})
endfunction()

rql_add_subdirectories()
