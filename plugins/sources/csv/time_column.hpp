// The column that gives each row's time: finding it, settling how it is written, and reading it.
#pragma once

#include <rql/clock.hpp>

#include "settings.hpp"
#include "splitter.hpp"

namespace rql::csv {

struct Table;

/// So many of the first rows decide how a file is read.
inline constexpr std::size_t opening_rows = 1000;

/// When a row says that it was taken.
struct Stamp {
  /// Seconds after the origin, or NaN if the row does not say.
  double time = 0;
  /// If the clocks went back over this time, how much later it came again.
  std::int32_t repeat = 0;
  /// From the start of the row's chunk.
  std::int32_t line = 0;
};

/// A time may be spread over columns, from the year to the second. Their cells are joined, and then read as one.
struct TimePart {
  std::size_t column;
  std::string_view suffix = {};
};

struct TimeColumn {
  /// A row's time, given that of the row before, which settles on what day, or in which of two equal hours, it lies.
  double following(double last, const Stamp& stamp, double interval) const;
  bool has_part(std::size_t column) const { return std::ranges::count(parts, column, &TimePart::column) != 0; }

  std::vector<TimePart> parts;
  /// Empty for a column of numbers, in which 1 stands for `unit` seconds.
  std::optional<CalendarStyle> calendar = {};
  DecimalMark mark = {};
  double unit = 1;
  bool is_unit_assumed = false;
  /// Whether only the steps from row to row show the unit. A live source has made none yet, so it needs a TickCounter.
  bool counts_ticks = false;
  /// The seconds after which a clock without a date begins again, or 0.
  double period = 0;

  /// The earliest row's time, as it is written and as it is meant. Ticks of an unknown length have no meaning.
  Instant origin = {};
  std::optional<Time> start = {};
  /// The times of the earliest rows, in seconds after the origin.
  std::vector<double> opening = {};
  bool is_newest_first = false;
  /// The options that make this column place the rows.
  std::string options = {};
  /// If the rows belong to several series, a way to read each.
  std::vector<Reading> series = {};
};

/// The date library is slow, so it is asked once for each hour. While the text round the minutes and seconds stays the
/// same, only those are read.
class TimeParser {
public:
  TimeParser(const TimeColumn& column, const Settings& settings) : column_(column), zone_(settings.zone) {}

  /// The time of a row as one text, which lasts until the next call. `cell_in` gives the row's cell in a column.
  std::string_view text_of(const auto& cell_in) {
    if (column_.parts.size() == 1) return cell_in(column_.parts[0].column);
    joined_.clear();
    for (const auto& [column, suffix] : column_.parts) joined_.append(cell_in(column)).append(suffix);
    return joined_;
  }

  /// Fails too if the time has a date or a zone where the earliest has none, or lacks one that it has.
  bool parse(std::string_view text, Stamp& stamp);

  /// Reads a time from the front of a longer text if that needs no library, and gives its end; or else null.
  [[gnu::always_inline]] const char* take(std::string_view text, Stamp& stamp) const {
    Instant time;
    if (!column_.calendar) {
      const char* const past = take_decimal(text.data(), column_.mark.sign, time);
      if (past != nullptr) stamp.time = (time - column_.origin) * column_.unit;
      return past;
    }
    if (head_.empty() || !text.starts_with(head_)) return nullptr;
    const char* const past = take_minutes(text.data() + head_.size(), time);
    if (past == nullptr || past > text.end() || !std::string_view(past, text.end()).starts_with(tail_)) return nullptr;
    stamp = {Instant{hour_ + time.whole, time.fraction} - column_.origin, repeat_, stamp.line};
    return past + tail_.size();
  }

  /// Why `parse` failed, to follow "which", and how to go on.
  std::pair<std::string, std::vector<Reading>> fault_of(std::string_view text);

  /// Sets the origin and the start of the column. Fails if the text is no time.
  bool set_origin(TimeColumn& column, std::string_view text);

private:
  /// Reads 09, 09:30 or 09:30.5 as the seconds since the full hour.
  [[gnu::always_inline]] const char* take_minutes(const char* at, Instant& time) const {
    std::uint64_t minutes = 0;
    const char* past = add_digits(at, minutes);
    if (past == at || past > at + 2 || minutes > 59) return nullptr;
    if (*past == ':') past = take_decimal(past + 1, mark_, time);
    if (time.whole > 59) return nullptr;
    time.whole += 60 * static_cast<std::int64_t>(minutes);
    return past;
  }

  /// A time without a zone gets the stated one. Sets `repeat_`.
  std::optional<CalendarTime> parse_in_zone(std::string_view text);

  const TimeColumn& column_;
  const date::time_zone* zone_;
  std::string joined_;
  /// Of the last time that the library read: the text before its minutes and after its seconds, and its full hour.
  std::string head_;
  std::string tail_;
  char mark_ = '.';
  std::int64_t hour_ = 0;
  std::int32_t repeat_ = 0;
};

/// Turns a live source's times of no known unit into seconds, one row after another.
///
/// If some unit makes the first step about as long as the interval, that is the unit. Otherwise the times count ticks,
/// and a step of about the usual length is one record. So an error in that length cannot add up to a false gap.
class TickCounter {
public:
  explicit TickCounter(double interval) : interval_(interval) {}

  /// Fails, once, if the first steps are not those of a steady clock. All times are NaN from there on.
  bool convert(double& time);

private:
  double interval_;
  std::optional<double> unit_;
  double usual_step_ = 0;
  std::int64_t rows_ = 0;
  /// The last row's time, and where that puts it, in records.
  double last_ = 0;
  double index_ = 0;
};

/// Whether a label is one that people give to the time of a row.
bool names_time(std::string_view label);

/// The table's column of times: the one that the option `time` names, or else the first that is in order, and that
/// holds dates or has a label such as "time". `data` are the first rows. Throws SourceError if their times can be read
/// in two ways.
std::optional<TimeColumn> find_time_column(const Table& table, Rows data, const Settings& settings);

/// The median of the steps forward, or 0 if there are none.
double usual_step(std::span<const double> times);

/// The mean number of rows that share a time.
double rows_per_stamp(std::span<const double> times);

/// The roundest interval of a steady clock that explains these seconds after the earliest row, with some jitter and
/// gaps, if there is one. If `may_be_coarse`, rows that share a time follow each other.
std::optional<Fraction> steady_interval(std::vector<double> times, bool may_be_coarse);

/// The longest interval that divides every time, and the start too unless that has a date.
std::optional<Fraction> common_interval(std::span<const double> times, const std::optional<Time>& start);

} // namespace rql::csv
