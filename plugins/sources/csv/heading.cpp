// The one rule for finding the table. Its lower rows show which columns hold values: numbers or times. The data starts
// with the first row that has no word in those columns, and the header is the row of words above it.
#include <algorithm>

#include <rql/names.hpp>

#include "sample.hpp"

namespace rql::csv {
namespace {

constexpr std::string_view unit_symbols = " s m g l L A V W J N K C F T G H S B Pa Hz Wh Ah VA bar rad mol Ohm ohm ";

/// In lower case and in the singular. The last few are what data loggers and oscilloscopes put in the same rows.
constexpr std::string_view unit_words =
    " % db dbm dbfs rh rpm bpm ppm ppb psi hpa mmhg mph kph kmh ft in lb lbf lx lux h hr d min sec msec usec deg degc "
    "degf dps degree celsius kelvin percent volt millivolt amp ampere watt joule newton pascal hertz gauss tesla meter "
    "metre gram liter litre second millisecond microsecond minute hour count lsb adc raw au strain utc iso hh mm ss "
    "yyyy dd v unit sample sequence ts rn avg smp max tot ";

bool is_one_unit(std::string_view word) {
  // The degree sign, micro and ohm, in any encoding.
  if (std::ranges::any_of(word, [](char c) { return (c & 0x80) != 0; })) return word.size() <= 5;
  const bool has_prefix = word.size() > 1 && std::string_view("pnumcdkMG").find(word[0]) != std::string_view::npos;
  if (is_among(word, unit_symbols) || (has_prefix && is_among(word.substr(1), unit_symbols))) return true;
  const std::string lower = lower_case(word);
  return is_among(lower, unit_words) ||
         (lower.ends_with('s') && is_among(lower.substr(0, word.size() - 1), unit_words));
}

/// Whether a cell is in brackets, or is made of known units, as "mV", "deg C" and "m/s^2" are.
bool is_unit(std::string_view cell) {
  const bool is_bracketed =
      (cell.starts_with('[') && cell.ends_with(']')) || (cell.starts_with('(') && cell.ends_with(')'));
  if (is_bracketed && cell.size() <= 8 && !looks_numeric(cell)) return true;
  if (cell.starts_with("1/")) cell.remove_prefix(2);
  if (looks_numeric(cell)) return false;
  constexpr std::string_view joints = " /*^.:-_()[]0123456789";
  std::size_t words = 0;
  for (std::size_t at = cell.find_first_not_of(joints); at != std::string_view::npos; ++words) {
    const std::size_t end = cell.find_first_of(joints, at);
    if (!is_one_unit(cell.substr(at, end - at))) return false;
    at = cell.find_first_not_of(joints, end);
  }
  return words != 0;
}

/// Whether the cells from `first` on are 0, 1, 2 and so on, as pandas calls columns that have no names.
bool counts_from_zero(const Row& row, std::size_t first) {
  for (std::size_t i = first; i < row.cells.size(); ++i)
    if (row.cells[i] != std::to_string(i - first)) return false;
  return row.cells.size() > 1;
}

bool is_word(std::string_view cell) { return !is_value(cell) && !is_placeholder(cell); }
bool is_phrase(std::string_view cell) { return cell.find(' ') != std::string_view::npos; }

class HeadingFinder {
public:
  HeadingFinder(const Sample& sample, const Settings& settings)
      : rows_(sample.rows), cells_(sample.cells), settings_(settings), names_(settings.slots),
        holds_values_(columns_of_values(rows_.subspan(rows_.size() / 2), cells_)) {
    auto data = std::ranges::find_if(rows_, [&](const Row& row) { return fits(row); });
    // Settings such as "Rate,360" fit a table whose rows start with a word. Its header then follows an empty line.
    for (auto row = data; row != rows_.end() && row - data < most_notes && is_word(row->cell(0)); ++row)
      if (row > data && row->line > row[-1].last_line + 1 && may_be_header(*row) && row + 1 != rows_.end())
        if (fits(row[1])) data = row + 1;
    above_ = Rows(rows_.begin(), data);
  }

  Heading find() const {
    // The index of a pandas table has no name, and no gap either.
    if (rows_.size() > 1 && rows_[0].cells[0].empty() && counts_from_zero(rows_[0], 1) && !rows_[1].cells[0].empty())
      return {rows_.data(), false, nullptr, rows_[0].last_line};
    const Row* const named = header_by_names();
    const Row* header = named != nullptr ? named : has_data() ? header_by_looks() : header_of_words();
    if (header == nullptr && settings_.has_header)
      header = &*std::ranges::find(rows_, cells_, [](const Row& row) { return row.cells.size(); });
    if (header == nullptr) {
      check_first_row();
      return {.last_line = last_line_of_title()};
    }
    const Row* const units = last_row_of_units(rows_.subspan(header - rows_.data() + 1));
    return {header, named != nullptr || names_.matches(*header) == std::max<std::size_t>(names_.size(), 1), units,
            (units != nullptr ? units : header)->last_line};
  }

private:
  static constexpr std::ptrdiff_t most_notes = 50;

  bool has_data() const { return above_.size() < rows_.size(); }

  /// Whether a row has such a cell in a column of values.
  bool has_over_values(const Row& row, bool (*predicate)(std::string_view)) const {
    for (std::size_t i = 0; i < cells_; ++i)
      if (holds_values_[i] && predicate(row.cell(i))) return true;
    return false;
  }

  bool fits(const Row& row) const {
    return !row.is_comment && row.cells.size() >= cells_ && has_over_values(row, is_value) &&
           !has_over_values(row, [](std::string_view cell) { return !is_value(cell) && !is_null(cell); });
  }

  /// One word over several columns is a title. R leaves out the name of the first column.
  bool may_be_header(const Row& row) const {
    const std::size_t width = rows_.back().cells.size() == cells_ ? rows_.back().width() : cells_;
    const bool may_lack_one = !row.is_comment && (settings_.has_row_names || row.starts_with_quote);
    if (row.cells.size() + (may_lack_one ? 1 : 0) < width || (row.width() == 1 && width > 1)) return false;
    if (row.is_comment && row.width() != width && row.cells.size() != cells_) return false;
    return row.count(is_value) == 0 && has_over_values(row, is_word);
  }

  /// The row that spells the most declared names. Names among values count only if all are there. The search ends
  /// with the first row of nothing but values; and a row far down a table of words is data that spells a name.
  const Row* header_by_names() const {
    const Row* best = nullptr;
    std::pair<std::size_t, std::size_t> best_score{1, 0};
    for (const Row& row : rows_.first(std::min(rows_.size(), has_data() ? above_.size() + most_notes : 10))) {
      const bool is_below = &row > rows_.data() + above_.size();
      const std::pair score{names_.matches(row), row.width()};
      if (score > best_score && (row.count(is_number) == 0 || (score.first == names_.size() && !is_below))) {
        best = &row;
        best_score = score;
      }
      if (fits(row) && row.width() >= cells_ && row.count(is_word) == 0) break;
    }
    return best;
  }

  /// The first possible header that is plainly no title. Taking a later one could drop damaged data, so a title is
  /// told by its phrases only for `rql declare`, whose answer the user reads.
  const Row* header_by_looks() const {
    const Row* header = nullptr;
    const Row* previous = nullptr;
    for (const Row& row : above_) {
      if (header != nullptr && row.width() != 0 && row.count(is_null) == row.cells.size()) break;
      if (!may_be_header(row)) continue;
      const bool has_names =
          has_over_values(row, [](std::string_view cell) { return is_word(cell) && !is_unit(cell); });
      const auto follows_title = [&] {
        const bool has_phrases = header->count(is_phrase) == header->width() && row.count(is_phrase) == 0;
        return header->count(is_word) < row.count(is_word) || (settings_.slots.empty() && has_phrases);
      };
      if (header == nullptr || header->is_comment || row.line != previous->last_line + 1 ||
          (has_names && follows_title()))
        header = &row;
      previous = &row;
    }
    return header;
  }

  /// With no value to go by, the first full row is a header, unless the fields could hold it and do not name it.
  const Row* header_of_words() const {
    const auto is_text = [](const SourceSlot& slot) { return slot.shape.type == Type::string; };
    if (!settings_.slots.empty() && std::ranges::all_of(settings_.slots, is_text)) return nullptr;
    for (const Row& row : rows_)
      if (row.cells.size() == cells_ && row.width() != 0)
        return row.count(is_word) != 0 && row.count(is_value) + row.count(looks_numeric) == 0 ? &row : nullptr;
    return nullptr;
  }

  /// Without a header, only comments, settings, and lone words that cannot be data are passed over.
  std::int64_t last_line_of_title() const {
    std::int64_t line = 0;
    for (const Row& row : rows_) {
      const bool is_lone_word =
          row.width() == 1 && is_word(row.cells[0]) && cells_ > 1 && (row.cells.size() < cells_ || holds_values_[0]);
      const bool is_title = is_lone_word || (row.is_comment && has_data()) || is_setting(row);
      const bool follows_title = &row != rows_.data();
      line = row.line - 1;
      if (!is_title && !(follows_title && row.width() == 0)) break;
    }
    return line;
  }

  bool is_setting(const Row& row) const { return holds_values_[0] && row.cells[0].ends_with(':'); }

  bool gives_units(const Row& row) const {
    return has_over_values(row, is_unit) &&
           !has_over_values(row, [](std::string_view cell) { return is_value(cell) && !is_unit(cell); });
  }

  const Row* last_row_of_units(Rows below_header) const {
    std::size_t count = 0;
    if (settings_.rows_of_units) count = std::min<std::size_t>(*settings_.rows_of_units, below_header.size());
    while (!settings_.rows_of_units && has_data() && below_header.data() + count < above_.data() + above_.size() &&
           (gives_units(below_header[count]) || is_setting(below_header[count])))
      ++count;
    return count != 0 ? &below_header[count - 1] : nullptr;
  }

  /// Two kinds of file have numbers above their data, and no word to show it.
  void check_first_row() const {
    if (rows_.size() < 3 || !above_.empty() || settings_.is_live) return;
    const Row& first = rows_[0];
    const auto has_point = [](std::string_view cell) { return cell.find('.') != std::string_view::npos; };
    const auto is_unix_time = [](std::string_view cell) {
      const auto time = parse_number_time(cell, {.point = true});
      return time && time->whole > 1'000'000'000 && time->whole < 2'200'000'000;
    };
    const auto is_small = [](std::string_view cell) { return cell.find('.') < 8 || cell.size() < 8; };
    const Reading as_data{"if it is data", "header = false"};
    if (counts_from_zero(first, 0) && rows_[1].count(has_point) == cells_ && rows_[2].count(has_point) == cells_)
      stop("this row may be data, or may only number the columns, as pandas does",
           {{"if it is a header", "header = true"}, as_data}, {first.line, 1});
    if (first.count(is_unix_time) == cells_ &&
        std::ranges::all_of(rows_.subspan(1), [&](const Row& row) { return row.count(is_small) == row.cells.size(); }))
      stop("this row may be data, or the time at which the recording began",
           {{"if it is that, and the next row gives the rate", format("skip = {}", rows_[1].last_line)}, as_data},
           {first.line, 1});
  }

  Rows rows_;
  std::size_t cells_;
  const Settings& settings_;
  DeclaredNames names_;
  std::vector<bool> holds_values_;
  /// The rows above the first that fits the table; all of them if none does.
  Rows above_;
};

} // namespace

Heading find_heading(const Sample& sample, const Settings& settings) {
  return settings.has_header == false ? Heading{} : HeadingFinder(sample, settings).find();
}

} // namespace rql::csv
