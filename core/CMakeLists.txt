# rql_add_core_library(FOLDER DEPENDENCY...) builds the current folder as the library rql_FOLDER.
function(rql_add_core_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "_main\\.cpp$")
  add_library(rql_${folder} STATIC ${sources})
  # One build serves both librql and the programs, which link it statically so as to start quickly.
  set_target_properties(rql_${folder} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(rql_${folder} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  target_include_directories(rql_${folder} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(rql_${folder} PUBLIC rql::sdk ${ARGN})
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
