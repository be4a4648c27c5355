// What `rql declare` prints. A column is INTEGER if that holds every cell, else DOUBLE, else a STRING as wide as the
// widest. The file is then read once more under that declaration, so this stops wherever a run would.
#include <rql/names.hpp>

#include "records.hpp"

namespace rql::csv {
namespace {

struct ColumnTally {
  /// A word that `may_be_heading` must come again before it is taken for a missing value.
  void count(const Cell& cell, DecimalMark mark, const Settings& settings, bool may_be_heading) {
    const std::string_view text = cell.trimmed();
    if (cell.is_quoted || !is_null_text(text))
      longest = std::max(longest, cell.is_quoted ? std::ssize(cell.as_written()) : std::ssize(text));
    if (is_null(text) || settings.is_missing(text, mark)) return;
    double value = 0;
    const bool fits = parser_of(number_type)(text, mark, &value) == Verdict::good;
    const Verdict verdict = fits ? Verdict::good : parser_of(Type::float64)(text, mark, &value);
    // A number with its thousands set off counts as one, so that the trial stops at it and asks for the mark.
    const bool is_word = verdict == Verdict::not_a_number && (lead < 0 || decimal_mark_if_grouped(text, mark) == 0);
    lead += is_word ? -1 : 1;
    // Whoever wrote 1.0 means a real number. True and false are DOUBLE too, as they are from Parquet.
    if (!is_word && (!fits || text.find_first_of(".,eE") != std::string_view::npos)) number_type = Type::float64;
    has_truth_values |= verdict == Verdict::good && is_truth_value(text);
    const auto is_plain = [](char c) { return !is_digit(c) && c >= ' ' && c != ',' && c != '"'; };
    if (is_word ? !is_placeholder(text) && !std::ranges::all_of(text, is_plain)
                : verdict == Verdict::rounded && !settings.may_round) {
      if (misfit.empty()) misfit = text;
    } else if (is_word && !may_be_heading && words.size() < 100) {
      words.emplace(text);
    }
  }

  /// A column of numbers may have a few different words for a value that it lacks. Beside true and false, a word is a
  /// third answer.
  bool is_text() const { return !misfit.empty() || lead < 0 || words.size() > (has_truth_values ? 0U : 4U); }

  Type number_type = Type::integer;
  bool has_truth_values = false;
  std::int64_t longest = 1;
  /// How many more numbers there are than words, and the first few different words.
  std::int64_t lead = 0;
  std::set<std::string> words;
  /// The first cell that has digits but is no number, which only a STRING can hold.
  std::string misfit;
};

/// The interval that a title such as "Sample rate: 200 Hz" states, or 0.
Fraction interval_in_title(const std::vector<std::string>& cells) {
  std::string text;
  for (const std::string& cell : cells) text += lower_case(cell) + ' ';
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  const std::vector<std::string_view> numbers = split_at_any(text, " abcdefghijklmnopqrstuvwxyz_:=()[]");
  if (!has("sampl") || !(has("rate") || has("freq")) || !has("hz") || has("mhz") || numbers.size() != 1) return 0;
  const auto number = parse_number_time(numbers[0], {'.'});
  const double rate = number ? (*number - Instant{}) * (has("khz") ? 1000 : 1) : 0;
  return rate >= 1e-3 && rate <= 1e6 ? Fraction(1000, std::llround(1000 * rate)) : 0;
}

class Surveyor {
public:
  Surveyor(const SourceFile& file, const Table& table, const Settings& settings)
      : file_(file), table_(table), trial_(settings), columns_(table.columns.size()) {
    std::optional<TimeParser> parser;
    if (table.time) parser.emplace(*table.time, settings);
    bool is_first = true;
    for_each_row(table, settings, [&](const SplitRow& row) {
      const auto cell_in = [&](std::size_t i) { return row.cells[i].trimmed(); };
      const bool has_number = std::ranges::any_of(row.cells, looks_numeric, &Cell::trimmed);
      const bool may_be_heading = std::exchange(is_first, false) || (columns_.size() > 1 && !has_number);
      for (std::size_t i = 0; i < columns_.size(); ++i)
        columns_[i].count(row.cells[i], table.columns[i].mark, settings, may_be_heading);
      if (Stamp stamp; parser && parser->parse(parser->text_of(cell_in), stamp)) stamps_.push_back(stamp);
      return true;
    });
  }

  SourceHeader header() {
    for (std::size_t i = 0; i < columns_.size(); ++i) header_.slots.push_back({table_.columns[i].label, shape_of(i)});
    if (table_.time && !trial_.slots.empty() && columns_.size() == trial_.slots.size() + 1)
      stop("the file has a column of times besides those that are declared\n'rql declare' prints a whole statement",
           {{"to place each row by it", table_.time->options}});
    if (!trial_.slots.empty()) return header_;
    std::string list;
    for (const std::string& word : trial_.missing) list += (list.empty() ? "" : ", ") + word;
    if (has_found_missing_) header_.with = "missing = " + string_literal(list);
    for (const std::vector<std::string>& row : table_.heading)
      if (header_.interval == 0) header_.interval = interval_in_title(row);
    if (table_.time) add_times(*table_.time);
    try_out();
    return header_;
  }

private:
  Shape shape_of(std::size_t index) {
    const ColumnTally& column = columns_[index];
    const bool is_time = table_.time && table_.time->has_part(index);
    // A word that is a value in another column cannot be called missing.
    const bool clashes = !column.words.empty() && std::ranges::any_of(columns_, [&](const ColumnTally& other) {
      return other.is_text() && std::ranges::find_first_of(other.words, column.words) != other.words.end();
    });
    if (!column.is_text() && !clashes) {
      for (const std::string& word : column.words) has_found_missing_ |= !is_time && trial_.missing.insert(word).second;
      return {trial_.duplicates == Duplicates::mean ? Type::float64 : column.number_type};
    }
    if (column.lead > 0 && !is_time && trial_.slots.empty())
      file_.note(format("column {} is a STRING, though most of it is numbers, since it holds {}", index + 1,
                        csv::quoted(column.misfit.empty() ? *column.words.begin() : column.misfit)));
    return {Type::string, column.longest};
  }

  void add_times(const TimeColumn& column) {
    if (column.is_newest_first) std::ranges::reverse(stamps_);
    const double step = usual_step(column.opening);
    std::vector<double> times;
    for (const Stamp& stamp : stamps_)
      times.push_back(times.empty() ? stamp.time : column.following(times.back(), stamp, step));
    const std::size_t number = column.parts[0].column + 1;
    // Several series would pass for one at a higher rate. So would events for a clock, if they came evenly enough.
    const bool is_single = column.series.empty() && trial_.duplicates == Duplicates::stop;
    const bool are_events = lower_case(table_.columns[number - 1].label).starts_with("onset");
    std::optional<Fraction> interval = are_events ? std::nullopt : steady_interval(times, is_single);
    const bool is_steady = interval.has_value();
    if (!is_steady) interval = common_interval(times, column.start);
    if (interval && !is_steady && !are_events)
      file_.note(
          format("the times in column {} keep no steady rate, so the interval is one that moves no row", number));
    if (!interval && times.size() > 1) stop(format("the times in column {} give no interval", number), {by_position()});
    header_.interval = interval.value_or(header_.interval);
    header_.with += (header_.with.empty() ? "" : ", ") + column.options;
    trial_.time_column = table_.name_of(number - 1);
    if (!column.calendar) trial_.time_unit = column.unit;
    if (column.is_unit_assumed)
      file_.note(offer(format("the times in column {} were taken for seconds", number),
                       {{"if they are milliseconds", column.options + ", time_unit = 'ms'"}}));
  }

  void try_out() {
    std::vector<SourceSlot> slots;
    for (std::string& name : field_names(table_.labels()))
      slots.push_back({std::move(name), header_.slots[slots.size()].shape});
    trial_.declare(std::move(slots));
    trial_.interval = header_.interval != 0 ? header_.interval : 1;
    const std::unique_ptr<ChunkSource> chunks = open_chunks(file_, trial_);
    if (!chunks->table.feeds_slots || chunks->table.lines_before_data != table_.lines_before_data)
      stop("it is not clear where the table starts",
           {{"if its first row has names", "header = true"}, {"if not", "header = false"}});
    const std::unique_ptr<Records> records = place_rows(*chunks, file_, trial_);
    const std::size_t capacity = (1 << 20) / trial_.record_bytes() + 1;
    std::vector<char> bytes(capacity * trial_.record_bytes());
    std::vector<std::uint8_t> valid(capacity * trial_.slots.size());
    while (records->read(bytes.data(), valid.data(), capacity) != 0) continue;
    header_.start = records->start;
  }

  const SourceFile& file_;
  const Table& table_;
  /// The user's settings, and those of the declaration as it grows.
  Settings trial_;
  std::vector<ColumnTally> columns_;
  std::vector<Stamp> stamps_;
  bool has_found_missing_ = false;
  SourceHeader header_;
};

} // namespace

SourceHeader survey(const SourceFile& file, const Table& table, const Settings& settings) {
  return Surveyor(file, table, settings).header();
}

} // namespace rql::csv
