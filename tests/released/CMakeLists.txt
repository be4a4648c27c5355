# Each numbered folder is a release as scripts/freeze kept it, and is never edited. Its plugins are built against its own
# copy of the SDK, and its checks run in the current host. Of 1.0 only the stored data is still supported, so
# it keeps no more than that, the query that made it, and its vocabulary.
# next/ holds the query and the checks for the next freeze.
add_custom_target(released ALL)
set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
set(CMAKE_UNITY_BUILD OFF)

file(GLOB releases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} [0-9]*)
foreach(release IN LISTS releases)
  set(kept ${CMAKE_CURRENT_SOURCE_DIR}/${release})
  set(built ${CMAKE_CURRENT_BINARY_DIR}/${release})

  # The current vocabulary must give each of that release's words the same number.
  add_library(released_${release}_vocabulary OBJECT vocabulary.c)
  target_link_libraries(released_${release}_vocabulary PRIVATE rql::sdk)
  target_include_directories(released_${release}_vocabulary PRIVATE ${kept})
  add_dependencies(released released_${release}_vocabulary)

  if(release STREQUAL 1.0)
    add_test(NAME released_${release} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_stored ${PROJECT_BINARY_DIR}/bin ${kept})
    continue()
  endif()

  file(GLOB sources CONFIGURE_DEPENDS ${kept}/plugins/*)
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    set(target released_${release}_${name})
    add_library(${target} MODULE ${source})
    target_include_directories(${target} PRIVATE ${kept}/include)
    target_link_libraries(${target} PRIVATE m)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${built})
    add_dependencies(released ${target})
  endforeach()

  # A program that uses librql through that release's header.
  if(EXISTS ${kept}/smooth.c)
    add_executable(released_${release}_smooth ${kept}/smooth.c)
    target_include_directories(released_${release}_smooth PRIVATE ${kept}/include)
    target_link_libraries(released_${release}_smooth PRIVATE librql)
    # A sanitized librql needs the C++ half of the sanitizers' run-time library.
    set_target_properties(released_${release}_smooth PROPERTIES LINKER_LANGUAGE CXX)
    add_dependencies(released released_${release}_smooth)
    add_test(NAME released_${release}_librql COMMAND released_${release}_smooth)
    set_tests_properties(released_${release}_librql PROPERTIES PASS_REGULAR_EXPRESSION "^2: 3\n3: 4\n4: 5\n5: 6\n$")
  endif()

  # And one that uses the Python package, if tests/python found an interpreter that can load this build.
  if(EXISTS ${kept}/client.py AND RQL_PYTHON)
    add_test(NAME released_${release}_python COMMAND ${RQL_PYTHON} -B client.py ${built} WORKING_DIRECTORY ${kept})
    set_tests_properties(released_${release}_python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  endif()

  if(release STREQUAL 1.1)
    add_test(NAME released_${release}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_renumbered ${PROJECT_BINARY_DIR}/bin ${kept} ${built})
  else()
    add_test(NAME released_${release} COMMAND ${kept}/check ${PROJECT_BINARY_DIR}/bin ${built})
  endif()
endforeach()
