# How everything in this tree is compiled.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
# Only the hot loops gain from -O3, and they ask for it themselves.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Compilers and the linter spend most of their time in the standard headers, so each target reads them only once.
option(CMAKE_UNITY_BUILD "Compile each folder as one unit; turn it off for quick rebuilds after small edits" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

option(RQL_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${RQL_WARNINGS_AS_ERRORS})
add_compile_options(-Wall -Wextra -Wpedantic)
# g++ 12 sees overlaps in plain std::string concatenation (GCC bug 105329).
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>)
# It also sees uninitialised values where there are none, in std::optional (bug 80635) and in the date library.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-maybe-uninitialized>)
# clang 19 blames the caller of std::stable_sort for a deprecated function within libstdc++ 12.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations>)
# A fused multiply-add would make results depend on the processor.
add_compile_options(-ffp-contract=off)

set(RQL_PRECOMPILED_HEADERS "" CACHE FILEPATH "For clang: standard_headers.hpp, precompiled with this build's flags")
if(RQL_PRECOMPILED_HEADERS)
  # Units differ from it only in options that do not bear on those headers, such as visibility.
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-include-pch ${RQL_PRECOMPILED_HEADERS} -Xclang -fno-validate-pch>")
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# rql_add_for_instruction_sets(LIBRARY SOURCE) compiles a C file into the library once for each instruction set, with
# FOR_baseline, FOR_avx or FOR_avx512f defined.
function(rql_add_for_instruction_sets library source)
  set(sets baseline)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND sets avx avx512f)
  endif()
  foreach(set IN LISTS sets)
    add_library(${library}_${set} OBJECT ${source})
    set_target_properties(${library}_${set} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
    target_include_directories(${library}_${set} PRIVATE ${PROJECT_SOURCE_DIR})
    target_compile_options(${library}_${set} PRIVATE -DFOR_${set} $<$<NOT:$<STREQUAL:${set},baseline>>:-m${set}>)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${library}_${set}>)
  endforeach()
endfunction()
