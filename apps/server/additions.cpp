#include "apps/server/additions.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/input/live.hpp"

namespace rql::server {
namespace {

/// Of one operand's records, which are kept for an addition while another operand holds it up.
constexpr std::int64_t most_bytes_behind = std::int64_t{64} << 20;

double seconds_of_this_thread() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

void add_to(run::Summary& summary, const run::Summary& more) {
  const auto append = [](auto& all, const auto& rest) { all.insert(all.end(), rest.begin(), rest.end()); };
  append(summary.stored, more.stored);
  append(summary.bad_values, more.bad_values);
  append(summary.firings, more.firings);
  append(summary.overflowed, more.overflowed);
}

} // namespace

Addition::Addition(const std::shared_ptr<const plan::Plan>& plan, std::span<const plan::NodeId> own,
                   const Services& services, run::Options options, std::vector<OperandSource> sources,
                   run::Control& control, Fraction start)
    : operands_(std::move(sources)),
      ends_with_source_(options.ending == run::Ending::first_source && operands_.empty()),
      served_(plan, own, services, with_operands(std::move(options), *plan), control, start) {
  std::optional<Fraction> begins;
  for (const run::Target& target : served_.run().computation().targets)
    if (const Fraction time = target.emission_time(target.origin - 1); !begins || time < *begins) begins = time;
  if (reads_running_streams()) served_.skip_to(*begins);
}

run::Options Addition::with_operands(run::Options options, const plan::Plan& plan) {
  options.on_poll = [this] {
    if (deadline_ && seconds_of_this_thread() > *deadline_)
      throw Error(Fault::run, "it takes longer to compute than its records last, so it could never catch up");
  };
  if (reads_running_streams()) options.ending = run::Ending::input;
  options.supply = [this, &plan](const host::Declaration& declaration) -> std::unique_ptr<input::Source> {
    const auto operand = std::ranges::find(operands_, plan.find(declaration.stream), &OperandSource::source);
    return operand == operands_.end() ? nullptr : std::move(operand->records);
  };
  return options;
}

void Addition::advance_to(const Fraction& time, bool is_rationed) {
  run::Run& run = served_.run();
  Fraction reachable = time - served_.start();
  for (const OperandSource& operand : operands_) {
    if (operand.served->run.is_abandoned())
      throw Error(Fault::run, fmt::format("it reads '{}', which has been dropped", abridged(operand.served->name())));
    const History& history = operand.served->history();
    if (history.has_ended()) continue;
    if (const Fraction due = (history.records().end() + 1 + operand.served->tail()) * operand.served->interval();
        due <= reachable)
      reachable = run.computation().extent.ticks().last_before(due);
  }
  if (is_rationed) {
    const double until = std::max(reachable, run.now()).to_double();
    deadline_ = seconds_of_this_thread() + reserve_ + until - std::exchange(paid_until_, until).value_or(until);
  }
  run.advance_to(reachable);
  if (const std::optional<double> deadline = std::exchange(deadline_, std::nullopt))
    reserve_ = std::min(*deadline - seconds_of_this_thread(), ipc::limits::delay_by_addition.count());
  if (run.now() + served_.start() >= time || run.is_finished()) return;

  for (const OperandSource& operand : operands_) {
    const std::int64_t behind =
        operand.served->history().records().end() - run::ticks_until(run.now(), operand.served->interval());
    if (behind > most_bytes_behind / static_cast<std::int64_t>(value::record_bytes(operand.served->schema())))
      throw Error(Fault::run, fmt::format("it has fallen more than {} MiB behind '{}'", most_bytes_behind >> 20,
                                          abridged(operand.served->name())));
  }
}

void Addition::run_out() {
  advance_to(limits::records / 2 * served_.run().computation().extent.ticks().shortest(), false);
}

bool Addition::is_far_behind() const {
  return !is_abandoned() && std::ranges::any_of(operands_, [](const OperandSource& operand) {
    return operand.served->history().records().bytes() > most_bytes_behind / 4;
  });
}

std::optional<Fraction> Addition::end_after(const Fraction& time, const Fraction& share_unit) {
  if (!ends_with_source_) return std::nullopt;
  run::Extent& extent = served_.run().computation().extent;
  // A share unit starts at the next tick, at the latest.
  extent.foresee(time - served_.start() + extent.ticks().longest() + share_unit);
  return extent.stop() ? std::optional(*extent.stop() + served_.start()) : std::nullopt;
}

Additions::Additions(ServedRun& main, const Services& services, Catalog& catalog, const run::Options& options,
                     bool is_live)
    : main_(main), services_(services), catalog_(catalog), is_live_(is_live), stops_at_tick_(options.stops_at_tick),
      cannot_wait_(options.paced) {
  for (const run::LiveInput::Followed& each : main.run().computation().live_input.sources())
    cannot_wait_ |= each.source->feed().is_port();
}

Additions::~Additions() {
  if (readers_end_.valid()) readers_end_.wait();
  readers_work_.close();
}

void Additions::hand_over(std::unique_ptr<Addition> addition) {
  catalog_.add(addition->served());
  const std::lock_guard lock(mutex_);
  arrivals_.push_back(std::move(addition));
}

std::vector<ServedRun*> Additions::sources() const {
  std::vector<ServedRun*> runs;
  for (const std::unique_ptr<Addition>& addition : all_)
    if (!addition->reads_running_streams() && !addition->is_abandoned()) runs.push_back(&addition->served());
  return runs;
}

bool Additions::adopt_arrivals() {
  const std::lock_guard lock(mutex_);
  for (std::unique_ptr<Addition>& arrival : std::exchange(arrivals_, {})) {
    for (const run::Target& target : arrival->served().run().computation().targets)
      main_.run().computation().scheduler.wake_every(target.interval);
    if (arrival->reads_running_streams()) readers_.push_back(arrival.get());
    all_.push_back(std::move(arrival));
  }
  return !all_.empty();
}

void Additions::advance() {
  run::Computation& computation = main_.run().computation();
  const Fraction now = computation.scheduler.now();
  for (const std::unique_ptr<Addition>& addition : all_)
    if (!addition->reads_running_streams())
      guard(*addition, [&] {
        addition->advance_to(now, is_live_);
        if (const std::optional<Fraction> end = addition->end_after(now, computation.share_unit))
          computation.extent.stop_at(*end);
      });
  if (readers_.empty()) return;

  if (!is_work_posted_.exchange(true)) readers_work_.post_in_background([this] { advance_readers(); });
  // Files and FIFOs lose nothing by waiting, whereas an addition that falls too far behind is lost.
  if (!cannot_wait_ && std::ranges::any_of(readers_, &Addition::is_far_behind))
    readers_work_.post_in_background([] {}).wait();
}

void Additions::advance_readers() {
  is_work_posted_ = false;
  std::unique_lock lock(mutex_);
  const std::vector<Addition*> readers = readers_;
  lock.unlock();
  for (Addition* const reader : readers) guard(*reader, [&] { reader->advance_to(main_.reached(), is_live_); });
}

void Additions::guard(Addition& addition, const std::function<void()>& work) {
  if (addition.is_abandoned()) return;
  try {
    work();
  } catch (const std::exception& error) {
    ServedRun& served = addition.served();
    const std::string what = served.streams().empty()
                                 ? "an ad hoc rule"
                                 : fmt::format("the ad hoc stream '{}'", abridged(served.streams().back().name()));
    services_.report({.severity = Severity::warning, .message = fmt::format("{} is dropped: {}", what, error.what())});
    served.abandon();
    catalog_.remove(served);
    served.end_subscriptions();
  }
}

// The running streams end as files do, so that an addition's last records need not wait for their tails.
void Additions::end_histories(ServedRun& served) const {
  if (stops_at_tick_) return;
  for (ServedStream& stream : served.streams()) stream.end();
}

void Additions::finish_addition(Addition& addition, const Fraction& now, run::Summary& summary) {
  guard(addition, [&] {
    addition.advance_to(now, is_live_);
    if (!stops_at_tick_ && addition.reads_running_streams()) addition.run_out();
    add_to(summary, addition.served().run().finish(true));
    end_histories(addition.served());
  });
}

void Additions::begin_to_finish() {
  adopt_arrivals();
  end_histories(main_);
  const Fraction now = main_.run().now();
  for (const std::unique_ptr<Addition>& addition : all_)
    if (!addition->reads_running_streams()) finish_addition(*addition, now, summary_);
  if (readers_.empty()) return;
  readers_end_ = readers_work_.post_in_background([this, now] {
    for (Addition* const reader : readers_) {
      finish_addition(*reader, now, summary_);
      reader->served().close();
      reader->served().end_subscriptions();
    }
  });
}

void Additions::finish(run::Summary& summary) {
  begin_to_finish();
  if (readers_end_.valid()) readers_end_.get();
  add_to(summary, summary_);
}

bool Additions::finish_by(run::Control::Clock::time_point deadline) const {
  return !readers_end_.valid() || readers_end_.wait_until(deadline) == std::future_status::ready;
}

} // namespace rql::server
