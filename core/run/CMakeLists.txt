find_package(Threads REQUIRED)
rql_add_library(run rql_engine rql_input rql_pipeline rql_present rql_storage Threads::Threads)
