#include "apps/retractordb/xretractor/run.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/core.h>

#include "apps/common/console.hpp"
#include "apps/common/process.hpp"
#include "apps/common/stop_signals.hpp"
#include "apps/retractordb/stop_key.hpp"
#include "core/base/limits.hpp"
#include "core/plan/streams.hpp"
#include "core/present/printable.hpp"
#include "core/run/run.hpp"
#include "core/run/storing.hpp"
#include "core/storage/label.hpp"

namespace rql::cli {
namespace {

void warn(std::string message) { report({.severity = Severity::warning, .message = std::move(message)}); }

void ask_for_real_time() {
  // Commands that rules run do not inherit the priority.
  const sched_param priority{.sched_priority = 50};
  if (::sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &priority) != 0)
    return warn(fmt::format("cannot have real-time scheduling ({}), so this is a normal run", std::strerror(errno)));
  if (::mlockall(MCL_CURRENT | MCL_FUTURE) != 0) warn(fmt::format("cannot lock memory ({})", std::strerror(errno)));
}

void list_streams(const plan::Plan& plan, const run::Storing& storing) {
  std::string text = "position\tinterval\tcapacity\tname\n";
  std::int64_t position = 0;
  for (const plan::NodeId node : plan.operands(plan.root())) {
    if (!is_stream(plan.kind(node))) continue;
    text += fmt::format("{}\t{}\t{}\t{}\n", position++, plan.fraction(node, Key::interval).to_string(),
                        plan.integer(node, Key::capacity), plan::name(plan, node));
    if (plan.kind(node) == Kind::source || run::profile(plan, node) == Profile::memory) continue;
    if (run::retention(plan, node, storing).value_or(storage::Retention{}).segments == 0)
      warn(fmt::format("stream '{}' grows without limit on disk", abridged(plan::name(plan, node))));
  }
  print(text);
}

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

/// Not open if it cannot be had, which is no reason not to run.
storage::File open_log() {
  // Anyone can make a file of this name in /tmp, and the log quotes statements.
  storage::File file = storage::File::attempt(storage::joined(storage::temporary_directory(), "xretractor.log"),
                                              O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW);
  struct stat status{};
  const bool is_own = ::fstat(file.handle(), &status) == 0 && status.st_uid == ::geteuid();
  return is_own && ::fchmod(file.handle(), 0600) == 0 ? std::move(file) : storage::File();
}

/// A service logs to standard error, in the form that systemd's journal reads. Any thread may call this.
void write_log(const storage::File& file, bool is_service, const Diagnostic& entry) {
  const auto [priority, letter] = entry.severity == Severity::error     ? std::pair(3, 'E')
                                  : entry.severity == Severity::warning ? std::pair(4, 'W')
                                                                        : std::pair(6, 'I');
  const std::string text = present::printable(entry.message);
  if (is_service) return print_aside(fmt::format("<{}>[{}] {}\n", priority, letter, text));
  if (file)
    ::dprintf(file.handle(), "%s %d [%c] %s\n", storage::clock_text(std::chrono::system_clock::now()).c_str(),
              ::getpid(), letter, text.c_str());
}

} // namespace

XretractorRun::XretractorRun(Command program) {
  program.option("-m,--llimitqry", tick_limit_, "Run N-1 ticks; 0, the default, sets no limit")
      .value_name("N")
      .between(0, limits::records);
  program.flag("-k,--noanykey", no_any_key_, "Do not stop when a key is pressed");
  program.flag("-f,--no-clock", no_clock_, "Do not wait between ticks");
  program.flag("-u,--until-eof", until_eof_, "Stop when the first source is exhausted");
  program.flag("-t,--realtime", real_time_, "Ask for SCHED_FIFO and locked memory");
  program.flag("-x,--xqrywait", waits_for_client_, "Hold time at 0 until a client has been answered");
  program.option("-n,--name", name_, "The name of this instance; by default $RDB_NAMESPACE").value_name("NAME");
  program.flag("-a,--autoname", autoname_, "Choose a random name, and print it");
  program.flag("-j,--service", service_, "Log to standard error, for systemd");
  program.flag("-s,--status", status_, "Say whether the instance is running, and exit");
  program.flag("-o,--cleanup", cleanup_, "Remove the lock files of dead instances, and exit");
  program.refuse("--vars", "--vars is not supported, since there are no variables");
  program.refuse("--horizon", "--horizon is not supported");
}

void XretractorRun::check_options() const {
  if (no_clock_ && real_time_)
    throw UnusableOptions("--no-clock and --realtime conflict: one removes the waiting that the other makes exact");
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

void XretractorRun::run(server::Job job, const pipeline::Deployment& deployment,
                        const XretractorSettings& settings) const {
  const Configuration configuration = read_configuration(settings.config);
  job.options = {.ending = until_eof_ ? run::Ending::first_source : run::Ending::limit,
                 .paced = !no_clock_,
                 .on_bad_value = input::OnBadValue::warn,
                 .stopping_is_normal = true,
                 .stops_at_tick = true,
                 .waits_for_writers = false,
                 .device_timeout = configuration.device_timeout,
                 .storing = configuration.storing};
  job.options.storing->allow_system = true;
  job.options.storing->layout = storage::Layout::classic;
  job.options.storing->publishing = storage::Publishing::in_place;
  if (tick_limit_ > 0) job.options.ticks = tick_limit_ - 1;
  if (settings.verbose && job.plan) list_streams(*job.plan, *job.options.storing);
  if (real_time_) ask_for_real_time();

  run::Control control;
  const StopSignals signals(control);
  std::optional<StopKey> key;
  if (!no_any_key_) key.emplace(control);
  serve(deployment, job, settings.names_a_plan, configuration, control);
}

bool XretractorRun::is_service() const {
  const char* const variable = std::getenv("XRETRACTOR_SERVICE");
  return service_ || (variable != nullptr && *variable != '\0' && std::string_view(variable) != "0");
}

std::string XretractorRun::given_name() const {
  const std::string bus = ipc::current_bus();
  return name_.value_or(!bus.empty() ? bus : is_service() ? "service" : "");
}

bool XretractorRun::report_on_instances(const Configuration& settings) const {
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

void XretractorRun::serve(const pipeline::Deployment& deployment, const server::Job& job, bool was_given_plan,
                          const Configuration& settings, run::Control& control) const {
  std::string name = given_name();
  if (autoname_ || (name.empty() && settings.autoname)) {
    name = random_name();
    print(fmt::format("Instance name: {}\n", name));
  }
  const std::string modes =
      fmt::format("{}{}{}{}{}{}", real_time_ ? "R" : "", no_clock_ ? "F" : "", until_eof_ ? "U" : "",
                  tick_limit_ > 0 ? "M" : "", waits_for_client_ ? "X" : "", is_service() ? "S" : "");

  const storage::File log_file = is_service() ? storage::File() : open_log();
  const Report log = [&, is_service = is_service()](const Diagnostic& entry) {
    write_log(log_file, is_service, entry);
  };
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
