cmake_minimum_required(VERSION 3.25)
project(smooth C)

find_package(rql 1.1 REQUIRED)
add_executable(smooth smooth.c)
target_link_libraries(smooth PRIVATE rql::librql)
