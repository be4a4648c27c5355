find_package(Python3 REQUIRED COMPONENTS Interpreter)
file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
     ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/docs/*/*.md ${PROJECT_SOURCE_DIR}/examples/*/README.md)
# These load librql into a program that was built without the sanitizers, which cannot work.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  list(REMOVE_ITEM pages docs/reference/c-library.md docs/guide/python.md docs/plugins/python.md)
endif()
foreach(page IN LISTS pages)
  add_test(NAME ${page} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run_page.py
           ${PROJECT_SOURCE_DIR}/${page} ${PROJECT_BINARY_DIR}/bin)
  set_tests_properties(${page} PROPERTIES TIMEOUT 600 LABELS docs
                       ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONDONTWRITEBYTECODE=1")
endforeach()

add_test(NAME docs/links COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/check_links.py)
set_tests_properties(docs/links PROPERTIES LABELS docs)

# The pages replace each template's source before they build it, so the templates are tried here. Under the sanitizers
# that would take minutes, and reach nothing in rql that the pages do not.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  foreach(kind function aggregate recurrence operator pass column-pass source writer)
    add_test(NAME templates/${kind} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/try_template.sh ${kind} ${PROJECT_BINARY_DIR}/bin)
    set_tests_properties(templates/${kind} PROPERTIES TIMEOUT 600 LABELS templates)
  endforeach()
endif()
