rql_add_test(server rql_ipc)
