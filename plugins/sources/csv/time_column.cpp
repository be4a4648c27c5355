// Finding the column that gives each row's time, and settling how it is written. time_parser.cpp then reads it.
#include <cmath>
#include <ctime>
#include <map>

#include <rql/names.hpp>

#include "table.hpp"

namespace rql::csv {
namespace {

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

/// The unit that a label such as "Time (ms)" or "ms since start" states. A time of day is not counted in days.
std::optional<double> unit_in(std::string_view label) {
  const std::vector<std::string> words = words_of(label);
  if (words.empty()) return std::nullopt;
  const TimeUnit* unit = words.size() > 1 && words[words.size() - 2] == "of" ? nullptr : find_time_unit(words.back());
  if (unit == nullptr) unit = find_time_unit(words.front());
  return unit != nullptr ? std::optional(unit->seconds) : std::nullopt;
}

/// What most of a column's first cells are.
enum class Content { other, numbers, dates, clocks, dates_with_clocks };

class TimeFinder {
public:
  TimeFinder(const Table& table, Rows data, const Settings& settings)
      : table_(table), settings_(settings), rows_(data.begin(), data.end()) {
    if (settings.time_column) stated_ = table.find_column("time", *settings.time_column);
    if (!settings.series || settings.is_live) return;
    rows_.clear();
    for_each_row(table, settings, [&](auto& row) {
      rows_.emplace_back(row);
      return rows_.size() < opening_rows;
    });
    if (rows_.empty())
      throw SourceError(format("no row has {} in the column {}", csv::quoted(settings.series->second),
                               csv::quoted(settings.series->first)));
  }

  std::optional<TimeColumn> find() {
    if (settings_.ignores_times) return std::nullopt;
    // Times come early in a row, and a table may be very wide.
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
      contents_.push_back(i < 64 || i == stated_ ? content_of(i) : Content::other);
      if (stated_ ? i == stated_ : i < 64) order.push_back(i);
    }
    // An exported table has the date in `clock`, after a `time` that counts from 0.
    if (order.size() > 2 && label(1) == "time" && label(2) == "clock") std::swap(order[1], order[2]);
    std::ranges::stable_partition(order, [&](std::size_t i) { return contents_[i] != Content::other; });
    const std::vector<TimePart> joint = joint_parts();
    for (const std::size_t i : order) {
      const bool is_joint = std::ranges::count(joint, i, &TimePart::column) != 0;
      if (!is_joint && !is_named(i) && contents_[i] <= Content::numbers) continue;
      // The option names a date and a time of day by the latter, and any other parts by the first.
      const std::size_t named =
          is_joint ? joint[contents_[joint.back().column] == Content::clocks ? joint.size() - 1 : 0].column : i;
      column_ = {.parts = is_joint ? joint : std::vector<TimePart>{{i}},
                 .mark = table_.columns[i].mark,
                 .options = "time = " + string_literal(table_.name_of(stated_.value_or(named)))};
      if (examine(is_joint || contents_[i] != Content::numbers, is_joint || is_named(i))) return column_;
    }
    return std::nullopt;
  }

private:
  const std::string& label(std::size_t i) const { return table_.columns[i].label; }
  bool is_named(std::size_t i) const { return i == stated_ || names_time(label(i)); }

  Content content_of(std::size_t i) const {
    std::map<Content, std::size_t> votes{{Content::other, 0}};
    // A counter passes through digits that look like a date, so the samples are spread over the rows.
    const bool may_be_digits = is_named(i) && !settings_.time_unit && !unit_in(label(i));
    for (std::size_t row = 0; row < rows_.size(); row += rows_.size() / 10 + 1) {
      const std::string_view cell = rows_[row].cell(i);
      if (std::ranges::none_of(cell, is_digit)) continue;
      auto time = !is_number(cell) || may_be_digits ? parse_calendar(cell, settings_.calendar) : std::nullopt;
      if (!time && !is_number(cell)) time = any_calendar_time(cell);
      ++votes[!time             ? is_number(cell) ? Content::numbers : Content::other
              : !time->has_date ? Content::clocks
              : time->has_clock ? Content::dates_with_clocks
                                : Content::dates];
    }
    if (votes[Content::numbers] > 1) return Content::numbers;
    return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
  }

  /// The columns that give a time only together: a date or its parts, and then a time of day or its parts.
  std::vector<TimePart> joint_parts() const {
    std::vector<TimePart> parts;
    const auto add_if = [&](std::string_view suffix, auto is_such) {
      for (std::size_t i = 0; i < std::min<std::size_t>(contents_.size(), 64); ++i)
        if (std::ranges::count(parts, i, &TimePart::column) == 0 && is_such(i)) {
          parts.push_back({i, suffix});
          return true;
        }
      return false;
    };
    const auto called = [&](std::string_view names) {
      return [this, names](std::size_t i) {
        std::string name;
        for (const std::string& word : words_of(label(i))) name += is_among(word, " utc gmt local ") ? "" : word;
        return is_among(name, names);
      };
    };
    const bool has_date = add_if(" ", [&](std::size_t i) { return contents_[i] == Content::dates; });
    const bool has_year = !has_date && add_if("-", called(" year yr yyyy yy jahr rok anno ano "));
    const bool has_month = !has_date && add_if("-", called(has_year ? " month mon mo mm monat mois mes " : " month "));
    bool has_day = has_date || add_if(" ", called(" day dy dd tag jour dia dayofmonth "));
    if (has_year && !has_month) {
      parts[0].suffix = " day ";
      has_day = has_day || add_if(" ", called(" doy dayofyear jday julianday yday "));
    }
    const bool has_clock = add_if("", [&](std::size_t i) {
      return contents_[i] == Content::clocks && (is_named(i) || label(i).empty() || called(" hour hr ")(i));
    });
    if (!has_clock && add_if(":00", called(" hour hr hh stunde hora heure "))) {
      // Beside a "max", a "min" is no minute.
      const bool has_max =
          std::ranges::any_of(table_.columns, [](auto& each) { return lower_case(each.label) == "max"; });
      if (add_if("", called(has_max ? " minute mn mi mm " : " minute min mn mi mm "))) {
        parts.end()[-2].suffix = ":";
        if (add_if("", called(" second sec ss sekunde "))) parts.end()[-2].suffix = ":";
      }
    }
    const bool has_whole = std::ranges::count(contents_, Content::dates_with_clocks) != 0;
    if (parts.size() < 2 || ((has_year || has_month) && !has_day) || (has_whole && !stated_)) parts.clear();
    return parts;
  }

  /// Settles all about the column. Fails if it is not the rows' own time after all.
  bool examine(bool is_calendar, bool has_name) {
    std::vector<Reading> open;
    if (is_calendar) open = settle_style();
    std::vector<double> times = times_of(rows_);
    // Times that cannot be read could hide gaps, so a column that is labelled as such is not passed over.
    const auto has_digit = [&](const Row& row) { return std::ranges::any_of(text_of(row), is_digit); };
    if (times.empty() && has_name && 2 * std::ranges::count_if(rows_, has_digit) > std::ssize(rows_))
      return ask("which is no time in a usual format", {with_format()});
    std::size_t rises = 0, falls = 0;
    for (std::size_t i = 1; i < times.size(); ++i)
      if (times[i] != times[i - 1]) ++(times[i] > times[i - 1] ? rises : falls);
    column_.is_newest_first = falls > 3 * rises;
    const bool is_in_order = (has_name && is_calendar) || column_.is_newest_first || rises >= 2 * falls;
    if (!stated_ && (rises + falls == 0 ? times.size() != 1 : !is_in_order)) return false;
    if (!open.empty()) return ask("and no row shows which part comes first", open);
    if (column_.is_newest_first) {
      rows_.clear();
      for_each_row(table_, settings_, [&](const SplitRow& row) {
        if (rows_.size() == 2 * opening_rows) rows_.erase(rows_.begin(), rows_.begin() + opening_rows);
        rows_.emplace_back(row);
        return true;
      });
      std::ranges::reverse(rows_);
    }
    if (!is_calendar) settle_unit(times_of(rows_));
    if (column_.unit == 0) return false;
    std::vector<const Row*> timed;
    times = times_of(rows_, &timed);
    find_series(times, timed);
    // A wild time in the first row must not make all the others wild.
    if (settings_.bad_rows == BadRows::skip && times.size() > 2 && times[2] >= times[1] &&
        (times[2] < 0 || (times[1] > settings_.longest_leap() && times[2] > times[1])))
      times = times_of(Rows(rows_).subspan(timed[1] - rows_.data()));
    column_.opening = std::move(times);
    // Ticks give no start. Those of a pipe, taken for seconds, still tell whether two sources begin together.
    if (column_.counts_ticks && (!settings_.is_live || settings_.is_port)) column_.start.reset();
    return true;
  }

  std::string text_of(const Row& row) const {
    return std::string(TimeParser(column_, settings_).text_of([&](std::size_t i) { return row.cell(i); }));
  }

  /// The times of those rows that have one. The origin becomes that of the first.
  std::vector<double> times_of(Rows rows, std::vector<const Row*>* timed = nullptr) {
    TimeParser parser(column_, settings_);
    std::vector<double> times;
    for (const Row& row : rows) {
      const std::string_view text = parser.text_of([&](std::size_t i) { return row.cell(i); });
      Stamp stamp;
      if (times.empty() ? !parser.set_origin(column_, text) : !parser.parse(text, stamp)) continue;
      times.push_back(times.empty() ? 0 : column_.following(times.back(), stamp, settings_.interval.to_double()));
      if (timed != nullptr) timed->push_back(&row);
    }
    return times;
  }

  /// Stops for the user to choose. A live source goes by position instead, unless its times place or date its rows.
  /// Times that cannot be read may be dates, for which only on a port can the computer's clock stand in.
  bool ask(std::string_view problem, std::vector<Reading> readings) const {
    const bool may_need_dates = column_.start ? column_.start->is_dated() : !settings_.is_port;
    if (settings_.is_live && !stated_ && !may_need_dates) return false;
    for (Reading& reading : readings) reading.options.insert(0, column_.options + ", ");
    if (!stated_) readings.push_back(by_position());
    const auto column = static_cast<std::int64_t>(column_.parts[0].column) + 1;
    stop(format("column {} holds {}, {}", column, csv::quoted(text_of(rows_[0])), problem), readings,
         {rows_[0].line, column});
  }

  /// Each row that some style can read rules out those that cannot. Gives the styles that remain, if they differ.
  std::vector<Reading> settle_style() {
    using Style = std::pair<CalendarStyle, Reading>;
    const auto& [stated, order] = settings_.calendar;
    const bool is_clock = contents_[column_.parts[0].column] == Content::clocks;
    column_.calendar = {stated, column_.parts[0].suffix == "-" ? DateOrder::year_first : order};
    if (!stated.empty() || column_.calendar->dates != DateOrder::unknown) return {};
    std::vector<Style> styles{{{}, {"if it is hours and minutes", "time_format = '%H:%M'"}}};
    if (is_clock) styles.push_back({{"%M:%S"}, {"if it is minutes and seconds", "time_format = '%M:%S'"}});
    for (const std::string_view name : std::span(date_orders).first(is_clock ? 0 : 3))
      styles.push_back({{"", static_cast<DateOrder>(styles.size())},
                        {format("if the {} does", name.substr(0, name.find('_'))), format("dates = '{}'", name)}});
    const auto keep = [&](auto is_right) {
      if (std::ranges::any_of(styles, is_right)) std::erase_if(styles, std::not_fn(is_right));
    };
    // Later rows of a live source may show a difference that the first does not.
    bool differ = settings_.is_live && !is_clock;
    std::string last;
    const auto rule_out = [&](std::string_view text) {
      // Rows of one hour say the same of the date.
      if (const std::string_view head = text.substr(0, text.find(':'));
          std::exchange(last, head) == head && (differ || !is_clock))
        return true;
      keep([&](const Style& each) { return parse_calendar(text, each.first).has_value(); });
      if (const auto first = parse_calendar(text, styles[0].first))
        for (const Style& each : styles) differ |= parse_calendar(text, each.first)->wall.whole != first->wall.whole;
      return styles.size() > 1;
    };
    for (std::size_t row = 0; row < rows_.size(); row += rows_.size() / 10 + 1) rule_out(text_of(rows_[row]));
    if (!is_clock) keep([](const Style& each) { return each.first.dates == DateOrder::unknown; });
    if (const auto is_minutes = is_clock && differ ? has_minutes_first() : std::nullopt)
      keep([&](const Style& each) { return each.first.format.empty() != *is_minutes; });
    // A sensor sends today's date, give or take its zone.
    if (settings_.is_live && !is_clock && !rows_.empty())
      keep([&](const Style& each) {
        const auto time = parse_calendar(text_of(rows_[0]), each.first);
        return time && std::abs(time->wall.whole - std::time(nullptr)) < 2 * seconds_in_a_day;
      });
    // The whole file may be needed to find a day past the twelfth.
    if (!is_clock && styles.size() > 1)
      for_each_row(table_, settings_, [&](const SplitRow& row) { return rule_out(text_of(Row(row))); });
    column_.calendar = styles[0].first;
    std::vector<Reading> open;
    for (const Style& each : styles)
      if (differ && styles.size() > 1) open.push_back(each.second);
    return open;
  }

  /// A stopwatch starts at 0, so 00:10 may be minutes and seconds where 09:10 is not. The declared interval may tell.
  std::optional<bool> has_minutes_first() {
    const Column& column = table_.columns[column_.parts[0].column];
    const std::string heading = lower_case(column.label + column.unit);
    if (heading.find("m:s") < heading.size() || heading.find("h:m") < heading.size())
      return heading.find("h:m") == std::string::npos;
    const std::vector<double> times = times_of(rows_);
    const auto is_past_a_day = [&](const Row& row) { return std::atoi(text_of(row).c_str()) > 24; };
    if (column_.origin.whole >= 3600 && std::ranges::none_of(rows_, is_past_a_day)) return false;
    const double steps = settings_.interval == 0 ? 0 : usual_step(times) / settings_.interval.to_double();
    return (steps > 0 && steps <= 3) || (steps >= 30 && steps <= 180) ? std::optional(steps > 3) : std::nullopt;
  }

  /// Unless the times place the rows, the declared interval may show their unit.
  void settle_unit(const std::vector<double>& times) {
    const Column& column = table_.columns[column_.parts[0].column];
    const double step = usual_step(times), first = column_.origin - Instant{};
    const double interval = stated_ ? 0 : settings_.interval.to_double();
    std::optional<double> unit = settings_.time_unit;
    for (const std::string& heading : {column.unit, column.label}) unit = unit ? unit : unit_in(heading);
    if (!unit) unit = unit_that_makes(step, interval, 1.25);
    for (const TimeUnit& each : time_units)
      if (!unit && each.seconds <= 1 && is_unix_time(first * each.seconds)) unit = each.seconds;
    if (!unit && settings_.interval == 0 && is_spreadsheet_day(first) && step > 0 && step <= 31)
      ask("which may be seconds, or a spreadsheet's count of days", {{"if it is days", "time_unit = 'd'"},
                                                                     {"if it is seconds", "time_unit = 's'"},
                                                                     {"if it is milliseconds", "time_unit = 'ms'"}});
    column_.counts_ticks = !unit && interval != 0 && step == std::round(step);
    column_.unit = unit.value_or(1);
    if (column_.counts_ticks && !settings_.is_live)
      column_.unit = step == 0 || times.size() < 3 ? 0 : interval * std::round(rows_per_stamp(times)) / step;
    column_.is_unit_assumed = !unit;
    for (const TimeUnit& each : time_units)
      if (each.seconds == unit && unit != 1) column_.options += format(", time_unit = '{}'", each.name);
  }

  /// Looks for a column with a few values, for each of which time rises, where it does not for the whole.
  void find_series(const std::vector<double>& times, const std::vector<const Row*>& rows) {
    if (std::ranges::adjacent_find(times, std::greater_equal{}) == times.end()) return;
    for (std::size_t i = 0; i < std::min<std::size_t>(table_.columns.size(), 64) && column_.series.empty(); ++i) {
      std::map<std::string_view, double> latest;
      bool rises = !column_.has_part(i);
      for (std::size_t row = 0; rises && row < rows.size(); ++row) {
        const auto [known, is_new] = latest.emplace(rows[row]->cell(i), times[row]);
        rises = !known->first.empty() && (is_new || std::exchange(known->second, times[row]) < times[row]);
      }
      // Measured numbers also differ from row to row, but do not all come again.
      const bool is_measured = contents_[i] != Content::other;
      if (!rises || latest.size() * (is_measured ? 3 : 2) > rows.size()) continue;
      if (is_measured && static_cast<double>(latest.size()) > 1.5 * rows_per_stamp(times) + 1) continue;
      for (const auto& [value, time] : latest)
        if (column_.series.size() < 4)
          column_.series.push_back(
              {format("to read the series {}", csv::quoted(value)),
               format("{}, series = {}", column_.options, string_literal(format("{}={}", table_.name_of(i), value)))});
    }
  }

  const Table& table_;
  const Settings& settings_;
  std::vector<Row> rows_;
  std::optional<std::size_t> stated_;
  std::vector<Content> contents_;
  TimeColumn column_;
};

} // namespace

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

std::optional<TimeColumn> find_time_column(const Table& table, Rows data, const Settings& settings) {
  return TimeFinder(table, data, settings).find();
}

} // namespace rql::csv
