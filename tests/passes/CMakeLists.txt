file(GLOB cases CONFIGURE_DEPENDS cases/*.cases)
add_test(NAME passes COMMAND rql test --common ${CMAKE_CURRENT_SOURCE_DIR}/sources.rql ${cases})

# These passes are not in the default deployment.
file(GLOB cases CONFIGURE_DEPENDS throughput/*.cases)
add_test(NAME passes_of_throughput COMMAND rql test --pipeline throughput ${cases})

file(GLOB libraries CONFIGURE_DEPENDS libraries/*.cases)
add_test(NAME libraries COMMAND rql test ${libraries})
