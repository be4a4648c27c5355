rql_add_library(input rql_pipeline)
# Plain text is read by this plugin, whatever a manifest lists.
add_dependencies(rql_input sources_text)
