#include "time_column.hpp"

#include <cmath>
#include <deque>

#include <rql/names.hpp>

#include "layout.hpp"

namespace rql::csv {
namespace {

constexpr std::size_t opening_rows = 1000;

/// In lower case. A capital starts a new word, as in "TimeUS", but not after a unit's prefix, as in "mS".
std::vector<std::string> words_of(std::string_view label) {
  const auto is_small = [](char c) { return (c >= 'a' && c <= 'z') || (c & 0x80) != 0; };
  const std::string lower = lower_case(label);
  std::vector<std::string> words(1);
  for (std::size_t i = 0; i < label.size(); ++i) {
    const bool is_new = words.back().size() > 2 && lower[i] != label[i] && is_small(label[i - 1]) &&
                        !is_among(words.back(), " milli micro nano ");
    if (!words.back().empty() && (is_new || !is_small(lower[i]))) words.emplace_back();
    if (is_small(lower[i])) words.back() += lower[i];
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

/// Whether a label is one that people give to the time of a row.
bool names_time(std::string_view label) {
  std::vector<std::string> words = words_of(label);
  if (words.size() > 1 && find_time_unit(words.back()) != nullptr) words.pop_back();
  // A capital T is a temperature.
  if (words.size() == 1 && words[0] == "t") return label.find('T') == std::string_view::npos;
  std::erase_if(words, [](const std::string& word) {
    return is_among(word, " abs absolute rel relative local system device host sensor gps log logger sample record "
                          "recording event measurement since from start of in gmt iso hh mm ss yyyy dd ");
  });
  return !words.empty() && std::ranges::all_of(words, [](const std::string& word) {
    return is_among(word, " time times timestamp timestamps stamp ts date datetime clock elapsed uptime epoch unix "
                          "unixtime utc onset seconds secs sec ms millis milliseconds micros microseconds zeit datum "
                          "uhrzeit czas temps heure tiempo fecha hora ");
  });
}

/// The unit that a label such as "Time (ms)" or "ms since start" states. A time of day is not counted in days.
std::optional<double> unit_in(std::string_view label) {
  const std::vector<std::string> words = words_of(label);
  if (words.empty()) return std::nullopt;
  const TimeUnit* unit = words.size() > 1 && words[words.size() - 2] == "of" ? nullptr : find_time_unit(words.back());
  if (unit == nullptr) unit = find_time_unit(words.front());
  return unit != nullptr ? std::optional(unit->seconds) : std::nullopt;
}

bool is_unix_time(double seconds) { return seconds > 5e8 && seconds < 5e9; }
/// Spreadsheets count days from the end of 1899. These are the years from 1982 to 2064.
bool is_spreadsheet_day(double days) { return days > 30000 && days < 60000; }

/// What most of a column's first cells are.
enum class Content { other, numbers, dates, clocks, dates_with_clocks };

Content content_of(std::size_t index, Rows data, const Layout& layout, const Settings& settings, bool is_named) {
  std::map<Content, std::size_t> votes;
  CalendarParser stated(settings.calendar);
  const bool may_be_digits = is_named && !settings.time_unit && !unit_in(layout.columns[index].label);
  for (const Row& row : data.first(std::min<std::size_t>(data.size(), is_named ? 200 : 10))) {
    const std::string_view cell = row.cell(index);
    if (is_null(cell)) continue;
    const bool is_plain = is_number(cell);
    std::optional<CalendarTime> time = !is_plain || may_be_digits ? stated.parse(cell) : std::nullopt;
    if (!time && !is_plain) time = any_calendar_time(cell);
    ++votes[!time             ? is_plain ? Content::numbers : Content::other
            : !time->has_date ? Content::clocks
            : time->has_clock ? Content::dates_with_clocks
                              : Content::dates];
  }
  // Digits are a date only if nearly all are, as a counter passes through some that look like one.
  if (settings.calendar.format.empty() && votes[Content::numbers] > std::min<std::size_t>(data.size(), 200) / 50)
    return Content::numbers;
  const auto most = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; });
  return most != votes.end() && most->second != 0 ? most->first : Content::other;
}

class TimeFinder {
public:
  TimeFinder(const Layout& layout, Rows data, const Settings& settings)
      : layout_(layout), data_(data), settings_(settings) {}

  std::optional<TimeColumn> examine(std::size_t index, bool is_stated) {
    const bool is_named = is_stated || names_time(label(index));
    if (!is_named && !layout_.columns[index].holds_values) return std::nullopt;
    const Content content = content_of(index, data_, layout_, settings_, is_named);
    if (!is_stated && (content == Content::other || (content == Content::numbers && !is_named))) return std::nullopt;
    column_ = {.index = index, .marks = layout_.columns[index].marks};
    if (content == Content::dates || content == Content::clocks) join_date_and_clock(content);
    column_.options = "time = " + string_literal(layout_.name_of(column_.index));

    const std::vector<Reading> orders = content != Content::numbers ? settle_style() : std::vector<Reading>{};
    if (!find_order(is_named) && !is_stated) return std::nullopt;
    if (!orders.empty() && !ask("and no row shows which part of the date comes first", orders)) return std::nullopt;
    if (!(column_.calendar ? settle_clock() : settle_unit())) return std::nullopt;
    find_series();
    read_opening();
    return column_;
  }

  /// Times that cannot be read could hide gaps, so a column that is labelled as such is not passed over.
  void refuse_unread(std::size_t index) {
    const auto is_unread = [&](const Row& row) { return std::ranges::any_of(row.cell(index), is_digit); };
    if (!names_time(label(index)) || 2 * std::ranges::count_if(data_, is_unread) <= std::ssize(data_) ||
        content_of(index, data_, layout_, settings_, true) != Content::other)
      return;
    column_ = {.index = index, .options = "time = " + string_literal(layout_.name_of(index))};
    ask("which is no time in a usual format", {with_format()});
  }

private:
  const std::string& label(std::size_t index) const { return layout_.columns[index].label; }
  std::size_t date_index() const { return column_.date_index.value_or(column_.index); }

  /// The times of those rows that have one. The origin becomes that of the first.
  std::vector<double> times_of(Rows rows, std::vector<const Row*>* timed = nullptr) {
    TimeParser parser(column_, settings_);
    std::vector<double> times;
    for (const Row& row : rows) {
      Stamp stamp;
      if (!parser.parse(row.cell(column_.index), row.cell(date_index()), stamp)) continue;
      if (times.empty()) parser.set_origin(column_, row);
      times.push_back(times.empty() ? 0 : column_.following(times.back(), stamp, settings_.interval.to_double()));
      if (timed != nullptr) timed->push_back(&row);
    }
    return times;
  }

  /// Stops for the user to choose. A live source cannot wait for that, and gives false, unless its times place the
  /// rows.
  bool ask(const std::string& problem, std::vector<Reading> readings) const {
    if (settings_.is_live && !settings_.time_column) return false;
    for (Reading& reading : readings) reading.options.insert(0, column_.options + ", ");
    if (!settings_.time_column) readings.push_back(by_position());
    const Row& row = data_.front();
    stop(format("column {} holds {}, {}", date_index() + 1, csv::quoted(row.cell(date_index())), problem), readings,
         {row.line, static_cast<std::int64_t>(date_index()) + 1});
  }

  void join_date_and_clock(Content content) {
    const std::size_t index = column_.index;
    for (std::size_t distance = 1; distance <= 4; ++distance)
      for (const std::size_t other : {index - distance, index + distance}) {
        if (other >= layout_.columns.size()) continue;
        const bool is_named = names_time(label(other));
        const Content beside = content_of(other, data_, layout_, settings_, is_named);
        if (content == Content::clocks && beside == Content::dates) return void(column_.date_index = other);
        if (content == Content::dates && beside == Content::clocks && (is_named || label(other).empty()))
          return void(column_.date_index = std::exchange(column_.index, other));
      }
  }

  /// Each row that some style can read rules out those that cannot. The stated style wins if it outlasts the first
  /// rows; otherwise the whole file may be needed to find a day past the twelfth. Gives the readings that remain, if
  /// they differ.
  std::vector<Reading> settle_style() {
    const CalendarStyle& stated = settings_.calendar;
    std::vector<CalendarParser> parsers{CalendarParser(stated)};
    if (stated.dates == DateOrder::unknown)
      for (const DateOrder order : {DateOrder::day_first, DateOrder::month_first, DateOrder::year_first})
        parsers.emplace_back(CalendarStyle{stated.format, order, stated.has_minutes_first});
    if (!stated.has_minutes_first && !column_.date_index)
      parsers.emplace_back(CalendarStyle{stated.format, stated.dates, true});
    bool differ = settings_.is_live;
    const auto rule_out = [&](std::string_view cell) {
      std::optional<CalendarTime> first;
      for (CalendarParser& parser : parsers)
        if (!first) first = parser.parse(cell);
      if (first) std::erase_if(parsers, [&](CalendarParser& parser) { return !parser.parse(cell); });
      for (CalendarParser& parser : parsers) differ |= first && parser.parse(cell)->wall.whole != first->wall.whole;
      return parsers.size() > 1;
    };
    for (const Row& row : data_) rule_out(row.cell(date_index()));
    const bool is_open = parsers.size() > 1 && parsers.front().style().dates != stated.dates;
    if (is_open)
      for_each_row(layout_, settings_,
                   [&](const SplitRow& row) { return rule_out(row.cells[date_index()].trimmed()); });
    column_.calendar = parsers.front().style();
    std::vector<Reading> readings;
    if (is_open && parsers.size() > 1 && differ)
      for (const CalendarParser& parser : parsers) {
        const std::string_view order = date_orders.at(static_cast<std::size_t>(parser.style().dates) - 1);
        readings.push_back({format("if the {} does", order.substr(0, order.find('_'))), format("dates = '{}'", order)});
      }
    return readings;
  }

  /// Tells whether the column is in order, as one of the rows' own times is.
  bool find_order(bool is_named) {
    const std::vector<double> times = times_of(data_);
    std::size_t rises = 0;
    std::size_t falls = 0;
    const bool is_time_of_day = column_.calendar && column_.start && !column_.start->is_dated();
    for (std::size_t i = 1; i < times.size(); ++i) {
      const double step = times[i] - times[i - 1];
      if (step != 0) ++(step > 0 || (is_time_of_day && 2 * step <= -seconds_in_a_day) ? rises : falls);
    }
    column_.is_newest_first = falls > 3 * rises;
    if (rises + falls == 0) return times.size() == 1;
    return (is_named && column_.calendar) || column_.is_newest_first || rises >= 2 * falls;
  }

  /// A stopwatch starts at 0, so 00:10 may be minutes and seconds where 09:10 is not. The declared interval may tell.
  bool settle_clock() {
    if (!column_.start || column_.start->is_dated()) return true;
    std::optional<bool>& is_minutes = column_.calendar->has_minutes_first;
    const std::vector<double> times = times_of(data_);
    const std::string_view cell = data_.front().cell(column_.index);
    const double first = column_.start->seconds.to_double();
    const bool is_short = std::ranges::count(cell, ':') == 1 && is_digit(cell.back());
    if (!is_minutes && is_short && (first < 3600 || first + std::ranges::max(times) > seconds_in_a_day)) {
      const std::string heading = lower_case(label(column_.index) + layout_.columns[column_.index].unit);
      const double steps = settings_.interval == 0 ? 0 : usual_step(times) / settings_.interval.to_double();
      is_minutes = heading.find("m:s") != std::string::npos || (steps >= 30 && steps <= 180);
      if (!*is_minutes && heading.find("h:m") == std::string::npos && (steps == 0 || steps > 3))
        return ask("which may be hours and minutes, or minutes and seconds",
                   {{"if it is hours and minutes", "time_format = '%H:%M'"},
                    {"if it is minutes and seconds", "time_format = '%M:%S'"}});
    }
    column_.period = is_short && is_minutes == true ? 3600 : seconds_in_a_day;
    return true;
  }

  /// Unless the times place the rows, the declared interval may show their unit, and they may be mere ticks.
  bool settle_unit() {
    std::vector<double> times = times_of(data_);
    if (column_.is_newest_first) std::ranges::reverse(times);
    const double step = usual_step(times);
    const double first = column_.origin - Instant{};
    const double interval = settings_.interval.to_double();
    const bool is_checked = !settings_.time_column && interval != 0;
    const std::optional<double> labelled = unit_in(layout_.columns[column_.index].unit);
    const std::optional<double> written = labelled ? labelled : unit_in(label(column_.index));
    std::optional<double> unit = settings_.time_unit ? settings_.time_unit : written;
    for (const TimeUnit& each : time_units)
      if (!unit && is_checked && std::abs(step * each.seconds / interval - 1) < 0.2) unit = each.seconds;
    for (const TimeUnit& each : time_units)
      if (!unit && each.seconds <= 1 && is_unix_time(first * each.seconds)) unit = each.seconds;
    if (!unit && interval == 0 && is_spreadsheet_day(first) && step > 0 && step <= 31)
      return ask("which may be seconds, or a spreadsheet's count of days",
                 {{"if it is days", "time_unit = 'd'"},
                  {"if it is seconds", "time_unit = 's'"},
                  {"if it is milliseconds", "time_unit = 'ms'"}});
    counts_ticks_ = !unit && is_checked && step == std::round(step);
    if (counts_ticks_ && (step == 0 || times.size() < 3)) return false;
    column_.unit = counts_ticks_ ? interval * std::round(rows_per_stamp(times)) / step : unit.value_or(1);
    column_.is_unit_assumed = !unit;
    for (const TimeUnit& each : time_units)
      if (each.seconds == unit && unit != 1) column_.options += format(", time_unit = '{}'", each.name);
    return true;
  }

  void read_opening() {
    std::deque<Row> last;
    if (column_.is_newest_first)
      for_each_row(layout_, settings_, [&](const SplitRow& row) {
        last.emplace_front(row);
        if (last.size() > opening_rows) last.pop_back();
        return true;
      });
    const std::vector<Row> reversed(last.begin(), last.end());
    const Rows rows = column_.is_newest_first ? Rows(reversed) : data_;
    std::vector<const Row*> timed;
    std::vector<double>& times = column_.opening = times_of(rows, &timed);
    // A wild time in the first row must not make all the others wild.
    if (settings_.bad_rows == BadRows::skip && times.size() > 2 && times[2] >= times[1] &&
        (times[2] < 0 || (times[1] > settings_.longest_leap() && times[2] > times[1])))
      times = times_of(Rows(timed[1], rows.data() + rows.size()));
    if (counts_ticks_) column_.start.reset();
  }

  /// Looks for a column with a few values, for each of which time rises, where it does not for the whole.
  void find_series() {
    constexpr std::size_t most_offers = 4;
    std::vector<const Row*> rows;
    std::vector<double> times = times_of(data_, &rows);
    if (column_.is_newest_first)
      for (double& time : times) time = -time;
    if (std::ranges::adjacent_find(times, std::greater_equal{}) == times.end()) return;
    for (std::size_t i = 0; i < std::min<std::size_t>(layout_.columns.size(), 64) && column_.series.empty(); ++i) {
      std::map<std::string_view, double> latest;
      bool rises = i != column_.index;
      for (std::size_t row = 0; rises && row < rows.size(); ++row) {
        const auto [known, is_new] = latest.emplace(rows[row]->cell(i), times[row]);
        rises = !known->first.empty() && (is_new || std::exchange(known->second, times[row]) < times[row]);
      }
      // Measured numbers also differ from row to row, but do not all come again.
      if (!rises || latest.size() * (layout_.columns[i].holds_values ? 3 : 2) > rows.size()) continue;
      if (layout_.columns[i].holds_values && static_cast<double>(latest.size()) > 1.5 * rows_per_stamp(times) + 1)
        continue;
      for (const auto& [value, time] : latest)
        if (column_.series.size() < most_offers)
          column_.series.push_back(
              {format("to read the series {}", csv::quoted(value)),
               format("{}, series = {}", column_.options, string_literal(format("{}={}", layout_.name_of(i), value)))});
    }
  }

  const Layout& layout_;
  Rows data_;
  const Settings& settings_;
  TimeColumn column_;
  bool counts_ticks_ = false;
};

} // namespace

double TimeColumn::following(double last, const Stamp& stamp, double interval) const {
  if (stamp.time > last) return stamp.time;
  if (stamp.repeat != 0 && (stamp.time < last || interval >= stamp.repeat)) return stamp.time + stamp.repeat;
  return period == 0 ? stamp.time : stamp.time + std::floor((last - stamp.time) / period + 0.5) * period;
}

TimeParser::TimeParser(const TimeColumn& column, const Settings& settings)
    : column_(column), clocks_(column.calendar.value_or(CalendarStyle{})),
      dates_({.dates = column.calendar ? column.calendar->dates : DateOrder::unknown}) {
  if (settings.zone != nullptr) zone_.emplace(settings.zone);
}

std::optional<Instant> TimeParser::parse_calendar(std::string_view cell, std::string_view date, Stamp& stamp) {
  latest_ = clocks_.parse(cell);
  if (!latest_) return std::nullopt;
  CalendarTime& time = *latest_;
  if (column_.date_index) {
    const std::optional<CalendarTime> day = dates_.parse(date);
    if (!day) return std::nullopt;
    time.wall.whole += day->wall.whole;
    time.has_date = true;
  }
  if (zone_ && time.has_date && !time.utc_offset) {
    const auto offset = zone_->at(time.wall.whole);
    if (!offset) return std::nullopt;
    time.utc_offset = offset->seconds;
    stamp.repeat = offset->repeat;
  }
  return Instant{time.wall.whole - time.utc_offset.value_or(0), time.wall.fraction};
}

void TimeParser::set_origin(TimeColumn& column, const Row& row) {
  const auto exactly = [](double number, std::int64_t scale) {
    return Fraction(std::llround(number * static_cast<double>(scale)), scale);
  };
  Stamp stamp;
  const std::string_view cell = row.cell(column.index);
  column.origin = (column.calendar ? parse_calendar(cell, row.cell(column.date_index.value_or(0)), stamp)
                                   : parse_number_time(cell, column.marks))
                      .value_or(Instant{});
  const Fraction count = Fraction(column.origin.whole) + exactly(column.origin.fraction, 1'000'000'000'000);
  const double seconds = count.to_double() * column.unit;
  if (column.calendar && latest_ && latest_->has_date) {
    column.start = latest_->utc_offset ? Time::zoned(count, *latest_->utc_offset) : Time::local(count);
  } else if (column.unit == seconds_in_a_day && is_spreadsheet_day(count.to_double())) {
    constexpr double days_to_1970 = 25569;
    column.start = Time::local(exactly(seconds - days_to_1970 * seconds_in_a_day, 1000));
  } else if (std::abs(seconds) < 1e15) {
    column.start = Time::plain(count * exactly(column.unit, Time::nanoseconds_per_second));
    if (!is_unix_time(seconds)) return;
    const auto offset = zone_ ? zone_->at(std::llround(seconds)) : std::nullopt;
    column.start = Time::zoned(column.start->seconds, offset ? offset->seconds : 0);
  }
}

std::optional<TimeColumn> find_time_column(const Layout& layout, Rows data, const Settings& settings) {
  if (settings.ignores_times) return std::nullopt;
  TimeFinder finder(layout, data, settings);
  if (settings.time_column) return finder.examine(layout.find_column("time", *settings.time_column), true);
  // An exported table has the date in `clock`, after a `time` that counts from 0.
  if (layout.columns.size() > 2 && layout.columns[1].label == "time" && layout.columns[2].label == "clock")
    if (auto column = finder.examine(2, false)) return column;
  // Times come early in a row, and a table may be very wide.
  const std::size_t columns = std::min<std::size_t>(layout.columns.size(), 64);
  for (std::size_t i = 0; i < columns; ++i)
    if (auto column = finder.examine(i, false)) return column;
  for (std::size_t i = 0; i < columns; ++i) finder.refuse_unread(i);
  return std::nullopt;
}

double usual_step(std::span<const double> times) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < times.size(); ++i)
    if (times[i] > times[i - 1]) steps.push_back(times[i] - times[i - 1]);
  if (steps.empty()) return 0;
  const auto median = steps.begin() + (std::ssize(steps) - 1) / 2;
  std::ranges::nth_element(steps, median);
  return *median;
}

double rows_per_stamp(std::span<const double> times) {
  double stamps = 1;
  for (std::size_t i = 1; i < times.size(); ++i) stamps += times[i] != times[i - 1] ? 1 : 0;
  return std::max(1.0, static_cast<double>(times.size()) / stamps);
}

} // namespace rql::csv
