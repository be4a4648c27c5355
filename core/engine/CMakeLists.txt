rql_add_library(engine rql_host)

# Only Highway's headers are used: loading its library calibrates a timer, which adds 5 ms to every start.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
target_include_directories(rql_engine SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})

# Neither flag changes a value. The second lets a comparison of floats become a mask instead of a branch.
set_source_files_properties(simd/kernels.cpp PROPERTIES COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>;-fno-trapping-math")

rql_add_for_instruction_sets(rql_engine simd/powers.c)
