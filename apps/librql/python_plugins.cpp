// How the Python package lends the host its loader. It is no part of <rql/librql.h>.
#include "core/host/python.hpp"

RQL_EXPORT void rql_python_set_loader(const rql::host::Python* python) { rql::host::set_python(*python); }
