#include "core/run/live_input.hpp"

#include <algorithm>
#include <utility>

#include <poll.h>

#include <fmt/core.h>

#include "core/input/live.hpp"

namespace rql::run {
namespace {

/// A FIFO without a writer gives NULL records, but a writer that was started together with the run should not lose
/// that race.
constexpr std::chrono::seconds grace_for_writers{1};

bool has_news(int descriptor) {
  pollfd request{descriptor, POLLIN, 0};
  return ::poll(&request, 1, 0) > 0;
}

/// How long a source may send nothing before that is worth a warning.
Control::Clock::duration usual_silence(const Fraction& interval) {
  const std::chrono::duration<double> seconds(std::clamp(2 * interval.to_double(), 1.5, 1e9));
  return std::chrono::duration_cast<Control::Clock::duration>(seconds);
}

} // namespace

LiveInput::LiveInput(const plan::Plan& plan, Extent& extent, const Options& options, const Report& report,
                     Control& control)
    : extent_(extent), options_(options), report_(report), control_(control) {
  for (const Sources::Entry* entry : extent.followed()) {
    input::Live* const source = entry->source().live();
    if (source == nullptr) continue;
    const plan::NodeId node = plan.operands(plan.root())[entry->stream];
    Followed& each = followed_.emplace_back(Followed{entry, source, plan.source().place(plan.location(node))});
    if (entry->declaration().kind != "DEVICE" || !options.device_timeout) continue;
    source->use_deadlines();
    const bool has_own = plan.has(node, Key::timeout);
    each.timeout = has_own ? plan.fraction(node, Key::timeout) : *options.device_timeout;
    if (!has_own && options.paced && *each.timeout > entry->interval())
      report({Severity::warning,
              each.place,
              fmt::format("the configured timeout {} is longer than the interval {}", each.timeout->to_string(),
                          entry->interval().to_string()),
              {"while the device is silent, the run falls behind the clock"}});
  }
}

LiveInput::Followed& LiveInput::with_descriptor(int descriptor) {
  return *std::ranges::find(followed_, descriptor, [](const Followed& each) { return each.source->descriptor(); });
}

void LiveInput::await_writers() {
  std::optional<Control::Clock::time_point> deadline;
  if (!options_.waits_for_writers) deadline = Control::Clock::now() + grace_for_writers;
  const auto may_wait = [&] { return !control_.must_return() && (!deadline || Control::Clock::now() < *deadline); };
  for (Followed& each : followed_)
    while (!each.timeout && !has_news(each.source->descriptor()) && may_wait()) wait_for(each, 0, deadline);
}

void LiveInput::apply_deadlines(const Fraction& time, const Pacer* pacer) {
  if (std::ranges::none_of(followed_, [](const Followed& each) { return each.timeout.has_value(); })) return;
  const Fraction due = extent_.foresee(time);
  if (pacer != nullptr) applied_at_ = pacer->now();
  for (const Followed& each : followed_) {
    if (!each.timeout) continue;
    const Fraction overdue = pacer != nullptr ? std::max<Fraction>(applied_at_ - *each.timeout, 0) : due;
    each.source->give_up_before(ticks_until(overdue, each.entry->interval()));
    each.source->reach(ticks_until(due, each.entry->interval()));
  }
}

void LiveInput::raise_fault(int descriptor) { with_descriptor(descriptor).source->raise_fault(); }

void LiveInput::await(int descriptor, const Fraction& now, const Pacer* pacer) {
  std::optional<Control::Clock::time_point> deadline;
  for (const Followed& each : followed_) {
    if (!each.timeout || pacer == nullptr) continue;
    const Fraction time = (each.source->reach(0).count + 1) * each.entry->interval() + *each.timeout;
    if (time > applied_at_) deadline = std::min(pacer->moment_of(time), deadline.value_or(pacer->moment_of(time)));
  }
  wait_for(with_descriptor(descriptor), now, deadline);
}

void LiveInput::wait_for(Followed& silent, const Fraction& now, std::optional<Control::Clock::time_point> deadline) {
  if (!silent.timeout && !silent.silence_is_reported && extent_.followed().size() > 1) {
    const Control::Clock::time_point moment = Control::Clock::now();
    const std::int64_t index = silent.source->reach(0).count;
    if (std::exchange(silent.awaited, index) != index) silent.awaited_since = moment;
    const Control::Clock::duration patience = usual_silence(silent.entry->interval());
    const bool is_long = moment >= silent.awaited_since + patience;
    if (is_long && holds_up_another(silent, now)) {
      silent.silence_is_reported = true;
      report_({Severity::warning,
               silent.place,
               fmt::format("source '{}' has sent nothing for {:.1f} s, and the whole run is waiting for it",
                           abridged(silent.entry->declaration().stream),
                           std::chrono::duration<double>(moment - silent.awaited_since).count()),
               {"declare it with DEVICE 'path' TIMEOUT t and keep pace with the clock, as --realtime does; a record "
                "that is late is then NULL, and the other streams go on"}});
    }
    const Control::Clock::time_point next_look = (is_long ? moment : silent.awaited_since) + patience;
    deadline = std::min(next_look, deadline.value_or(next_look));
  }
  control_.wait(silent.source->descriptor(), deadline);
}

bool LiveInput::holds_up_another(const Followed& silent, const Fraction& now) const {
  // By the clock, files are due as well.
  const auto is_file = [](const Sources::Entry* entry) { return !entry->source().live() && !entry->is_constant(); };
  if (options_.paced && std::ranges::any_of(extent_.followed(), is_file)) return true;
  return std::ranges::any_of(followed_, [&](const Followed& other) {
    return &other != &silent && (other.source->waiting_bytes() > 0 || other.source->backlog() >= 1 ||
                                 other.source->reach(0).count > ticks_until(now, other.entry->interval()));
  });
}

void LiveInput::check_pace(const Fraction& now, const Pacer& pacer) {
  if (!options_.warns_of_backlog) return;
  for (Followed& each : followed_) {
    // Looking costs a system call, so a fast source is not looked at for every record.
    if (each.backlog.is_reported || now < each.backlog.next_look) continue;
    const Fraction& interval = each.entry->interval();
    each.backlog.next_look = ((now / interval).floor() + (Fraction(1, 50) / interval).ceil()) * interval;
    // Records that wait only because the run is late are not the sender's doing.
    const Fraction clock = pacer.now();
    const std::int64_t late = ticks_until(clock, interval) - each.source->reach(0).count;
    look_at_backlog(each, std::max(each.source->backlog() - static_cast<double>(late), 0.0), clock.to_double());
  }
}

void LiveInput::look_at_backlog(Followed& each, double records, double seconds) {
  constexpr double window_seconds = 0.5;
  constexpr double least_growth_records = 3;
  constexpr double least_growth_seconds = 0.03;
  /// A FIFO that is kept full cannot show any growth.
  constexpr double most_seconds = 5;

  Backlog& backlog = each.backlog;
  const double interval = each.entry->interval().to_double();
  backlog.least_now = std::min(records, backlog.least_now.value_or(records));
  if (seconds < std::max(backlog.window_end, window_seconds)) return;
  const double least = *std::exchange(backlog.least_now, std::nullopt);
  backlog.window_end = seconds + std::max(window_seconds, 2 * interval);
  backlog.least_ever = std::min(least, backlog.least_ever.value_or(least));
  const bool has_grown = least - *backlog.least_ever >= std::max(least_growth_records, least_growth_seconds / interval);
  backlog.windows_behind =
      has_grown || least >= std::max(least_growth_records, most_seconds / interval) ? backlog.windows_behind + 1 : 0;
  // A sender that sends a block now and then, or that is catching up, is ahead only for a while.
  const bool is_shrinking = least < std::exchange(backlog.least_before, least) - 1;
  if (backlog.windows_behind < 2 || is_shrinking) return;
  backlog.is_reported = true;
  report_({Severity::warning,
           each.place,
           fmt::format("source '{}' sends faster than its declared {:g} Hz, so the run is falling behind it: {:.0f} "
                       "records are waiting",
                       abridged(each.entry->declaration().stream), 1 / interval, least),
           {"without --realtime the source sets the pace, and each record is taken as soon as it comes"}});
}

} // namespace rql::run
