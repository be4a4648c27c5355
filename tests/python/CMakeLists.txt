# An interpreter that was built without the sanitizers cannot load a library that was built with them. tests/api runs
# the same C interface under them.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()

# Debian's own Python comes first, since that is the one for which NumPy was installed.
find_program(RQL_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME python COMMAND ${RQL_PYTHON} -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR})
# This one is here to show when Parquet has not been tested.
add_test(NAME python/parquet COMMAND ${RQL_PYTHON} -B -m unittest discover -v -s ${CMAKE_CURRENT_SOURCE_DIR} -k .Parquet.)
set_tests_properties(python/parquet PROPERTIES SKIP_REGULAR_EXPRESSION "pyarrow is not installed")
set_tests_properties(python python/parquet PROPERTIES TIMEOUT 900 ENVIRONMENT_MODIFICATION
  "PYTHONPATH=set:${PROJECT_BINARY_DIR}/python;PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
