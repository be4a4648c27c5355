find_package(PkgConfig REQUIRED)
pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET sndfile)

rql_add_test(sources rql_pipeline PkgConfig::sndfile)
add_dependencies(test_sources product)
