find_package(dragonbox REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET sndfile)

rql_add_bundled_plugins(writers)
target_link_libraries(writers_csv PRIVATE dragonbox::dragonbox)
target_link_libraries(writers_table PRIVATE dragonbox::dragonbox)
target_link_libraries(writers_jsonl PRIVATE dragonbox::dragonbox)
target_link_libraries(writers_sound PRIVATE PkgConfig::sndfile)
