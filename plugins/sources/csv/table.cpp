// The one rule for finding the table.
//
// Of the file's first rows, those that start with a number are its *body*; failing two such, those that hold one. The
// body gives the table its shape: how many cells a row has, and which columns hold values, which are numbers and times.
// A row *fits* if it has a value in those columns and no word. The header is the row that spells the most declared
// names, or else the best row of words above the first row that fits.
//
// Titles above the header and units below it are passed over. Every other row is data, even if it does not fit: there
// it stops the run and is offered as a header, whereas in the heading it would vanish and move all the others.
#include "table.hpp"

#include <map>
#include <set>

#include <rql/names.hpp>

namespace rql::csv {
namespace {

constexpr std::size_t most_cells = std::size_t{2} << 20;

/// Stands for the separator of a file with one column: a control character that text does not hold.
constexpr char no_separator = '\x1F';

/// In lower case and in the singular. The last few are what data loggers and oscilloscopes put in the same rows.
constexpr std::string_view unit_words =
    " % db dbm dbfs rh rpm bpm ppm ppb psi hpa mmhg mph kph kmh ft in lb lbf lx lux h hr d min sec msec usec deg degc "
    "degf dps degree celsius kelvin percent volt millivolt amp ampere watt joule newton pascal hertz gauss tesla meter "
    "metre gram liter litre second millisecond microsecond minute hour count lsb adc raw au strain utc iso hh mm ss "
    "yyyy yr mo dy mn dd v unit sample sequence ts rn avg smp max tot ";
constexpr std::string_view unit_symbols = " s m g l L A V W J N K C F T G H S B Pa Hz Wh Ah VA bar rad mol Ohm ohm ";

bool is_one_unit(std::string_view word) {
  // The degree sign, micro and ohm, in any encoding.
  if (std::ranges::any_of(word, [](char c) { return (c & 0x80) != 0; })) return word.size() <= 5;
  const bool has_prefix = std::string_view("pnumcdkMG").find(word[0]) != std::string_view::npos;
  const std::string lower = lower_case(word);
  return is_among(word, unit_symbols) || (has_prefix && is_among(word.substr(1), unit_symbols)) ||
         is_among(lower, unit_words) || (word.back() == 's' && is_among(lower.substr(0, word.size() - 1), unit_words));
}

/// Whether a cell is short and in brackets, or is made of known units, as "mV", "deg C" and "m/s^2" are.
bool is_unit(std::string_view cell) {
  if (cell.starts_with("1/")) cell.remove_prefix(2);
  if (looks_numeric(cell)) return false;
  if (cell.size() <= 8 && (cell.starts_with('[') || cell.starts_with('('))) return true;
  const std::vector<std::string_view> words = split_at_any(cell, " /*^.:-_()[]0123456789");
  return !words.empty() && std::ranges::all_of(words, is_one_unit);
}

/// Whether a cell is a number or a time, however damaged. A heading such as "100 Hz" is neither.
bool is_value(std::string_view cell) {
  const auto are_letters = [](char a, char b) { return is_letter(a) && is_letter(b); };
  if (looks_numeric(cell) && std::ranges::adjacent_find(cell, are_letters) == cell.end()) return true;
  return is_number(cell) || any_calendar_time(cell);
}

bool is_word(std::string_view cell) { return !is_value(cell) && !is_placeholder(cell); }

/// Whether the cells from `first` on are 0, 1, 2 and so on, as pandas calls columns that have no names.
bool counts_from_zero(const Row& row, std::size_t first) {
  for (std::size_t i = first; i < row.cells.size(); ++i)
    if (row.cells[i] != std::to_string(i - first)) return false;
  return row.cells.size() > 1;
}

/// The first rows, split by one separator. Those without any text are kept, and empty lines are not.
struct Sample {
  Sample(std::string_view text, std::int64_t skipped_lines, Dialect how) : dialect(how), lines_before(skipped_lines) {
    SplitRow split;
    std::size_t total = 0;

    for (std::int64_t line = skipped_lines + 1; !text.empty() && rows.size() < opening_rows; line += split.lines) {
      text.remove_prefix(split_row(text, dialect, split));
      total += split.cells.size();
      if (total > most_cells && rows.empty())
        throw SourceError(format("this row has more than {} cells", most_cells), {line, 1});
      if (total > most_cells) break;
      if (!split.cells.empty()) rows.emplace_back(split, line);
    }
    const auto gather = [&](auto is_in_body) {
      body.clear();
      for (const Row& row : rows)
        if (row.width() != 0 && is_in_body(row)) body.push_back(&row);
      return body.size();
    };
    if (gather([](const Row& row) { return !row.is_comment && looks_numeric(row.cells[0]); }) < 2 &&
        gather([](const Row& row) { return !row.is_comment && row.count(looks_numeric) != 0; }) == 0)
      gather([](const Row& /*any*/) { return true; });
    // Of equally common counts the larger wins, as the smaller is that of a title or a short row.
    std::map<std::size_t, std::size_t> votes;
    for (const Row* const row : body) {
      const std::size_t count = row->cells.size(), sum = ++votes[count];
      if (std::pair(sum, count) > std::pair(votes[cells], cells)) cells = count;
    }
  }
  Sample(Sample&&) = default;
  Sample& operator=(Sample&&) = default;

  /// How well the separator explains the rows, most telling measure first.
  std::tuple<std::size_t, std::size_t, std::size_t> merit(const Settings& settings) const {
    std::size_t names = 0, bytes_in_numbers = 0, regular_rows = 0;
    for (const Row& row : rows) {
      if (row.count(looks_numeric) < row.width()) names = std::max(names, count_names(row, settings));
      for (const std::string& cell : row.cells) bytes_in_numbers += is_number(cell) ? cell.size() : 0;
      regular_rows += row.cells.size() == cells ? 1 : 0;
    }
    return {names, bytes_in_numbers, regular_rows};
  }

  Dialect dialect;
  std::int64_t lines_before;
  std::vector<Row> rows;
  std::vector<const Row*> body;
  std::size_t cells = 0;
};

/// Whether "1,5" could be one number rather than two: only right under a heading of one cell, for one field at most.
bool could_be_one_column(Rows lines, const Settings& settings) {
  const auto data = std::ranges::find_if(lines, [](const Row& row) { return looks_numeric(row.cells[0]); });
  if (settings.slots.size() == 1 && settings.mark.is_stated) return true;
  if (settings.slots.size() > 1 || data == lines.begin()) return false;
  return (data == lines.end() || data->line == data[-1].last_line + 1) &&
         data[-1].cells[0].find_first_of(",;\t") == std::string::npos;
}

Sample best_sample(std::string_view text, std::int64_t skipped_lines, const Settings& settings) {
  std::optional<char> stated = settings.separator;
  // This is Excel's way to state the separator.
  if (text.size() > 5 && text.starts_with("sep=") && (text[5] == '\n' || text[5] == '\r')) {
    stated = stated.value_or(text[4]);
    text.remove_prefix(length_of_lines(text, 1));
    ++skipped_lines;
  }
  Sample best(text, skipped_lines, {stated.value_or(no_separator), settings.has_quotes});
  if (stated) return best;
  std::optional best_merit = best.merit(settings);
  if (std::get<0>(*best_merit) == 0 && !could_be_one_column(best.rows, settings)) best_merit.reset();
  // A comma loses a tie, as it may be a decimal mark. Bars and blanks are common in text, so they come last.
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    const bool is_rare = separator == '|' || separator == ' ';
    if ((is_rare && best.cells > 1) || text.find(separator) == std::string_view::npos) continue;
    Sample sample(text, skipped_lines, {separator, settings.has_quotes});
    const auto merit = sample.merit(settings);
    const std::size_t names = std::get<0>(merit);
    if ((sample.cells < 2 && names < 2) || merit <= best_merit) continue;
    const bool may_be_one_cell = settings.slots.size() == 1 || (best_merit && sample.rows[0].cells.size() == 1);
    if (is_rare && names == 0 && (may_be_one_cell || sample.body.back()->count(is_number) < 2)) continue;
    best = std::move(sample);
    best_merit = merit;
  }
  return best;
}

/// What speaks for a row as the header, most telling first.
struct Merit {
  std::size_t declared_names = 0;
  bool has_labels = false;
  bool is_no_comment = false;
  /// Rows of words in turn have one number, and those further down a higher one.
  std::size_t paragraph = 0;
  bool names_time = false;
  /// The different words that are no units.
  std::size_t labels = 0;

  auto operator<=>(const Merit&) const = default;
};

class TableFinder {
public:
  TableFinder(const Sample& sample, const Settings& settings)
      : rows_(sample.rows), cells_(sample.cells), width_(cells_), settings_(settings) {
    table_.dialect = sample.dialect;
    table_.lines_before_data = sample.lines_before;
    const auto lower = std::span(sample.body).last(std::min<std::size_t>((sample.body.size() + 1) / 2, 100));
    if (lower.back()->cells.size() == cells_) width_ = lower.back()->width();
    for (std::size_t i = 0; i < cells_; ++i) {
      int lead = 0;
      for (const Row* const row : lower) lead += is_null(row->cell(i)) ? 0 : is_value(row->cell(i)) ? 2 : -1;
      if (lead > 0) of_values_.push_back(i);
    }
    starts_with_dates_ =
        starts_with_values() && any_calendar_time(lower.back()->cells[0]) && !is_number(lower.back()->cells[0]);
  }

  Table find() {
    const Row* const header = settings_.has_header == false ? nullptr : find_header();
    const std::size_t above = header != nullptr ? end_of_units(*header) : end_of_title();
    table_.header_line = header != nullptr ? header->last_line : 0;
    // An empty line may be a NULL, except above a table that nothing says has begun.
    if (header != nullptr || above == rows_.size()) {
      table_.lines_before_data = rows_[above - 1].last_line;
    } else if (settings_.has_header != false) {
      table_.lines_before_data = rows_[above].line - 1;
    }
    std::vector<Row> data(rows_.begin() + static_cast<std::ptrdiff_t>(above), rows_.end());
    std::erase_if(data, [](const Row& row) { return row.is_comment; });
    table_.is_named = header != nullptr && names_in(*header) != 0;
    if (!settings_.has_header && !table_.is_named) check_top(header, data);
    remark_on(header, rows_.first(above));
    add_columns(header, &rows_[std::max<std::size_t>(above, 1) - 1], data);
    for (const Row& row : rows_.first(above).last(std::min<std::size_t>(above, 100)))
      if (row.count(is_word) != 0) table_.heading.push_back(row.cells);
    settle_columns(table_, data, settings_);
    return std::move(table_);
  }

private:
  /// Whether a row has such a cell in a column of values.
  bool has(const Row& row, bool (*predicate)(std::string_view)) const {
    return std::ranges::any_of(of_values_, [&](std::size_t i) { return predicate(row.cell(i)); });
  }

  bool fits(const Row& row) const {
    if (row.is_comment || row.cells.size() < cells_ || row.width() == 0) return false;
    const auto is_misfit = [](std::string_view cell) { return !is_value(cell) && !is_null(cell); };
    return of_values_.empty() || row.count(is_null) == row.cells.size() || (has(row, is_value) && !has(row, is_misfit));
  }

  /// A row with numbers, such as "nm,400,500", spells names only if it spells them all.
  std::size_t names_in(const Row& row) const {
    const std::size_t names = count_names(row, settings_);
    return row.count(is_number) == 0 || names == settings_.slots.size() ? names : 0;
  }

  /// One word over several columns is a title. R leaves out the name of the first column.
  bool is_row_of_words(const Row& row) const {
    const bool may_lack_one = settings_.has_row_names || row.starts_with_quote;
    if (row.cells.size() + (may_lack_one ? 1 : 0) < width_ || (row.width() == 1 && width_ > 1)) return false;
    if (row.is_comment && row.width() != width_ && row.cells.size() != cells_) return false;
    const auto is_text = [](const SourceSlot& slot) { return slot.shape.type == Type::string; };
    if (!settings_.slots.empty() && std::ranges::all_of(settings_.slots, is_text)) return false;
    return row.count(is_value) == 0 && (of_values_.empty() ? row.count(is_word) != 0 : has(row, is_word));
  }

  Merit merit_of(const Row& row, std::size_t paragraph) const {
    std::set<std::string_view> labels;
    // Over one column, any comment would pass for a label.
    for (std::size_t i = 0; i < cells_ && (cells_ > 1 || !row.is_comment); ++i)
      if (is_word(row.cell(i)) && !is_unit(row.cell(i))) labels.insert(row.cell(i));
    return {names_in(row), !labels.empty(), !row.is_comment, paragraph, row.count(names_time) != 0, labels.size()};
  }

  const Row* find_header() const {
    // The index of a pandas table has no name, and no gap either.
    if (rows_.size() > 1 && rows_[0].cells[0].empty() && counts_from_zero(rows_[0], 1) && !rows_[1].cells[0].empty())
      return rows_.data();
    // Taking a lower row might drop data, so in doubt only `rql declare` does, which shows its choice.
    const bool is_shown = settings_.slots.empty();
    const Row* header = nullptr;
    Merit best;
    std::size_t paragraph = 0, fitting = 0;
    std::int64_t last_line = -1;
    for (const Row& row : rows_) {
      // Settings such as "Rate,360" fit a table whose rows start with a word, so the search goes on below those.
      const bool follows_settings =
          is_shown && header == nullptr && fitting != 0 && !of_values_.empty() && row.line > (&row)[-1].last_line + 1;
      const bool is_candidate = (fitting == 0 || follows_settings) && is_row_of_words(row);
      if (is_candidate && std::exchange(last_line, row.last_line) + 1 != row.line) ++paragraph;
      const Merit merit = is_candidate ? merit_of(row, paragraph)
                                       : Merit{fitting == 0 || row.count(is_number) == 0 ? names_in(row) : 0};
      const bool wins_tie =
          is_shown && header != nullptr && (cells_ > 1 || header->cells[0].find(' ') != std::string::npos);
      if (merit > best || (merit == best && wins_tie)) {
        header = &row;
        best = merit;
      }
      if (fitting != 0 || fits(row)) ++fitting;
      if (fitting > (of_values_.empty() ? 10 : 50) || (fits(row) && is_value(row.cells[0]) && row.width() >= width_))
        break;
    }
    if (header != nullptr || !settings_.has_header) return header;
    return &*std::ranges::find(rows_, cells_, [](const Row& row) { return row.cells.size(); });
  }

  /// Whether a row is such as "Gain:,10,20", with its word where a value belongs.
  bool is_setting(const Row& row) const { return starts_with_values() && row.cells[0].ends_with(':'); }
  bool starts_with_values() const { return !of_values_.empty() && of_values_[0] == 0; }

  std::size_t end_of_units(const Row& header) const {
    auto end = static_cast<std::size_t>(&header - rows_.data()) + 1;
    if (settings_.rows_of_units) return end + std::min<std::size_t>(*settings_.rows_of_units, rows_.size() - end);
    const auto is_measure = [](std::string_view cell) { return is_value(cell) && !is_unit(cell); };
    // Among dates, a row without any value is no record, whatever its words.
    const auto gives_units = [&](const Row& row) {
      return is_setting(row) ||
             ((has(row, is_unit) || (starts_with_dates_ && row.width() != 0)) && !has(row, is_measure));
    };
    while (end < rows_.size() && gives_units(rows_[end])) ++end;
    return end;
  }

  /// Without a header, only comments, settings, and words that are too few for a record are passed over.
  std::size_t end_of_title() const {
    const auto is_title = [&](const Row& row) {
      const int signs = (row.width() == 1) + (row.cells.size() < cells_) + starts_with_values();
      return (cells_ > 1 && is_word(row.cells[0]) && signs > 1) || (row.is_comment && !of_values_.empty()) ||
             is_setting(row) || (row.width() == 0 && &row != rows_.data());
    };
    return settings_.has_header == false ? 0 : std::ranges::find_if_not(rows_, is_title) - rows_.begin();
  }

  /// Stops if the top of the table, which no declared name vouches for, has a second reading.
  void check_top(const Row* header, Rows data) const {
    if (data.empty() || settings_.is_live) return;
    const Row& first = data.front();
    const Reading as_header{"if it is a header", "header = true"}, as_data{"if it is data", "header = false"};
    if (header != nullptr) {
      const std::int64_t blank = table_.lines_before_data + 1;
      if (cells_ > 1 || settings_.slots.empty() || (first.line == blank && first.width() != 0)) return;
      stop(format("this blank line is ambiguous: it is a NULL if {} is a header, and nothing if that is a title",
                  csv::quoted(header->cells[0])),
           {as_header, {"if it is a title", format("skip = {}", first.line - (first.width() != 0 ? 1 : 0))}},
           {blank, 1});
    }
    if (data.size() < 3) return;
    const auto only_first_is = [&](bool (*is_such)(std::string_view)) {
      return first.count(is_such) == cells_ &&
             std::ranges::all_of(data.subspan(1), [&](const Row& row) { return row.count(is_such) == 0; });
    };
    if (counts_from_zero(first, 0) && only_first_is([](auto cell) { return cell.find('.') == cell.npos; }))
      stop("this row may be data, or may only number the columns, as pandas does", {as_header, as_data},
           {first.line, 1});
    if (only_first_is([](auto cell) { return is_number(cell) && std::min(cell.find('.'), cell.size()) == 10; }))
      stop("this row may be data, or the time at which the recording began",
           {{"if it is that, and the next row gives the rate", format("skip = {}", data[1].last_line)}, as_data},
           {first.line, 1});
  }

  /// Tells of each row above the data that might be taken for a record.
  void remark_on(const Row* header, Rows above) {
    const auto remark = [&](const Row& row, std::string what, const char* otherwise) {
      table_.remarks.push_back({offer(std::move(what), {{"if it is data", otherwise}}), {row.line, 1}});
    };
    if (header != nullptr && header != &above.back() && !settings_.rows_of_units)
      remark(above.back(), "this row of units was skipped", "units = 0");
    const auto title = std::ranges::find_if(above, [&](const Row& row) {
      return header != nullptr ? &row <= header && fits(row) && (&row < header || row.cells[0].empty())
                               : !row.is_comment && row.width() != 0;
    });
    if (title != above.end() && !settings_.has_header)
      remark(*title, "this row was taken for a title or a header, and skipped", "header = false");
  }

  /// Columns that have neither a label nor a value, as a separator at the end of each row makes, do not count.
  void add_columns(const Row* header, const Row* units, Rows data) {
    std::vector<std::string> labels;
    if (header != nullptr) labels = header->cells;
    // R numbers its rows in quotes, in a first column that its header leaves out.
    const bool is_numbered = !data.empty() && std::ranges::all_of(data, [&](const Row& row) {
      return row.cells.size() == labels.size() + 1 && row.starts_with_quote &&
             row.cells[0] == std::to_string(&row - data.data() + 1);
    });
    const std::size_t added = header != nullptr && (settings_.has_row_names || is_numbered) ? 1 : 0;
    labels.insert(labels.begin(), added, "");
    std::size_t count = 1;
    std::map<std::size_t, std::size_t> rows_by_cells;
    for (const Row& row : data) {
      count = std::max(count, std::min(row.width(), header != nullptr ? labels.size() : cells_));
      if (row.cells.size() > 1 && row.count(looks_numeric) != 0) ++rows_by_cells[row.cells.size()];
    }
    // A declaration that goes by position says whether the columns that are empty so far count.
    const std::size_t slots = table_.is_named ? 0 : settings_.slots.size();
    const std::size_t labelled = header != nullptr ? header->width() + added : 0;
    count = slots >= count && slots <= cells_ && (header == nullptr || cells_ < labelled) ? slots
                                                                                          : std::max(count, labelled);
    labels.resize(count);
    for (std::size_t i = 0; i < count; ++i)
      table_.columns.push_back({labels[i], std::string(header != nullptr && units != header ? units->cell(i) : ""),
                                std::ranges::binary_search(of_values_, i)});
    // One short row may be damaged. Where many are, their writer leaves out the last cells when they are empty.
    table_.least_cells = settings_.has_short_rows ? 1 : count;
    for (const auto& [cells, rows] : rows_by_cells)
      if (rows >= 2 && 4 * rows >= data.size()) table_.least_cells = std::min(table_.least_cells, cells);
  }

  Rows rows_;
  /// The shape: the cells of a row, those without the empty ones at its end, and the columns of values.
  std::size_t cells_;
  std::size_t width_;
  std::vector<std::size_t> of_values_;
  bool starts_with_dates_;
  const Settings& settings_;
  Table table_;
};

} // namespace

Table find_table(std::string_view text, std::int64_t skipped_lines, const Settings& settings) {
  // Further down, zeros are what a power failure leaves in a log, and make a bad row.
  if (text.substr(0, length_of_lines(text, 2)).find('\0') != std::string_view::npos)
    throw SourceError("this is not CSV: it holds zero bytes, as a workbook or another binary file does\n"
                      "save it as CSV in UTF-8");
  const Sample sample = best_sample(text, skipped_lines, settings);
  if (sample.cells == 0)
    throw SourceError("the file is empty, or does not start with a table: no header or row was found");
  return TableFinder(sample, settings).find();
}

} // namespace rql::csv
