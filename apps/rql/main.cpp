// The native program `rql`.
#include "apps/rql/program.hpp"

int main(int argc, char** argv) { return rql::cli::run_program(argc, argv, rql::cli::Process::native); }
