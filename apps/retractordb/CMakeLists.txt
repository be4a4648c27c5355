find_package(tomlplusplus REQUIRED)
rql_add_library(retractordb rql_common rql_server)
target_link_libraries(rql_retractordb PRIVATE tomlplusplus::tomlplusplus)
# The TOML parser reads a few lines, so optimising it would only slow the build.
set_source_files_properties(xretractor/config.cpp PROPERTIES COMPILE_OPTIONS -O0)

foreach(program IN ITEMS xretractor xqry xtrdb)
  rql_add_program(${program} ${program}/main.cpp rql_retractordb)
endforeach()
