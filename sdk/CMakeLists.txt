add_library(rql_sdk INTERFACE)
add_library(rql::sdk ALIAS rql_sdk)
set_target_properties(rql_sdk PROPERTIES EXPORT_NAME sdk)
target_include_directories(rql_sdk INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)

include(cmake/RqlPlugin.cmake)
