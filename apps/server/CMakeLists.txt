add_subdirectory(ipc)

# Linked statically, it adds nothing to the start-up of programs that do not serve. That archive cannot go into a
# shared object, such as the command for Python.
find_library(LIBEVENT_CORE libevent_core.a REQUIRED)
rql_add_library(server rql_ipc rql_run)
target_link_libraries(rql_server PRIVATE
  $<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>,event_core,${LIBEVENT_CORE}>)
