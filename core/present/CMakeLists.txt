find_package(dragonbox REQUIRED)
rql_add_core_library(present rql_plan rql_storage)
target_link_libraries(rql_present PRIVATE dragonbox::dragonbox)
