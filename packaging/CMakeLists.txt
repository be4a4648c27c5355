# What is installed beside the programs, the plugins and the SDK; and the Debian package of it all.

install(FILES rql.1 xretractor.1 xqry.1 xtrdb.1 DESTINATION share/man/man1)
foreach(program IN ITEMS rql xretractor xqry xtrdb)
  install(FILES rql.bash DESTINATION share/bash-completion/completions RENAME ${program})
endforeach()
install(FILES manifest.schema.json rql.tmLanguage.json DESTINATION ${RQL_DATA_DIR})
install(FILES ../CHANGELOG.md ../README.md DESTINATION share/doc/rql)
# The manual links to the SDK's headers and to the bundled plugins' sources.
install(DIRECTORY ../docs ../examples ../plugins DESTINATION share/doc/rql PATTERN __pycache__ EXCLUDE)
file(CREATE_LINK ../../../../include ${CMAKE_CURRENT_BINARY_DIR}/include SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/include DESTINATION share/doc/rql/sdk)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The rql project")
set(CPACK_PACKAGE_DESCRIPTION "Its passes, functions and readers of recordings are plugins.
The package holds the programs, the library librql, the Python package rql,
the bundled plugins and the SDK for writing more.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The CSV reader looks up time zones there. The libraries are found by dpkg-shlibdeps.
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3, python3-numpy")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++, graphviz")
include(CPack)
