#include "core/run/run.hpp"

#include <fmt/core.h>

#include "core/plan/streams.hpp"
#include "core/run/parts.hpp"

namespace rql::run {
namespace {

/// Exact time throws this when its terms pass 128 bits.
Error as_error(const std::overflow_error& overflow) { return {Fault::run, overflow.what()}; }

/// A signal frees a source reader that is waiting for a FIFO by making it fail, which is then no failure of the run.
template <class Work>
void until_stopped(const Control& control, Work work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.fault() != Fault::run || !control.is_stopped()) throw;
  } catch (const std::overflow_error& overflow) {
    throw as_error(overflow);
  }
}

Summary nothing_stored(const Options& options, const Control& control) {
  if (control.is_stopped() && !options.stopping_is_normal)
    throw Error(Fault::run, "the run was interrupted, so it stored nothing", {},
                {"any earlier results are as they were"});
  Summary summary;
  summary.cut_short = true;
  return summary;
}

Options checked(const plan::Plan& plan, Options options) {
  if (options.part) check_splittable(plan);
  return options;
}

} // namespace

Run::Run(const plan::Plan& plan, const pipeline::Deployment& deployment, Options options, Report report,
         Control& control) try
    : plan_(plan), options_(checked(plan, std::move(options))), report_(std::move(report)), control_(control),
      sinks_(plan, deployment, options_, report_, control),
      computation_(plan, deployment, options_, sinks_.subscriptions(), report_, control),
      pool_(computation_, sinks_, options_, control) {
  if (options_.part) computation_.narrow(*options_.part, end_of_whole_run(plan, deployment, options_));
  sinks_.open(computation_);
} catch (const std::overflow_error& overflow) {
  throw as_error(overflow);
}

bool Run::proceed() {
  until_stopped(control_, [&] { pool_.work(); });
  control_.resume();
  return is_finished() || control_.must_end();
}

bool Run::step() {
  bool stepped = false;
  until_stopped(control_, [&] { stepped = pool_.step(std::nullopt); });
  if (!stepped) control_.resume();
  return stepped;
}

void Run::advance_to(const Fraction& time) {
  until_stopped(control_, [&] {
    while (pool_.step(time)) {
    }
  });
}

void Run::catch_up(bool is_last) {
  until_stopped(control_, [&] {
    computation_.reopen(is_last);
    pool_.work();
  });
}

void Run::attach(Sink& sink) {
  const std::vector<Subscription> subscriptions = sink.subscriptions();
  for (const Subscription& each : subscriptions) {
    const Target* target = find_target(computation_.targets, plan_.position(each.stream));
    if (target == nullptr || (each.records && !target->records) || (each.firings && !target->rules))
      throw Error(Fault::plan, fmt::format("this run does not compute '{}'", abridged(plan::name(plan_, each.stream))));
  }
  sink.open(computation_);
  for (const Subscription& each : subscriptions)
    ++computation_.targets[&computation_.target(each.stream) - computation_.targets.data()].subscriptions;
  sinks_.add(sink);
}

std::vector<std::string> Run::overflowed() const {
  std::vector<std::string> names;
  for (const engine::StreamId stream : pool_.overflowed())
    names.emplace_back(plan::name(plan_, plan_.operands(plan_.root())[stream]));
  return names;
}

void Run::rethrow(const Error& error) {
  if (error.fault() != Fault::run || now() == 0) throw;
  std::vector<Diagnostic> diagnostics = error.diagnostics();
  std::vector<std::string>& help = diagnostics.back().help;
  const Summary kept = sinks_.salvage(computation_);
  if (!kept.stored.empty()) help.emplace_back("the records before this are stored");
  for (const auto& [stream, records, path] : kept.exported)
    help.push_back(fmt::format("the records of '{}' before this are exported to {}", stream, path));
  throw Error(error.fault(), std::move(diagnostics));
}

std::vector<Summary::Count> Run::wrapped_sources() const {
  if (options_.ending != Ending::limit) return {};
  std::vector<Summary::Count> wrapped;
  const std::vector<engine::Range> used = computation_.records_used();
  for (const Sources::Entry& entry : computation_.sources) {
    if (used[entry.stream].empty() || plan_.has(plan_.operands(plan_.root())[entry.stream], Key::oneshot)) continue;
    if (const std::int64_t end = entry.file_length().value_or(entry.shift());
        end > entry.shift() && used[entry.stream].end > end)
      wrapped.push_back({entry.declaration().stream, end - entry.shift()});
  }
  return wrapped;
}

Summary Run::finish(bool leaves_undue_records) {
  const bool cut_short = !is_finished() || pool_.left_gaps();
  if (cut_short && computation_.scheduler.outlasts_stop()) {
    if (leaves_undue_records && options_.paced && !control_.must_end())
      computation_.extent.end_input_at(computation_.scheduler.now());
    pool_.drain();
  }
  const bool stopped = control_.is_stopped();
  if ((cut_short || stopped) && !sinks_.accept_fragment(stopped)) return nothing_stored(options_, control_);
  computation_.sources.finish(!cut_short);

  Summary summary;
  summary.cut_short = cut_short;
  summary.is_recording = computation_.sources.has_live();
  sinks_.commit(summary);
  summary.wrapped = wrapped_sources();
  summary.overflowed = overflowed();
  if (!cut_short) summary.left_over = computation_.left_over();
  for (Sources::Entry& entry : computation_.sources)
    if (const std::int64_t count = entry.bad_values().count(); count > 0)
      summary.bad_values.push_back({entry.declaration().stream, count});
  return summary;
}

Summary run(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options,
            const Report& report, Control& control) {
  std::optional<Run> opened;
  until_stopped(control, [&] { opened.emplace(plan, deployment, options, report, control); });
  if (!opened) return nothing_stored(options, control);
  try {
    while (!opened->proceed()) {
    }
    return opened->finish();
  } catch (const Error& error) {
    opened->rethrow(error);
  }
}

Summary run(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options,
            const Report& report) {
  Control control;
  return run(plan, deployment, options, report, control);
}

} // namespace rql::run
