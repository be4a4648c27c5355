find_package(Python3 REQUIRED COMPONENTS Interpreter)
file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
     ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/docs/*/*.md ${PROJECT_SOURCE_DIR}/examples/*/README.md)
# These two load librql into a program that was built without the sanitizers, which cannot work.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  list(REMOVE_ITEM pages docs/reference/c-library.md docs/guide/python.md)
endif()
foreach(page IN LISTS pages)
  add_test(NAME ${page} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run_page.py
           ${PROJECT_SOURCE_DIR}/${page} ${PROJECT_BINARY_DIR}/bin)
  set_tests_properties(${page} PROPERTIES TIMEOUT 600 LABELS docs
                       ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONDONTWRITEBYTECODE=1")
endforeach()
