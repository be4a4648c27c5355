#include "core/input/live.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/limits.hpp"

namespace rql::input {
namespace {

/// A label is written anew for each, and must not grow without end.
constexpr std::int64_t most_silences = 10'000;

} // namespace

Live::Live(File file, const Reading& reading, Framing framing)
    : SequentialSource(reading.declaration.schema, file.path()), reading_(reading), file_(std::move(file)),
      framing_(framing) {}

void Live::connect(LivePolicy policy, std::shared_ptr<Feed> earlier) {
  policy_ = std::move(policy);
  const std::size_t left_over = earlier && earlier->leftover ? earlier->leftover->records.size() : 0;
  if (earlier && earlier->redeclare(reading_.declaration, framing_)) {
    feed_ = std::move(earlier);
  } else {
    std::string header = earlier ? earlier->header : "";
    earlier.reset();
    feed_ = std::make_shared<Feed>(std::move(*file_), reading_.declaration, framing_);
    feed_->header = std::move(header);
  }
  if (left_over > 0 && !feed_->leftover)
    tell(Severity::warning, fmt::format("'{}' is declared otherwise now, so the {} of its records that were still "
                                        "waiting for a join are dropped",
                                        reading_.declaration.stream, left_over));
  file_.reset();
  if (feed_->is_port()) reading_.bad_values.come_from_port();
}

Feed& Live::feed() {
  if (!feed_) connect({.after_writer = reading_.at_end});
  return *feed_;
}

bool Live::has_news() {
  const Feed::Status status = feed().status();
  return status.has_had_writer || status.error;
}

void Live::check_end() {
  if (!has_ended() || is_cut_ || feed().is_port()) return;
  if (!report_unfinished(unfinished_bytes_) && next() == 0) reading_.bad_values.add_bad_end(empty_source(path()));
}

void Live::cut() {
  if (!has_ended() && !std::exchange(is_cut_, true)) feed().cut();
}

std::shared_ptr<Feed> Live::hand_over(std::int64_t first_unused) {
  if (has_ended() && !is_cut_) return nullptr;
  cut();
  const std::int64_t end = reach(limits::records).count;
  const std::int64_t first = std::clamp(first_unused, first_kept(), end);
  Leftover leftover{Batch(reading_.declaration.schema)};
  leftover.records.append(cursor()->read(first, end - first));
  for (Restart each : restarts_) {
    if (each.index >= end || first == end) break;
    if (each.index <= first) {
      // Of the restarts before them only the last one counts, and only if it has the sender's date.
      leftover.restarts.clear();
      if (!each.date) continue;
      each = {first, std::chrono::system_clock::now(),
              *each.date + (first - each.index) * reading_.declaration.interval};
    }
    leftover.restarts.push_back({each.index - first, each.time, each.date});
  }
  feed().leftover = std::move(leftover);
  return feed_;
}

void Live::raise_fault() const {
  if (fault_) std::rethrow_exception(fault_);
}

double Live::backlog() { return records_held() + records_per_byte() * static_cast<double>(feed().status().bytes); }

SequentialSource::Flow Live::fetch(std::size_t most, Batch& batch) {
  if (fault_) return Flow::blocked;
  try {
    if (const Flow flow = advance(most, batch); flow != Flow::blocked || overdue_ <= next()) return flow;
  } catch (const Error&) {
    fault_ = std::current_exception();
    return Flow::blocked;
  }
  nulls_due_ = overdue_ - next();
  return Flow::flowing;
}

SequentialSource::Flow Live::advance(std::size_t most, Batch& batch) {
  if (feed().leftover) {
    reuse_leftover(most, batch);
    return Flow::flowing;
  }
  if (is_spent_ && is_cut_) return Flow::ended;
  if (is_spent_ || nulls_due_ > 0) {
    batch.append_nulls(is_spent_ ? most : std::min<std::size_t>(most, nulls_due_));
    nulls_due_ = std::max<std::int64_t>(nulls_due_ - std::ssize(batch), 0);
    return Flow::flowing;
  }
  const Flow flow = decode(most, batch);
  if (batch.size() > 0) note_arrival(std::ssize(batch));
  if (flow == Flow::flowing) return flow;
  const std::optional<Mark> mark = feed().mark();
  const bool is_at_pause = mark && mark->kind == Mark::pause;
  if (flow == Flow::blocked && !is_at_pause) return run_dry(most);
  // A reader may find the end of its format before that of the bytes.
  if (!mark || (flow == Flow::ended && is_at_pause)) return end_data();
  feed().pass_mark();
  return pass(*mark);
}

void Live::reuse_leftover(std::size_t most, Batch& batch) {
  const auto& [records, restarts] = *feed().leftover;
  if (reused_ == 0) restarts_ = restarts;
  batch.append(records.view(0, reused_, std::min(most, records.size() - reused_)));
  reused_ += batch.size();
  if (reused_ == records.size()) feed().leftover.reset();
}

/// Records without times are dated by counting them, which goes wrong if the sender falls silent and then goes on as if
/// nothing had happened. So the first of these new `records` is a restart if they end a long pause, and even the newest
/// is later than the count says. A sender that only saves up its records and sends them in a burst is not late.
///
/// A joined source has no say, since its records share their times with those that they are paired with.
void Live::note_arrival(std::int64_t records) {
  using Seconds = std::chrono::duration<double>;
  const double usual = usual_silence(reading_.declaration.interval);
  const bool ends_silence = std::exchange(paused_seconds_, 0) > usual;
  if (is_joined) return;
  if (restarts_.empty()) return restarts_.push_back({0, records_ago(next())});
  if (!ends_silence || has_times() || std::ssize(restarts_) > most_silences) return;

  const Restart& last = restarts_.back();
  const double counted = static_cast<double>(next() + records - 1 - last.index) + backlog();
  if (Seconds(resumed_at_ - last.time).count() - counted * reading_.declaration.interval.to_double() <= usual) return;
  restarts_.push_back({next(), resumed_at_});
  if (std::ssize(restarts_) > most_silences)
    tell(Severity::warning, fmt::format("'{}' has fallen silent {} times, so from record {} on its clock no longer "
                                        "follows that; it may send more slowly than its declared interval",
                                        reading_.declaration.stream, most_silences, next()));
}

SequentialSource::Flow Live::pass(const Mark& mark) {
  if (mark.kind == Mark::pause) {
    paused_seconds_ += mark.seconds;
    resumed_at_ = mark.time;
    return Flow::flowing;
  }
  const std::string_view name = reading_.declaration.stream;
  if (mark.kind == Mark::writer_left || (mark.kind == Mark::unplugged && !policy_.awaits_replug)) {
    unfinished_bytes_ = mark.count;
    if (is_exhausted()) return end_data();
  }
  const std::string rest = end_passage(mark.kind != Mark::writer_left && mark.kind != Mark::unplugged);
  // In plain text the rest is an unfinished record. It can be finished after a cut, since no bytes are lost there.
  // In lines the rest is their heading, which the next reader needs after any break.
  if (mark.kind == Mark::cut || framing_ == Framing::lines) feed().put_back(rest);
  switch (mark.kind) {
  case Mark::writer_left:
  case Mark::pause: break;
  case Mark::cut: return Flow::ended;
  case Mark::unplugged:
    tell(Severity::warning,
         fmt::format("the port of '{}' is gone after record {}; the run waits for it to come back", name, next() - 1));
    break;
  case Mark::replugged: tell(Severity::note, fmt::format("the port of '{}' is back", name)); break;
  case Mark::silence: keep_gap(mark.seconds, policy_.follows_clock()); break;
  case Mark::dropped:
    nulls_due_ = framing_ == Framing::text ? replace_dropped_values(count_values(rest) + mark.count) : mark.count;
    tell(Severity::warning,
         fmt::format("the run fell so far behind '{}' that {} records from record {} on were dropped, and are NULL",
                     name, nulls_due_, next()));
    break;
  case Mark::long_line:
    nulls_due_ = 1;
    add_bad_value(
        {.place = {path()}, .message = fmt::format("a line is longer than the limit of {} bytes", mark.count)});
  }
  return Flow::flowing;
}

/// A record of plain text may take several lines, or a part of one. Gives the whole records among the dropped values,
/// and puts NULL in the place of the others, so that the values that follow stay in their own columns.
std::int64_t Live::replace_dropped_values(std::int64_t values) {
  const auto width = static_cast<std::int64_t>(value::slot_count(reading_.declaration.schema));
  std::string nulls;
  for (std::int64_t each = 0; each < values % width; ++each) nulls += "NULL ";
  feed().put_back(nulls + '\n');
  return values / width;
}

/// Decides what follows when the feed has nothing just now: a wait, NULL records, the end or an error. RQL's own rules
/// take a read error for the end of the data. Otherwise it is thrown, so that no recording is cut short unnoticed.
SequentialSource::Flow Live::run_dry(std::size_t most) {
  const Feed::Status status = feed().status();
  if (status.bytes > 0 || feed().mark()) return Flow::flowing;
  if (!status.is_dry) return Flow::blocked;
  const bool outlasts_errors = policy_.follows_clock();
  if (status.error && !outlasts_errors && reading_.on_bad_value != OnBadValue::warn)
    std::rethrow_exception(status.error);
  if (!status.error && !status.has_had_writer && policy_.awaits_first_writer) return Flow::blocked;
  const bool is_unplugged = status.is_unplugged && policy_.awaits_replug;
  if (is_unplugged && !outlasts_errors) return Flow::blocked;
  if (!is_unplugged && is_exhausted() && !(status.error && outlasts_errors)) return end_data();
  nulls_due_ = static_cast<std::int64_t>(most);
  return Flow::flowing;
}

bool Live::is_exhausted() const {
  return policy_.after_writer != AtEnd::wrap && (!policy_.has_deadlines || bytes_read_ + unfinished_bytes_ > 0);
}

SequentialSource::Flow Live::end_data() {
  is_spent_ = policy_.after_writer == AtEnd::nulls;
  return is_spent_ ? Flow::flowing : Flow::ended;
}

std::optional<std::size_t> Live::read(std::span<char> buffer) {
  const std::optional<std::size_t> got = feed().read(buffer);
  bytes_read_ += static_cast<std::int64_t>(got.value_or(0));
  return got == 0U && feed().mark()->kind == Mark::pause ? std::nullopt : got;
}

bool Live::ends_as_file() { return feed().mark()->kind == Mark::writer_left && is_exhausted(); }

void Live::keep_gap(double seconds, bool is_filled) {
  if (!is_filled) nulls_due_ = std::llround(seconds / reading_.declaration.interval.to_double());
  tell(Severity::note,
       fmt::format("'{}' has a gap of {:.1f} s, which is kept as NULL records", reading_.declaration.stream, seconds));
}

std::chrono::system_clock::time_point Live::records_ago(std::int64_t records) const {
  constexpr double most_seconds = 1e9;
  const std::chrono::duration<double> seconds(
      std::min(static_cast<double>(records) * reading_.declaration.interval.to_double(), most_seconds));
  return std::chrono::system_clock::now() - std::chrono::round<std::chrono::microseconds>(seconds);
}

void Live::add_bad_value(const Diagnostic& fault) { reading_.bad_values.add(next(), bad_values_++, fault); }

void Live::tell(Severity severity, std::string message) const {
  reading_.bad_values.report()({.severity = severity, .place = {path()}, .message = std::move(message)});
}

} // namespace rql::input
