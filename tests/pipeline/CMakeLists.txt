rql_add_test(pipeline rql_pipeline)

rql_add_test_plugin(pipeline saboteur plugins/saboteur.cpp)
rql_add_test_plugin(pipeline column_saboteur plugins/column_saboteur.cpp)
rql_add_test_plugin(pipeline vandal plugins/vandal.cpp)
rql_add_test_plugin(pipeline echo_options plugins/echo_options.cpp)

# add_idle_pass(NAME DEFINITION...) builds a pass that declares what the definitions say, and does nothing.
function(add_idle_pass name)
  rql_add_test_plugin(pipeline ${name} plugins/idle.c NAME="${name}" ${ARGN})
endfunction()
add_idle_pass(needsShapes NEEDS="shapes")
add_idle_pass(needsWholeFrom NEEDS="whole_from")
add_idle_pass(needsTypo NEEDS="intervalls")
add_idle_pass(spoilsShapes INVALIDATES="shapes")
add_idle_pass(makesOwn ESTABLISHES="site.audited" AFTER="resolveStreamIntervals")
add_idle_pass(needsOwn NEEDS="site.audited" BEFORE="topologicalSort")
add_idle_pass(claimsShapes ESTABLISHES="shapes")
add_idle_pass(claimsOrigins ESTABLISHES="origins")

rql_add_test_plugin(pipeline extender plugins/extender.cpp)
rql_add_test_plugin(pipeline kit plugins/kit.cpp)
rql_add_test_plugin(pipeline macros ${PROJECT_SOURCE_DIR}/examples/plugins/macros.cpp)
rql_add_test_plugin(pipeline units ${PROJECT_SOURCE_DIR}/examples/plugins/units.cpp)
add_dependencies(test_pipeline released_1.1_merge_shifts)
rql_add_test_plugin(pipeline via plugins/via.cpp)

# RapidJSON has a broken member that nothing uses, and clang 19 looks into it unless told to wait.
set_source_files_properties(editors_test.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:Clang>:-fdelayed-template-parsing;-Wno-delayed-template-parsing-in-cxx20>")
