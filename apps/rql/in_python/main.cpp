// The program `rql` as a library, which python/rql/__main__.py calls. It has a copy of the core apart from librql's.
#include "apps/common/console.hpp"
#include "apps/rql/program.hpp"
#include "core/base/installation.hpp"
#include "core/host/python.hpp"

/// `shown` is the number of texts that the native program showed before it handed the command over.
RQL_EXPORT int rql_command(int argc, const char* const* argv, const char* prefix, const rql::host::Python* python,
                           std::int64_t shown) {
  rql::set_installation_prefix(prefix);
  rql::host::set_python(*python);
  rql::cli::leave_out_texts(shown);
  return rql::cli::run_program(argc, argv, rql::cli::Process::python);
}
