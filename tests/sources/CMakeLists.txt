find_package(PkgConfig REQUIRED)
pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET sndfile)

rql_add_test(sources rql_pipeline PkgConfig::sndfile)
target_sources(test_sources PRIVATE ${PROJECT_SOURCE_DIR}/plugins/writers/sound/wav.cpp)
add_dependencies(test_sources product)

add_test(NAME sources_against_numpy COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/against_numpy.py $<TARGET_FILE:rql>)
