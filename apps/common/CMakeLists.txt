find_package(CLI11 REQUIRED)
rql_add_library(common rql_run)
target_link_libraries(rql_common PRIVATE CLI11::CLI11)
target_compile_definitions(rql_common PRIVATE RQL_VERSION="${PROJECT_VERSION}")
