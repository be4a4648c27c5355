#include "apps/verify/cases.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/utf8.hpp"
#include "core/syntax/lines.hpp"
#include "core/syntax/parser.hpp"

namespace rql::check {
namespace {

const std::vector<std::string_view> setting_words{"after", "off", "input"};
const std::vector<std::string_view> expecting_words{"has",     "lacks", "same",   "value",  "error",
                                                    "warning", "note",  "remark", "records"};

bool is_among(const std::vector<std::string_view>& words, std::string_view word) {
  return std::ranges::count(words, word) != 0;
}

std::string trimmed(std::string_view text) {
  text.remove_prefix(syntax::Lines(text).skip_blanks(0));
  return std::string(text.substr(0, text.find_last_not_of(" \t") + 1));
}

/// Nothing for a line of a statement. Only a line that is not indented can be taken for a misspelt one.
std::optional<CaseLine> case_line(std::string_view line, const Place& place) {
  const std::string text = trimmed(line);
  const std::size_t colon = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
  if (colon == 0 || colon == std::string::npos || text[colon] != ':') return std::nullopt;
  CaseLine found{text.substr(0, colon), trimmed(text.substr(colon + 1)), place};
  if (is_among(setting_words, found.word) || is_among(expecting_words, found.word)) {
    if (found.text.empty()) throw Error(Fault::syntax, fmt::format("nothing follows '{}:'", found.word), place);
    return found;
  }
  if (!line.starts_with(found.word)) return std::nullopt;
  std::vector<std::string_view> words = expecting_words;
  words.insert(words.end(), setting_words.begin(), setting_words.end());
  std::vector<std::string> help = did_you_mean(found.word, words);
  help.push_back(fmt::format("a case knows {}:", fmt::join(words, ":, ")));
  throw Error(Fault::syntax, fmt::format("'{}:' means nothing in a case", abridged(found.word)), place, help);
}

} // namespace

std::vector<Case> read_cases(SourceText file) {
  file = syntax::as_utf8(std::move(file));
  if (file.text.starts_with(byte_order_mark)) file.text.erase(0, byte_order_mark.size());
  const syntax::Lines lines(file.text);
  SourceText::Cursor cursor;
  Case shared;
  std::vector<Case> cases;
  std::size_t lines_in_cases = 0;
  for (std::size_t start = 0; start < file.text.size(); start = lines.next(start)) {
    const std::string_view line = std::string_view(file.text).substr(start, lines.end(start) - start);
    const Place place =
        file.place({static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(line.size())}, cursor);
    Case& current = cases.empty() ? shared : cases.back();
    if (const std::string text = trimmed(line); text.starts_with("==")) {
      cases.push_back(
          {trimmed(text.substr(2)), place, shared.statements, std::string(lines_in_cases + 1, '\n'), shared.lines});
    } else if (std::optional<CaseLine> found = case_line(line, place)) {
      current.lines.push_back(*std::move(found));
      current.statements += '\n';
    } else {
      current.statements.append(line).push_back('\n');
    }
    if (!cases.empty()) ++lines_in_cases;
  }

  if (cases.empty())
    throw Error(Fault::syntax, "the file has no case", {file.name},
                {"a case begins with a line such as '== its title'"});
  for (const Case& each : cases)
    if (std::ranges::none_of(each.lines, [](const CaseLine& line) { return is_among(expecting_words, line.word); }))
      throw Error(Fault::syntax, "this case expects nothing", each.place,
                  {fmt::format("add a line that begins with one of {}:", fmt::join(expecting_words, ":, "))});
  return cases;
}

} // namespace rql::check
