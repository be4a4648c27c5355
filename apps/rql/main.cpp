// The native program `rql`.
#include "apps/rql/handover.hpp"
#include "apps/rql/program.hpp"

int main(int argc, char** argv) {
  rql::cli::prepare_handover({argv, argv + argc});
  return rql::cli::run_program(argc, argv);
}
