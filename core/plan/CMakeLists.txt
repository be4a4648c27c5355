rql_add_library(plan rql_value)

# RapidJSON has a broken member that nothing uses, and clang 19 looks into it unless told to wait.
set_source_files_properties(json_reader.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:Clang>:-fdelayed-template-parsing;-Wno-delayed-template-parsing-in-cxx20>")
