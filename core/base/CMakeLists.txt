find_package(fmt REQUIRED GLOBAL)
find_package(spdlog REQUIRED)
rql_add_library(base fmt::fmt)
# Its shared library takes longer to load than a small plan takes to compile.
target_link_libraries(rql_base PRIVATE spdlog::spdlog_header_only)
# The log is off unless asked for, so optimising it would only slow the build.
set_source_files_properties(log.cpp PROPERTIES COMPILE_OPTIONS -O0)
