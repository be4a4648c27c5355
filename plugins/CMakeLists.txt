add_subdirectory(passes)
add_subdirectory(functions)
add_subdirectory(sources)
add_subdirectory(writers)
