#include "apps/rql/joined_table.hpp"

#include <algorithm>
#include <fstream>
#include <utility>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/present/printable.hpp"

namespace rql::cli {
namespace {

std::ifstream opened(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw io_error("open", path);
  return in;
}

/// A spreadsheet would run a name such as =1+1.csv. After "./" it is text, and still the same path.
std::string csv_cell(const std::string& name) {
  std::string path = name.find_first_of("=+-@\t\r") == 0 ? "./" + name : name;
  if (path.find_first_of(",;\t\"\r\n ") == std::string::npos && path.find('.') != std::string::npos) return path;
  std::string cell = "\"";
  for (const char letter : path) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

} // namespace

/// In CSV a row goes on over any line breaks within quotes.
bool JoinedTable::read_row(std::istream& in, std::string& row) const {
  if (!std::getline(in, row)) return false;
  const auto has_odd_quotes = [](const std::string& line) { return std::ranges::count(line, '"') % 2 != 0; };
  bool is_quoted = (format_ == Format::csv || format_ == Format::tsv) && has_odd_quotes(row);
  for (std::string more; is_quoted && std::getline(in, more); is_quoted ^= has_odd_quotes(more)) row += '\n' + more;
  return true;
}

std::string JoinedTable::first_cell(const std::string& name) const {
  if (format_ == Format::jsonl) return fmt::format(R"({{"file":{},)", present::json_string(name));
  if (format_ == Format::aligned) return fmt::format("{:{}}  ", present::printable(name), name_width_);
  return csv_cell(name) + (format_ == Format::csv ? ',' : '\t');
}

void JoinedTable::check(const std::string& piece) const {
  if (!heading_ || format_ == Format::aligned) return;
  std::ifstream in = opened(piece);
  if (std::string heading; !read_row(in, heading) || heading != *heading_)
    throw Error(Fault::run, fmt::format("its result has other columns than that of '{}'", first_name_), {},
                {fmt::format("it has {}", abridged(heading)), fmt::format("the table has {}", abridged(*heading_)),
                 "with {} in the export's path, each file gets an output of its own"});
}

void JoinedTable::add(const std::string& name, const std::string& piece) {
  std::ifstream in = opened(piece);
  std::string row;
  std::string text;
  // An aligned table fits its columns to its values, so it gets a new heading whenever they move.
  if (format_ != Format::jsonl && read_row(in, row) && row != heading_) {
    text = (format_ == Format::aligned ? first_cell("file") : format_ == Format::csv ? "file," : "file\t") + row + '\n';
    heading_ = row;
    first_name_ = name;
  }
  const std::string cell = first_cell(name);
  constexpr std::size_t chunk_bytes = 1 << 20;
  for (; read_row(in, row); ++records_) {
    text.append(cell).append(row, format_ == Format::jsonl ? 1 : 0).push_back('\n');
    if (text.size() >= chunk_bytes) file_.append(std::exchange(text, {}));
  }
  if (in.bad()) throw io_error("read", piece);
  file_.append(text);
}

void JoinedTable::commit() {
  file_.check();
  file_.commit();
}

} // namespace rql::cli
