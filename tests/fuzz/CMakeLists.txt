# Each NAME_fuzzer.cpp is a libFuzzer target, which scripts/fuzz runs. As a test it replays corpus/NAME, which keeps
# the seeds and every input that once found a fault.
option(RQL_FUZZ "Link the fuzz targets with libFuzzer, which needs clang" OFF)

add_library(fuzz_replay STATIC replay.cpp)
target_link_libraries(fuzz_replay PUBLIC rql_base)
add_custom_target(fuzzers)

file(GLOB targets CONFIGURE_DEPENDS *_fuzzer.cpp)
foreach(source IN LISTS targets)
  string(REGEX REPLACE ".*/(.*)_fuzzer.cpp" "\\1" name ${source})
  add_executable(fuzz_${name} ${source})
  # Beside the programs, a target finds the plugins as they do.
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
  target_link_libraries(fuzz_${name} PRIVATE rql_verify rql_retractordb test_installation $<IF:$<BOOL:${RQL_FUZZ}>,-fsanitize=fuzzer,fuzz_replay>)
  add_dependencies(fuzzers fuzz_${name})

  file(GLOB corpus CONFIGURE_DEPENDS corpus/${name}/*)
  add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${corpus})
endforeach()
