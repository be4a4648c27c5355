find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(date REQUIRED)
pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET sndfile)

rql_add_bundled_plugins(sources)
target_link_libraries(sources_csv PRIVATE Threads::Threads date::date-tz)
target_link_libraries(sources_sound PRIVATE PkgConfig::sndfile)
target_link_libraries(sources_wfdb PRIVATE PkgConfig::sndfile)
