find_package(fmt REQUIRED GLOBAL)
find_package(spdlog REQUIRED)
rql_add_core_library(base fmt::fmt)
target_link_libraries(rql_base PRIVATE spdlog::spdlog)
