rql_add_subdirectories()
