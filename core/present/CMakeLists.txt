rql_add_library(present rql_plan rql_storage)

# dtl and RapidJSON each have a broken member that nothing uses, and clang 19 looks into it unless told to wait.
set_source_files_properties(about.cpp diff.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:Clang>:-fdelayed-template-parsing;-Wno-delayed-template-parsing-in-cxx20>")
