# rql_add_plugin(NAME SOURCE...) builds libNAME.so, which exports its entry point alone and imports nothing from the host.
function(rql_add_plugin name)
  set(exports "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE rql::sdk m)
  set_target_properties(${name} PROPERTIES
    CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON LINK_DEPENDS "${exports}")
  # A fused multiply-add would make results depend on the processor.
  target_compile_options(${name} PRIVATE -ffp-contract=off)
  # Nothing reads errno or the floating-point flags, and keeping them would stop a function's loop from vectorising.
  target_compile_options(${name} PRIVATE -fno-math-errno -fno-trapping-math $<$<CONFIG:>:-O2>)
  target_link_options(${name} PRIVATE "LINKER:--version-script=${exports}")
  # Sanitizer run-times live in the program, so their symbols have to stay undefined in a plugin.
  if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    target_link_options(${name} PRIVATE "LINKER:-z,defs")
  endif()
endfunction()
