#include "apps/retractordb/xretractor/serving.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>

#include <fmt/core.h>

#include "apps/common/console.hpp"
#include "apps/common/process.hpp"
#include "apps/retractordb/xretractor/service_log.hpp"
#include "core/run/run.hpp"

namespace rql::cli {
namespace {

std::string random_name() {
  constexpr std::array adjectives{"agile", "bold",   "brave",  "bright", "brisk",  "calm",   "clear",  "clever",
                                  "crisp", "eager",  "exact",  "fair",   "gentle", "happy",  "jolly",  "keen",
                                  "kind",  "lively", "lucid",  "merry",  "modest", "nimble", "noble",  "patient",
                                  "quick", "quiet",  "serene", "sharp",  "steady", "swift",  "tender", "witty"};
  constexpr std::array surnames{"ampere", "banach",  "bessel",  "bode",    "cantor",  "cauchy", "clarke",  "curie",
                                "dirac",  "doppler", "euler",   "faraday", "fourier", "gabor",  "gauss",   "germain",
                                "haar",   "hamming", "hertz",   "hilbert", "hopper",  "kalman", "laplace", "lovelace",
                                "morlet", "noether", "nyquist", "rice",    "shannon", "tukey",  "volta",   "wiener"};
  const std::vector<ipc::Instance> running = ipc::live_instances();
  std::random_device dice;
  std::string name;
  for (int attempt = 0; attempt < 100; ++attempt) {
    name = fmt::format("{}_{}", adjectives[dice() % adjectives.size()], surnames[dice() % surnames.size()]);
    if (std::ranges::count(running, name, &ipc::Instance::name) == 0) break;
  }
  return name;
}

} // namespace

void XretractorServing::add_to(Command program) {
  program.flag("-x,--xqrywait", waits_for_client_, "Hold time at 0 until a client has been answered");
  program.option("-n,--name", name_, "The name of this instance; by default $RDB_NAMESPACE").value_name("NAME");
  program.flag("-a,--autoname", autoname_, "Choose a random name, and print it");
  program.flag("-j,--service", service_, "Log to standard error, for systemd");
  program.flag("-s,--status", status_, "Say whether the instance is running, and exit");
  program.flag("-o,--cleanup", cleanup_, "Remove the lock files of dead instances, and exit");
  program.refuse("--vars", "--vars is not supported, since there are no variables");
  program.refuse("--horizon", "--horizon is not supported");
}

void XretractorServing::check_options() const {
  if (autoname_ && name_) throw UnusableOptions("--autoname and --name are mutually exclusive");
  try {
    if (name_) ipc::check_instance_name(*name_);
    if (const std::string bus = ipc::current_bus(); !bus.empty()) ipc::check_instance_name(bus);
  } catch (const Error& error) {
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    if (!name_ || ipc::is_instance_name(*name_)) diagnostics.front().message += " in RDB_NAMESPACE";
    throw UnusableOptions(std::move(diagnostics));
  }
}

bool XretractorServing::is_service() const {
  const char* const variable = std::getenv("XRETRACTOR_SERVICE");
  return service_ || (variable != nullptr && *variable != '\0' && std::string_view(variable) != "0");
}

std::string XretractorServing::given_name() const {
  const std::string bus = ipc::current_bus();
  return name_.value_or(!bus.empty() ? bus : is_service() ? "service" : "");
}

bool XretractorServing::do_errand(const Configuration& settings) const {
  if (cleanup_) {
    // A dead instance's socket and entry go with its lock. There is never any shared memory to remove.
    ipc::sweep_bus();
    print(fmt::format(
        "Removed leftovers of dead instances: {} instance lock(s), 0 IPC identity set(s), 0 bus segment(s).\n",
        ipc::remove_unheld_locks(settings.lock_directory)));
  }
  if (!status_) return false;
  const bool is_running = ipc::is_held(ipc::lock_path(settings.lock_directory, given_name()));
  print(fmt::format("Checking service status.\n{}: {}\n", ipc::service_name(given_name()),
                    is_running ? "Running" : "Stopped"));
  return is_running;
}

void XretractorServing::serve(const pipeline::Deployment& deployment, const server::Job& job, bool was_given_plan,
                              std::string modes, const Configuration& settings, run::Control& control) const {
  std::string name = given_name();
  if (autoname_ || (name.empty() && settings.autoname)) {
    name = random_name();
    print(fmt::format("Instance name: {}\n", name));
  }
  modes.append(waits_for_client_ ? "X" : "").append(is_service() ? "S" : "");

  const ServiceLog log_file(is_service());
  const Report log = [&](const Diagnostic& entry) { log_file.write(entry); };
  const Report tell = [&, is_logged_here = is_service()](const Diagnostic& diagnostic) {
    log(diagnostic);
    if (!is_logged_here) report(diagnostic);
  };
  if (!was_given_plan) log({.severity = Severity::note, .message = "No query file provided"});

  allow_many_open_files();
  std::optional<server::Server> server;
  try {
    server.emplace(server::Settings{{name, ipc::current_bus(), modes},
                                    settings.lock_directory,
                                    waits_for_client_,
                                    settings.unrestricted,
                                    settings.lag_seconds,
                                    settings.lag_records},
                   deployment, job, control, tell, log);
  } catch (const Error& error) {
    // Any number of runs may work side by side, as long as they write different files and need no client.
    const auto* const conflict = dynamic_cast<const ipc::Conflict*>(&error);
    const bool is_fatal = conflict != nullptr && (conflict->over() == ipc::Conflict::Over::file ||
                                                  conflict->over() == ipc::Conflict::Over::service);
    if (is_fatal || waits_for_client_ || !job.plan) throw;
    if (conflict != nullptr) server::check_files_are_free(*job.plan, *job.options.storing);
    tell({.severity = Severity::warning, .message = fmt::format("{}, so this run is not served", error.what())});
  }
  const run::Summary summary = server ? server->serve() : run::run(*job.plan, deployment, job.options, tell, control);
  for (const std::string& stream : summary.overflowed)
    tell({.severity = Severity::note, .message = fmt::format("{}: arithmetic overflowed to NULL", stream)});
}

} // namespace rql::cli
