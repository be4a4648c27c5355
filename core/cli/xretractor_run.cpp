#include "core/cli/xretractor_run.hpp"

#include <cerrno>
#include <cstring>

#include <sched.h>
#include <sys/mman.h>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/cli/console.hpp"
#include "core/cli/process.hpp"
#include "core/cli/stop_key.hpp"
#include "core/cli/stop_signals.hpp"
#include "core/cli/xretractor_config.hpp"
#include "core/plan/streams.hpp"
#include "core/run/run.hpp"
#include "core/run/storing.hpp"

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

run::Storing as_retractordb(run::Storing storing) {
  storing.allow_system = true;
  storing.conventions = storage::Conventions::retractordb;
  storing.disposes_of_unread = true;
  storing.creates_directory = false;
  storing.describes_every_stream = true;
  storing.stores_substrates = true;
  storing.in_place = true;
  return storing;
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

} // namespace

struct XretractorRun::Options {
  std::int64_t slot_limit = 0;
  bool no_any_key = false;
  bool no_clock = false;
  bool until_eof = false;
  bool real_time = false;
  bool wait_for_client = false;
  bool status = false;
  bool cleanup = false;
  bool ignored = false;
  std::string ignored_name;
};

XretractorRun::XretractorRun(Command program) : options_(std::make_unique<Options>()) {
  program.option("-m,--llimitqry", options_->slot_limit, "Run N-1 slots; 0, the default, sets no limit")
      .value_name("N")
      .between(0, limits::records);
  program.flag("-k,--noanykey", options_->no_any_key, "Do not stop when a key is pressed");
  program.flag("-f,--no-clock", options_->no_clock, "Do not wait between slots");
  program.flag("-u,--until-eof", options_->until_eof, "Stop when the first source is exhausted");
  program.flag("-t,--realtime", options_->real_time, "Ask for SCHED_FIFO and locked memory");
  program.flag("-x,--xqrywait", options_->wait_for_client, "Needs a resident server; refused");
  program.flag("-s,--status", options_->status, "Needs a resident server; refused");
  program.flag("-o,--cleanup", options_->cleanup, "Needs a resident server; refused");
  program.option("-n,--name", options_->ignored_name, "Names a resident server; ignored").value_name("NAME");
  program.flag("-a,--autoname", options_->ignored, "Names a resident server; ignored");
  program.flag("-j,--service", options_->ignored, "For a resident server under systemd; ignored");
}

XretractorRun::~XretractorRun() = default;

void XretractorRun::check_options() const {
  if (options_->no_clock && options_->real_time)
    throw UnusableOptions("--no-clock and --realtime conflict: one removes the waiting that the other makes exact");
  for (const auto& [given, name] : {std::pair(options_->wait_for_client, "--xqrywait"),
                                    std::pair(options_->status, "--status"), std::pair(options_->cleanup, "--cleanup")})
    if (given)
      throw UnusableOptions(
          fmt::format("{} needs a resident server, and this xretractor has none: it runs one plan and ends", name));
}

void XretractorRun::run(const plan::Plan& plan, const pipeline::Deployment& deployment,
                        const XretractorSettings& settings) const {
  const Configuration configuration = read_configuration(settings.config);
  run::Options options{.ending = options_->until_eof ? run::Ending::first_source : run::Ending::limit,
                       .paced = !options_->no_clock,
                       .on_bad_value = input::OnBadValue::warn,
                       .stopping_is_normal = true,
                       .waits_for_writers = false,
                       .device_timeout = configuration.device_timeout,
                       .storing = as_retractordb(configuration.storing)};
  if (options_->slot_limit > 0) options.ticks = options_->slot_limit - 1;
  if (settings.verbose) list_streams(plan, *options.storing);
  if (options_->real_time) ask_for_real_time();
  allow_open_files_for(plan);

  run::Control control;
  const StopSignals signals(control);
  std::optional<StopKey> key;
  if (!options_->no_any_key) key.emplace(control);
  run::run(plan, deployment, options, report, control);
}

} // namespace rql::cli
