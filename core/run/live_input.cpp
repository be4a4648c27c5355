#include "core/run/live_input.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

#include <fmt/core.h>

#include "core/base/remedy.hpp"
#include "core/input/live.hpp"
#include "core/run/earlier_feeds.hpp"
#include "core/run/storing.hpp"

namespace rql::run {
namespace {

/// A FIFO without a writer gives NULL records, but a writer that was started together with the run should not lose
/// that race.
constexpr std::chrono::seconds grace_for_writers{1};

/// Where a live source's header is kept, beside the streams that were stored in that order.
std::filesystem::path header_file(const plan::Plan& plan, const Storing& storing, const std::string& source) {
  return std::filesystem::path(storage_directory(plan, storing)) / fmt::format(".{}.header", source);
}

std::string kept_header(const std::filesystem::path& file) {
  std::string text;
  std::getline(std::ifstream(file), text, '\0');
  return text;
}

void keep_header(const std::filesystem::path& file, const std::string& header) {
  if (std::error_code ignored; header.empty())
    std::filesystem::remove(file, ignored);
  else if (kept_header(file) != header && !(std::ofstream(file) << header << std::flush))
    throw io_error("write", file.string());
}

Control::Clock::duration usual_silence(const Fraction& interval) {
  const std::chrono::duration<double> seconds(input::usual_silence(interval));
  return std::chrono::duration_cast<Control::Clock::duration>(seconds);
}

} // namespace

LiveInput::LiveInput(const plan::Plan& plan, Extent& extent, const Options& options, const Report& report,
                     Control& control)
    : extent_(extent), options_(options), report_(report), control_(control) {
  for (Sources::Entry* entry : extent.followed())
    if (input::Live* const source = entry->source().live()) {
      const plan::NodeId node = plan.operands(plan.root())[entry->stream];
      start(followed_.emplace_back(Followed{entry, source, plan.source().place(plan.location(node))}), plan);
    }
}

void LiveInput::start(Followed& each, const plan::Plan& plan) {
  const host::Declaration& declared = each.entry->declaration();
  const plan::NodeId node = plan.operands(plan.root())[each.entry->stream];
  if (declared.kind == "DEVICE" && options_.device_timeout) {
    const bool has_own = plan.has(node, Key::timeout);
    each.timeout = has_own ? plan.fraction(node, Key::timeout) : *options_.device_timeout;
    if (!has_own && options_.paced && *each.timeout > declared.interval)
      report_({Severity::warning,
               each.place,
               fmt::format("the configured timeout {} is longer than the interval {}", each.timeout->to_string(),
                           declared.interval.to_string()),
               {"while the device is silent, its streams fall behind the clock"}});
  }

  // NULLs in the place of a writer that has left would come without end, unless the clock or the ticks ration them.
  const bool counts_ticks = options_.paced || options_.stops_at_tick;
  input::LivePolicy policy{.after_writer = counts_ticks ? each.source->at_end() : input::AtEnd::stop,
                           .awaits_first_writer = options_.waits_for_writers,
                           .awaits_replug = options_.ending != Ending::first_source && !plan.has(node, Key::oneshot),
                           .has_deadlines = each.timeout.has_value()};
  const bool stores = options_.storing && !stored_streams(plan, *options_.storing).empty();
  const std::filesystem::path file = stores ? header_file(plan, *options_.storing, declared.stream) : "";
  if (stores) policy.on_header = [file](const std::string& header) { keep_header(file, header); };
  each.source->connect(std::move(policy),
                       options_.earlier_feeds != nullptr ? options_.earlier_feeds->take(declared.path) : nullptr);

  input::Feed& feed = each.source->feed();
  if (stores && feed.header.empty() && (feed.is_port() || options_.storing->mode == storage::Mode::append))
    feed.header = kept_header(file);
}

// A run that waits without a deadline begins as soon as one source has a writer. The others join in when they come.
void LiveInput::await_writers() {
  std::optional<Control::Clock::time_point> deadline;
  if (!options_.waits_for_writers) deadline = Control::Clock::now() + grace_for_writers;
  while (!control_.must_return() && (!deadline || Control::Clock::now() < *deadline)) {
    std::vector<int> silent;
    for (const Followed& each : followed_)
      if (!each.timeout && !each.source->has_news()) silent.push_back(each.source->feed().descriptor());
    if (silent.empty() || (!deadline && silent.size() < followed_.size())) return;
    control_.wait(silent, deadline);
  }
}

void LiveInput::reach(std::size_t source, const Fraction& time, const Pacer* pacer) {
  Followed& each = followed_[source];
  if (each.timeout) {
    const Fraction overdue = pacer != nullptr ? std::max<Fraction>(pacer->now() - *each.timeout, 0) : time;
    each.source->give_up_before(ticks_until(overdue, each.entry->interval()));
  }
  const Extent::Reach reach = extent_.reach(*each.entry, time);
  each.time = reach.time;
  each.is_short = reach.is_short;
  each.has_ended = reach.has_ended;
}

void LiveInput::await(const Fraction& now, const Pacer* pacer, std::optional<Control::Clock::time_point> deadline) {
  const auto wake_at = [&](Control::Clock::time_point moment) {
    deadline = std::min(moment, deadline.value_or(moment));
  };
  std::vector<int> descriptors;
  for (const Followed& each : followed_) {
    if (!each.is_short) continue;
    descriptors.push_back(each.source->feed().descriptor());
    const Fraction due = (each.source->reach(0).count + 1) * each.entry->interval();
    if (each.timeout && pacer != nullptr) wake_at(pacer->moment_of(due + *each.timeout));
    if (!each.timeout && !each.silence.is_reported && due <= now)
      wake_at(Control::Clock::now() + usual_silence(each.entry->interval()));
  }
  control_.wait(descriptors, deadline);
}

void LiveInput::check_silence(const Fraction& now) {
  for (Followed& each : followed_) {
    Silence& silence = each.silence;
    if (!each.is_short || each.timeout || silence.is_reported) continue;
    const std::int64_t index = each.source->reach(0).count;
    if ((index + 1) * each.entry->interval() > now) continue;
    const Control::Clock::time_point moment = Control::Clock::now();
    if (std::exchange(silence.awaited, index) != index) silence.since = moment;
    if (moment < silence.since + usual_silence(each.entry->interval())) continue;
    silence.is_reported = true;
    report_({Severity::warning,
             each.place,
             fmt::format("source '{}' has sent nothing for {:.1f} s, and the streams that read it are waiting",
                         abridged(each.entry->declaration().stream),
                         std::chrono::duration<double>(moment - silence.since).count()),
             {"for NULL in the place of a record that is late, declare it with DEVICE 'path' TIMEOUT t"},
             {{Request::realtime, "a TIMEOUT counts only with {}"}}});
  }
}

void LiveInput::check_pace(const Fraction& now, const Pacer& pacer) {
  if (!options_.warns_of_backlog) return;
  for (Followed& each : followed_) {
    Backlog& backlog = each.backlog;
    // Looking costs a system call, so a fast source is not looked at for every record.
    if (backlog.is_reported || now < backlog.next_look) continue;
    const Fraction& interval = each.entry->interval();
    backlog.next_look = ((now / interval).floor() + (Fraction(1, 50) / interval).ceil()) * interval;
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
  // A sender that sends a burst now and then, or that is catching up, is ahead only for a while.
  const bool is_shrinking = least < std::exchange(backlog.least_before, least) - 1;
  if (backlog.windows_behind < 2 || is_shrinking) return;
  backlog.is_reported = true;
  report_({Severity::warning,
           each.place,
           fmt::format("source '{}' sends faster than its declared {:g} Hz, so the run is falling behind it: {:.0f} "
                       "records are waiting",
                       abridged(each.entry->declaration().stream), 1 / interval, least),
           {},
           {{Request::realtime, "without {} the source sets the pace, and each record is taken as soon as it comes"}}});
}

} // namespace rql::run
