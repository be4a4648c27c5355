// The program `xtrdb`: RetractorDB's shell for reading and correcting stored streams.
#include <algorithm>
#include <cstdlib>
#include <iostream>

#include <sys/wait.h>

#include <fmt/core.h>

#include "apps/common/console.hpp"
#include "apps/retractordb/xretractor/config.hpp"
#include "apps/retractordb/xtrdb/shell.hpp"
#include "apps/retractordb/xtrdb/views.hpp"
#include "apps/server/ipc/bus.hpp"

namespace rql::cli {
namespace {

/// Namespaces keep jobs that share a machine apart, so within one only its own instances count.
bool is_a_server_running() {
  const std::string directory = read_configuration(std::nullopt).lock_directory;
  const std::string bus = ipc::current_bus();
  if (bus.empty()) return std::ranges::any_of(ipc::lock_paths(directory), ipc::is_held);
  return ipc::is_held(ipc::lock_path(directory, bus)) ||
         std::ranges::count(ipc::live_instances(), bus, &ipc::Instance::bus) > 0;
}

void run_command(const std::string& command) {
  const int status = std::system(command.c_str());
  if (status == 0) return;
  report({.severity = Severity::warning,
          .message = status > 0 && WIFEXITED(status)
                         ? fmt::format("the command failed with exit code {}", WEXITSTATUS(status))
                         : "the command did not run to its end"});
}

void run_xtrdb(int argc, const char* const* argv) {
  bool no_prompt = false;
  std::optional<std::string> bare_word;
  std::optional<std::string> mapped;
  CommandLine line("xtrdb", "Reads, extends and corrects stored streams. It takes commands from standard input; "
                            "'help' lists them.");
  line.top().option("word", bare_word, "The same as --noprompt").one_of({"noprompt"});
  line.top().flag("-n,--noprompt", no_prompt, "Print no prompts and no 'ok'");
  line.top().option("-s,--storagemap", mapped, "Print a map of a stream's files, and exit").value_name("NAME");
  line.top().on_run([&] {
    if (mapped) return print(xtrdb::storage_map(*mapped));
    if (is_a_server_running())
      throw Error(Fault::run, "xretractor is running", {},
                  {"stop it with 'xqry -k', or read a stream with 'rql cat', which works during a run"});
    xtrdb::run_shell(std::cin, {!no_prompt && !bare_word, print, report, run_command});
  });
  line.run(argc, argv);
}

} // namespace
} // namespace rql::cli

int main(int argc, char** argv) {
  return rql::cli::exit_code_of([&] { rql::cli::run_xtrdb(argc, argv); },
                                [](const rql::Error& error) {
                                  for (const rql::Diagnostic& each : error.diagnostics()) rql::cli::report(each);
                                  return 1;
                                });
}
