# Vectors pass only between functions that are compiled together, so how an instruction set passes them does not matter.
add_compile_options(-Wno-psabi)

rql_add_bundled_plugins(functions)

add_library(elementary_loops STATIC)
set_target_properties(elementary_loops PROPERTIES LINKER_LANGUAGE C)
rql_add_for_instruction_sets(elementary_loops common/elementary_loops.c)
target_link_libraries(elementary_loops PUBLIC sleef)
foreach(library IN ITEMS sin cos tan exp log log2 values)
  target_link_libraries(functions_${library} PRIVATE elementary_loops)
endforeach()
