// Lines that come from a live source, such as those of CSV, and that a reader plugin turns into records.
//
// Each passage gets a reader of its own, but a sensor may describe its lines only once. Two things are therefore
// carried from one reader to the next, and only the plugin knows what is in them:
//
// - The *heading* is whatever came before the records, which a reader reports as `unused`. If the sender is the same
//   after a break, the heading is put back into the feed, and the next reader receives it first.
// - The *header* is the part of that which holds for any sender, such as a row of names. It is found by asking what a
//   new reader takes over from the last one. The feed keeps it as text, so it outlasts a plan. Each new reader then
//   has as `earlier` a reader that was given just that text.
#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <rql/names.hpp>

#include "core/input/live.hpp"

namespace rql::input {
namespace {

class LiveLines final : public Live {
public:
  LiveLines(const host::Reader& reader, File file, const Reading& reading)
      : Live(std::move(file), reading, Framing::lines), reader_(reader) {
    start_reader("");
  }

private:
  /// A reader that has been given this text and no more, only to see what it makes of it.
  host::Recording trial(std::string text, const host::Recording* earlier) const {
    const auto receive = [text = std::move(text)](std::span<std::byte> room) mutable {
      const std::size_t size = text.copy(reinterpret_cast<char*>(room.data()), room.size());
      text.erase(0, size);
      return size > 0 ? std::optional(size) : std::nullopt;
    };
    host::Recording recording(reader_, reading_.declaration,
                              {.on_bad_value = [](const Diagnostic&) {}, .receive = receive, .earlier = earlier});
    recording.read(1);
    return recording;
  }

  void start_reader(const std::string& header) {
    const std::optional<host::Recording> earlier =
        header.empty() ? std::nullopt : std::optional(trial(header, nullptr));
    const auto on_bad_value = [this](const Diagnostic& fault) { add_bad_value(fault); };
    const auto receive = [this](std::span<std::byte> room) {
      return this->receive({reinterpret_cast<char*>(room.data()), room.size()});
    };
    const auto on_stretch = [this](std::int64_t record) {
      const std::int64_t ahead = recording_ ? std::max<std::int64_t>(record - recording_->next(), 0) : 0;
      // It takes one more row to tell a clock that has started again from one wild time.
      restarts_.push_back({next() + ahead, records_ago(1)});
      if (!feed().is_port()) counts_from_ = record;
      if (feed().is_port() && is_joined && paused_seconds_ > 0) before_gap_ = ahead;
    };
    recording_.emplace(reader_, reading_.declaration,
                       host::Surroundings{.on_bad_value = on_bad_value,
                                          .on_remark = reading_.bad_values.report(),
                                          .receive = receive,
                                          .on_stretch = on_stretch,
                                          .earlier = earlier ? &*earlier : nullptr});
    given_ = 0;
    was_told_of_end_ = false;
    heading_.reset();
    date_.reset();
    // Between the passages of a port, the computer's clock has measured the gap.
    if (!has_shown_start_ || !feed().is_port()) counts_from_ = 0;
  }

  Flow decode(std::size_t most, Batch& batch) override {
    // The first reader was opened before there was a feed, so that its options would be checked.
    if (!std::exchange(has_feed_, true) && !feed().header.empty()) start_reader(feed().header);
    if (after_gap_.size() > 0) {
      batch.append(after_gap_.view(0));
      after_gap_.clear();
      return Flow::flowing;
    }
    const std::int64_t lines_before = lines_;
    is_at_bare_mark_ = false;
    const std::int64_t first = next() - recording_->next();
    value::Records records;
    try {
      records = recording_->read(most, batch.room(most));
    } catch (const Error& error) {
      // What a sensor says as it starts need not be a table at all.
      if (!feed().is_port() || !was_told_of_end_) throw;
      add_bad_value(error.diagnostics().front());
      return Flow::ended;
    }
    if (given_ > 0 && !recording_->ended()) note_heading();
    show_start(first);
    batch.append(records);
    follow_date(first);
    // A reader asks for more once it has used what it had, so lines that gave no record do not add up.
    if (lines_ > lines_before) lines_in_reader_ = lines_ - lines_before;
    lines_in_reader_ = std::max<std::int64_t>(lines_in_reader_ - std::ssize(batch), 0);
    if (before_gap_) {
      open_gap(batch);
      return Flow::flowing;
    }
    if (batch.size() > 0) return Flow::flowing;
    if (!recording_->ended()) return is_at_bare_mark_ ? Flow::ended : Flow::blocked;
    // A reader that ends before its bytes do, having used some, leaves the rest to another.
    const std::string_view rest = recording_->unused();
    if (was_told_of_end_) note_heading();
    if (was_told_of_end_ || rest.empty() || rest.size() >= given_) return Flow::ended;
    feed().put_back(std::string(rest));
    start_reader("");
    return Flow::flowing;
  }

  /// Holds back the records since the sender's clock started again, until NULLs have stood for its silence.
  void open_gap(Batch& batch) {
    const std::size_t before = std::min<std::size_t>(*std::exchange(before_gap_, std::nullopt), batch.size());
    after_gap_.append(batch.view(0, before, batch.size() - before));
    batch.shrink_to(before);
    keep_gap(std::exchange(paused_seconds_, 0), policy_.has_deadlines);
    restarts_.back().index += nulls_due_;
  }

  void note_heading() {
    if (heading_ == recording_->unused()) return;
    heading_ = recording_->unused();
    feed().header = heading_->empty() ? "" : std::string(trial("", &*recording_).unused());
    if (policy_.on_header) policy_.on_header(feed().header);
  }

  /// `first` is the index of the reader's first record.
  void show_start(std::int64_t first) {
    const std::optional<Time> start = recording_->timing().start;
    if (!start || !on_start || !counts_from_) return;
    has_shown_start_ = true;
    on_start(*start + -((first + *std::exchange(counts_from_, std::nullopt)) * reading_.declaration.interval));
  }

  /// A reader learns the date from its first record, which has this index, and again wherever it begins a stretch.
  void follow_date(std::int64_t first) {
    const std::optional<Time> date = recording_->timing().start;
    if (!date || !date->is_dated() || date == date_) return;
    if (!std::exchange(date_, date)) restarts_.push_back({first, std::chrono::system_clock::now()});
    if (!restarts_.empty()) restarts_.back().date = date;
  }

  std::string end_passage(bool is_same_sender) override {
    if (given_ == 0) return "";
    // A header holds for any sender, and so needs no giving back.
    std::string heading = is_same_sender && feed().header.empty() ? heading_.value_or("") : "";
    start_reader(feed().header);
    return heading;
  }

  std::optional<std::size_t> receive(std::span<char> room) {
    std::optional<std::size_t> got = read(room);
    while (got == 0U && passes_over_dropped_lines()) got = read(room);
    // A reader that has been given nothing can take the next passage as it is.
    is_at_bare_mark_ = got == 0U && given_ == 0;
    if (is_at_bare_mark_) return std::nullopt;
    was_told_of_end_ = got == 0U;
    const std::span<const char> bytes = room.first(got.value_or(0));
    given_ += bytes.size();
    lines_ += std::max(std::ranges::count(bytes, '\n'), std::ranges::count(bytes, '\r'));
    return got;
  }

  /// Where a column of times places the rows, lines do not count records, and only the reader can measure a gap.
  bool passes_over_dropped_lines() {
    const Mark mark = *feed().mark();
    if (mark.kind != Mark::dropped || !has_time_column(reading_.declaration)) return false;
    feed().pass_mark();
    tell(Severity::warning, fmt::format("the run fell so far behind '{}' that {} lines were dropped",
                                        reading_.declaration.stream, mark.count));
    return true;
  }

  bool has_times() const override { return recording_->timing().start.has_value(); }
  double records_held() const override { return static_cast<double>(lines_in_reader_); }
  double records_per_byte() const override {
    return static_cast<double>(lines_) / static_cast<double>(std::max<std::int64_t>(bytes_read(), 1));
  }

  const host::Reader& reader_;
  bool has_feed_ = false;
  /// How many bytes the present reader has received.
  std::size_t given_ = 0;
  /// Its heading, once it has received any.
  std::optional<std::string> heading_;
  bool was_told_of_end_ = false;
  /// Whether a mark has come before the reader's first byte.
  bool is_at_bare_mark_ = false;
  /// The lines that all the readers have received, and about how many of them the present one still holds.
  std::int64_t lines_ = 0;
  std::int64_t lines_in_reader_ = 0;
  std::optional<Time> date_;
  /// The reader's start is the time of this record of its own. It is empty once `on_start` has been told.
  std::optional<std::int64_t> counts_from_;
  bool has_shown_start_ = false;
  /// If a gap lies among the records that the reader is giving, so many come before it.
  std::optional<std::int64_t> before_gap_;
  /// The others wait here until the gap's NULL records have been handed out.
  Batch after_gap_{reading_.declaration.schema};
  std::optional<host::Recording> recording_;
};

} // namespace

bool has_time_column(const host::Declaration& declaration) {
  const host::WrittenOption* const column = declaration.find("time");
  return column != nullptr && lower_case(column->text) != "false";
}

std::unique_ptr<Source> live_lines(const host::Reader& reader, File file, const Reading& reading) {
  return std::make_unique<LiveLines>(reader, std::move(file), reading);
}

} // namespace rql::input
