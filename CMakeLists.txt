cmake_minimum_required(VERSION 3.25)
project(rql VERSION 2.0.0 DESCRIPTION "A compiler and engine for RQL, a query language for regular time series"
        LANGUAGES C CXX)

option(RQL_BUILD_TESTS "Build the tests" ON)

set(RQL_PREBUILT "" CACHE PATH "For a wheel: a build tree to take the runtime from, instead of compiling it")
if(RQL_PREBUILT)
  add_custom_target(runtime)
  install(SCRIPT ${RQL_PREBUILT}/cmake_install.cmake COMPONENT runtime)
  return()
endif()

include(cmake/Toolchain.cmake)
include(cmake/Layout.cmake)

add_subdirectory(sdk)
add_subdirectory(core)
add_subdirectory(apps)
add_subdirectory(plugins)
add_subdirectory(python)
add_subdirectory(bench)
add_subdirectory(packaging)

# Everything but the tests.
add_custom_target(product DEPENDS runtime)
add_dependencies(product rql xretractor xqry xtrdb passes functions sources writers)

if(RQL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
