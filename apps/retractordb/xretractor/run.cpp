#include "apps/retractordb/xretractor/run.hpp"

#include <cerrno>
#include <cstring>

#include <sched.h>
#include <sys/mman.h>

#include <fmt/core.h>

#include "apps/common/console.hpp"
#include "apps/common/stop_signals.hpp"
#include "apps/retractordb/stop_key.hpp"
#include "apps/retractordb/xretractor/config.hpp"
#include "core/base/limits.hpp"
#include "core/plan/streams.hpp"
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
  storing.layout = storage::Layout::classic;
  storing.publishing = storage::Publishing::in_place;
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

XretractorRun::XretractorRun(Command program) {
  program.option("-m,--llimitqry", tick_limit_, "Run N-1 ticks; 0, the default, sets no limit")
      .value_name("N")
      .between(0, limits::records);
  program.flag("-k,--noanykey", no_any_key_, "Do not stop when a key is pressed");
  program.flag("-f,--no-clock", no_clock_, "Do not wait between ticks");
  program.flag("-u,--until-eof", until_eof_, "Stop when the first source is exhausted");
  program.flag("-t,--realtime", real_time_, "Ask for SCHED_FIFO and locked memory");
  serving_.add_to(program);
}

void XretractorRun::check_options() const {
  if (no_clock_ && real_time_)
    throw UnusableOptions("--no-clock and --realtime conflict: one removes the waiting that the other makes exact");
  serving_.check_options();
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
                 .storing = as_retractordb(configuration.storing)};
  if (tick_limit_ > 0) job.options.ticks = tick_limit_ - 1;
  if (settings.verbose && job.plan) list_streams(*job.plan, *job.options.storing);
  if (real_time_) ask_for_real_time();

  run::Control control;
  const StopSignals signals(control);
  std::optional<StopKey> key;
  if (!no_any_key_) key.emplace(control);
  const std::string modes = fmt::format("{}{}{}{}", real_time_ ? "R" : "", no_clock_ ? "F" : "", until_eof_ ? "U" : "",
                                        tick_limit_ > 0 ? "M" : "");
  serving_.serve(deployment, job, settings.names_a_plan, modes, configuration, control);
}

} // namespace rql::cli
