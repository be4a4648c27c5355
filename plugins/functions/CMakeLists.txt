find_path(KISSFFT_INCLUDE_DIR kissfft/kissfft.hh REQUIRED)

# Vectors pass only between functions that are compiled together, so how an instruction set passes them does not matter.
add_compile_options(-Wno-psabi)

rql_add_bundled_plugins(functions)
target_include_directories(functions_spectra SYSTEM PRIVATE ${KISSFFT_INCLUDE_DIR})
