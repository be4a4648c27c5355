# The Python package needs no compiling. It finds librql from its own place: see rql/_library.py.
file(GLOB files CONFIGURE_DEPENDS rql/*.py rql/py.typed)
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  configure_file(${file} rql/${name} COPYONLY)
endforeach()
install(FILES ${files} DESTINATION lib/python3/dist-packages/rql)
