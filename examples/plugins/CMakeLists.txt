# Builds each NAME.cpp and NAME.c here as libNAME.so, against an installed rql:
#   cmake -B build && cmake --build build
# Add -DCMAKE_PREFIX_PATH=PREFIX if rql's bin folder is not on the PATH.
cmake_minimum_required(VERSION 3.18)
project(rql_example_plugins LANGUAGES C CXX)

find_package(rql 1.1 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  rql_add_plugin(${name} ${source})
endforeach()
