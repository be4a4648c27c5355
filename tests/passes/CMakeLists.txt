file(GLOB cases CONFIGURE_DEPENDS cases/*.cases)
add_test(NAME passes COMMAND rql test --common ${CMAKE_CURRENT_SOURCE_DIR}/sources.rql ${cases})
