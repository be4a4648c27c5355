# What throughput.py measures beside rql. It builds the target `bench` itself.

add_executable(bench_loops EXCLUDE_FROM_ALL loops.cpp)
target_compile_options(bench_loops PRIVATE -O3 -march=native -fno-math-errno)

rql_add_plugin(bench_calibrate calibrate.cpp)
set_target_properties(bench_calibrate PROPERTIES EXCLUDE_FROM_ALL ON)

add_custom_target(bench DEPENDS bench_loops bench_calibrate)
