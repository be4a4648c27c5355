// The column that gives each row's time: finding it, settling how it is written, and reading it.
#pragma once

#include <rql/clock.hpp>

#include "sample.hpp"

namespace rql::csv {

struct Layout;

/// When a row says that it was taken.
struct Stamp {
  /// Seconds after the origin, or NaN if the cell is empty.
  double time = 0;
  /// If the clocks went back over this time, how much later it came again.
  std::int32_t repeat = 0;
  /// From the start of the row's chunk.
  std::int32_t line = 0;
};

struct TimeColumn {
  std::size_t index = 0;
  DecimalMarks marks = {};
  /// Empty for a column of numbers.
  std::optional<CalendarStyle> calendar = {};
  /// The column of dates that belongs to a column of times of day.
  std::optional<std::size_t> date_index = {};
  /// The seconds for which 1 stands in a column of numbers.
  double unit = 1;
  bool is_unit_assumed = false;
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

  /// A row's time, given that of the row before, which settles on what day, or in which of two equal hours, it lies.
  double following(double last, const Stamp& stamp, double interval) const;
};

class TimeParser {
public:
  TimeParser(const TimeColumn& column, const Settings& settings);

  /// `date` is the cell of the column of dates, if there is one.
  bool parse(std::string_view cell, std::string_view date, Stamp& stamp) {
    const auto time = column_.calendar ? parse_calendar(cell, date, stamp) : parse_number_time(cell, column_.marks);
    if (time) stamp.time = (*time - column_.origin) * column_.unit;
    return time.has_value();
  }

  /// Sets the origin and the start of a column by one of its rows.
  void set_origin(TimeColumn& column, const Row& row);

private:
  std::optional<Instant> parse_calendar(std::string_view cell, std::string_view date, Stamp& stamp);

  const TimeColumn& column_;
  CalendarParser clocks_;
  CalendarParser dates_;
  std::optional<ZoneOffsets> zone_;
  std::optional<CalendarTime> latest_;
};

/// The column that the option `time` names. Without it, the first that is in order, and that holds dates or has a label
/// such as "time". Throws SourceError if its cells can be read in two ways.
std::optional<TimeColumn> find_time_column(const Layout& layout, Rows data, const Settings& settings);

inline Reading with_format(const std::string& options = "") {
  return {"say how times are written, as in", options + "time_format = '%d.%m.%Y %H:%M'"};
}

/// The median of the steps forward, or 0 if there are none.
double usual_step(std::span<const double> times);

/// The mean number of rows that share a time.
double rows_per_stamp(std::span<const double> times);

} // namespace rql::csv
