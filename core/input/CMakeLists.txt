find_package(FastFloat REQUIRED)
rql_add_library(input rql_host)
target_link_libraries(rql_input PRIVATE FastFloat::fast_float)
