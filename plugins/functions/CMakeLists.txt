find_path(KISSFFT_INCLUDE_DIR kissfft/kissfft.hh REQUIRED)

# Vectors pass only between functions that are compiled together, so how an instruction set passes them does not matter.
add_compile_options(-Wno-psabi)

rql_add_bundled_plugins(functions)
target_include_directories(functions_spectra SYSTEM PRIVATE ${KISSFFT_INCLUDE_DIR})

# Each function of release 1.0 has a library of its own, which a manifest may name. The default manifest takes them all
# from one, since loading a library costs as much as compiling a small plan.
set(basics Sqrt tan log log2 sin cos exp Floor Ceil round trunc Abs IsZero IsNonZero isnull null2zero Length
           to_integer to_float to_double to_string)
list(TRANSFORM basics REPLACE ".+" "$<TARGET_OBJECTS:functions_\\0>")
rql_add_bundled_plugin(functions basics ${basics})
set_target_properties(functions_basics PROPERTIES LINKER_LANGUAGE CXX)
