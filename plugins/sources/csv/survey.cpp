#include "survey.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <rql/names.hpp>

#include "placement.hpp"

namespace rql::csv {
namespace {

/// A column of numbers may have this many different words for a value that it lacks.
constexpr std::size_t most_words_for_missing = 4;

struct ColumnTally {
  Type number_type = Type::integer;
  std::int64_t longest = 1;
  std::int64_t numbers = 0;
  std::int64_t words = 0;
  /// The first few different words.
  std::set<std::string, std::less<>> spellings;
  /// The first cell that has digits but is no number, which only a STRING can hold.
  std::string misfit;

  /// A word that `may_be_heading` must come again before it is taken for a missing value.
  void count(const Cell& cell, DecimalMarks marks, const Settings& settings, bool may_be_heading) {
    const std::string_view text = cell.trimmed();
    if (cell.is_quoted || !is_null_text(text))
      longest = std::max(longest, cell.is_quoted ? std::ssize(cell.as_written()) : std::ssize(text));
    if (is_null(text) || settings.is_missing(text, marks)) return;
    double value = 0;
    const bool fits = parser_of(number_type)(text, marks, &value) == Verdict::good;
    const Verdict verdict = fits ? Verdict::good : parser_of(Type::float64)(text, marks, &value);
    // A number with its thousands set off counts as one, so that the trial stops at it and asks for the mark.
    if (verdict != Verdict::not_a_number || (numbers >= words && decimal_mark_if_grouped(text, marks) != 0)) {
      ++numbers;
      // Whoever wrote 1.0 means a real number.
      if (!fits || text.find_first_of(".,eE") != std::string_view::npos) number_type = Type::float64;
      if (verdict == Verdict::rounded && !settings.may_round && misfit.empty()) misfit = text;
      return;
    }
    ++words;
    const auto is_plain = [](char c) { return !is_digit(c) && c >= ' ' && c != ',' && c != '"'; };
    if (!is_placeholder(text) && !std::ranges::all_of(text, is_plain)) {
      if (misfit.empty()) misfit = text;
    } else if (!may_be_heading && spellings.size() < 100 && !spellings.contains(text)) {
      spellings.emplace(text);
    }
  }

  bool is_text() const { return !misfit.empty() || words > numbers || spellings.size() > most_words_for_missing; }
};

class Surveyor {
public:
  Surveyor(const SourceFile& file, const Layout& layout, const Settings& settings)
      : file_(file), layout_(layout), trial_(settings), columns_(layout.columns.size()) {
    std::optional<TimeParser> parser;
    if (layout.time) parser.emplace(*layout.time, settings);
    std::vector<Stamp> stamps;
    bool is_first = true;
    for_each_row(layout, settings, [&](const SplitRow& row) {
      const auto has_value = [](const Cell& cell) { return looks_numeric(cell.trimmed()); };
      const bool may_be_heading =
          std::exchange(is_first, false) || (columns_.size() > 1 && std::ranges::none_of(row.cells, has_value));
      for (std::size_t i = 0; i < columns_.size(); ++i)
        columns_[i].count(row.cells[i], layout.columns[i].marks, settings, may_be_heading);
      if (Stamp stamp; parser && parser->parse(row.cells[layout.time->index].trimmed(),
                                               row.cells[layout.time->date_index.value_or(0)].trimmed(), stamp))
        stamps.push_back(stamp);
      return true;
    });
    if (layout.time && layout.time->is_newest_first) std::ranges::reverse(stamps);
    const double step = layout.time ? usual_step(layout.time->opening) : 0;
    for (const Stamp& stamp : stamps)
      times_.push_back(times_.empty() ? stamp.time : layout.time->following(times_.back(), stamp, step));
  }

  SourceHeader header() {
    for (std::size_t i = 0; i < columns_.size(); ++i) header_.slots.push_back({layout_.columns[i].label, shape_of(i)});
    if (const std::size_t declared = trial_.slots.size(); declared != 0) {
      if (layout_.time && columns_.size() == declared + 1)
        stop(format("the declaration has {} slot{}, but the file has a column of times besides\n"
                    "'rql declare' prints a whole statement",
                    declared, declared == 1 ? "" : "s"),
             {{"to place each row by it", layout_.time->options}});
      return header_;
    }
    if (const char separator = layout_.dialect.separator; !trial_.separator && (separator == '|' || separator == ' ')) {
      add_option(format("separator = '{}'", separator));
      trial_.separator = separator;
    }
    add_missing();
    for (const std::vector<std::string>& row : layout_.heading)
      if (header_.interval == 0) header_.interval = interval_in_title(row);
    if (layout_.time) add_times();
    try_out();
    return header_;
  }

private:
  void add_option(const std::string& option) { header_.with += (header_.with.empty() ? "" : ", ") + option; }

  Shape shape_of(std::size_t index) {
    const ColumnTally& column = columns_[index];
    const bool is_time = layout_.time && (index == layout_.time->index || index == layout_.time->date_index);
    // A word that is a value in another column cannot be called missing.
    const bool clashes = std::ranges::any_of(columns_, [&](const ColumnTally& other) {
      return !column.spellings.empty() && other.is_text() &&
             std::ranges::find_first_of(other.spellings, column.spellings) != other.spellings.end();
    });
    if (!column.is_text() && !clashes) {
      if (!is_time) missing_.insert(column.spellings.begin(), column.spellings.end());
      return {trial_.duplicates == Duplicates::mean ? Type::float64 : column.number_type};
    }
    if (column.numbers > column.words && !is_time && trial_.slots.empty())
      file_.note(format("column {} is a STRING, though most of it is numbers, since it holds {}", index + 1,
                        csv::quoted(column.misfit.empty() ? *column.spellings.begin() : column.misfit)));
    return {Type::string, column.longest};
  }

  void add_missing() {
    if (missing_.empty()) return;
    trial_.missing.insert(trial_.missing.end(), missing_.begin(), missing_.end());
    std::string list;
    for (const std::string& word : trial_.missing) list += (list.empty() ? "" : ", ") + word;
    add_option("missing = " + string_literal(list));
  }

  void add_times() {
    const TimeColumn& column = *layout_.time;
    // Several series would pass for one at a higher rate. So would events for a clock, if they came evenly enough.
    const bool is_single = column.series.empty() && trial_.duplicates == Duplicates::stop;
    const bool are_events = lower_case(layout_.columns[column.index].label).starts_with("onset");
    std::optional<Fraction> interval = are_events ? std::nullopt : steady_interval(times_, is_single);
    const bool is_steady = interval.has_value();
    if (!is_steady) interval = common_interval(times_, column.start);
    if (interval && !is_steady && !are_events)
      file_.note(format("the times in column {} keep no steady rate, so the interval is one that moves no row",
                        column.index + 1));
    if (!interval && times_.size() > 1)
      stop(format("the times in column {} give no interval", column.index + 1), {by_position()});
    if (interval) header_.interval = *interval;
    add_option(column.options);
    trial_.time_column = std::to_string(column.index + 1);
    if (!column.calendar) trial_.time_unit = column.unit;
    if (column.is_unit_assumed)
      file_.note(offer(format("the times in column {} were taken for seconds", column.index + 1),
                       {{"if they are milliseconds", column.options + ", time_unit = 'ms'"}}));
  }

  void try_out() {
    std::vector<std::string> labels;
    for (const SourceSlot& slot : header_.slots) labels.push_back(slot.name);
    std::vector<SourceSlot> slots;
    for (std::string& name : field_names(labels)) slots.push_back({std::move(name), header_.slots[slots.size()].shape});
    trial_.declare(std::move(slots));
    trial_.interval = header_.interval != 0 ? header_.interval : 1;
    Placement records(file_, trial_);
    if (!records.layout().feeds_slots || records.layout().lines_before_data != layout_.lines_before_data)
      stop("it is not clear where the table starts",
           {{"if its first row has names", "header = true"}, {"if not", "header = false"}});
    const std::size_t capacity = (1 << 20) / trial_.record_bytes() + 1;
    std::vector<char> bytes(capacity * trial_.record_bytes());
    std::vector<std::uint8_t> valid(capacity * trial_.slots.size());
    while (records.read(bytes.data(), valid.data(), capacity) != 0) continue;
    header_.start = records.start();
  }

  const SourceFile& file_;
  const Layout& layout_;
  /// The user's settings, and those of the declaration as it grows.
  Settings trial_;
  std::vector<ColumnTally> columns_;
  std::vector<double> times_;
  std::set<std::string> missing_;
  SourceHeader header_;
};

} // namespace

SourceHeader survey(const SourceFile& file, const Layout& layout, const Settings& settings) {
  return Surveyor(file, layout, settings).header();
}

} // namespace rql::csv
