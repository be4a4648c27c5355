# The build tree mirrors an installed prefix, so the programs find their files the same way in both.

set(RQL_PLUGIN_DIR lib/rql)
set(RQL_DATA_DIR share/rql)

# What it takes to run a query without the programs: librql, the command for Python and the plugins. The install
# component of the same name adds the default manifest and the SDK, and is what a wheel carries.
add_custom_target(runtime)

function(rql_add_bundled_plugin kind name)
  rql_add_plugin(${kind}_${name} ${ARGN})
  set_target_properties(${kind}_${name} PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${RQL_PLUGIN_DIR}/${kind})
  # Each mapping of a library costs more at start-up than all of its relocations, so these have two instead of five.
  target_link_options(${kind}_${name} PRIVATE "LINKER:-z,noseparate-code,-z,norelro")
  install(TARGETS ${kind}_${name} LIBRARY DESTINATION ${RQL_PLUGIN_DIR}/${kind} COMPONENT runtime)
  add_dependencies(${kind} ${kind}_${name})
endfunction()

# rql_add_bundled_plugins(KIND) makes one library of each NAME.cpp, and of each folder NAME/, in the current folder.
# A NAME.py is installed as it is. The folder common/ is for headers that several of them share.
function(rql_add_bundled_plugins kind)
  add_custom_target(${kind} ALL)
  add_dependencies(runtime ${kind})
  file(GLOB entries CONFIGURE_DEPENDS *)
  list(FILTER entries EXCLUDE REGEX "/(CMakeLists.txt|common|__pycache__|[^/]*\\.py)$")
  file(GLOB scripts CONFIGURE_DEPENDS *.py)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${RQL_PLUGIN_DIR}/${kind})
  foreach(script IN LISTS scripts)
    configure_file(${script} ${PROJECT_BINARY_DIR}/${RQL_PLUGIN_DIR}/${kind}/ COPYONLY)
  endforeach()
  install(FILES ${scripts} DESTINATION ${RQL_PLUGIN_DIR}/${kind} COMPONENT runtime)
  foreach(entry IN LISTS entries)
    get_filename_component(name ${entry} NAME_WE)
    file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp ${entry}/*.cpp)
    rql_add_bundled_plugin(${kind} ${name} ${sources})
  endforeach()
endfunction()

# rql_add_library(NAME DEPENDENCY...) builds the current folder as the static library rql_NAME. It leaves out a program's
# main.cpp, and any folder below that has a CMakeLists.txt of its own.
function(rql_add_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(FILTER sources EXCLUDE REGEX "(^|/)main\\.cpp$")
  file(GLOB others RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(other IN LISTS others)
    cmake_path(GET other PARENT_PATH folder)
    list(FILTER sources EXCLUDE REGEX "^${folder}/")
  endforeach()
  add_library(rql_${name} STATIC ${sources})
  # One build serves both librql and the programs, which link it statically so as to start quickly.
  set_target_properties(rql_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(rql_${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  target_include_directories(rql_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(rql_${name} PUBLIC rql::sdk ${ARGN})
endfunction()

# rql_add_program(NAME MAIN LIBRARY...) builds and installs bin/NAME.
function(rql_add_program name main)
  add_executable(${name} ${main})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  install(TARGETS ${name} RUNTIME DESTINATION bin)
endfunction()

# rql_add_subdirectories() adds each folder of the current one that has a CMakeLists.txt.
function(rql_add_subdirectories)
  file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(folder IN LISTS folders)
    cmake_path(GET folder PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
