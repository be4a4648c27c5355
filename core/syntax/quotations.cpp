#include "core/syntax/quotations.hpp"

#include <algorithm>

#include "core/syntax/lines.hpp"
#include "core/syntax/parser.hpp"

namespace rql::syntax {
namespace {

using Extent = std::pair<std::size_t, std::size_t>;

constexpr std::size_t longest_quotation = 60;
constexpr std::string_view white_space = " \t\f\v\r\n\\";

/// The tree has no nodes for parentheses. An extent is balanced, so two that stand right round it are a pair. It
/// takes none before `least`.
Extent with_parentheses(std::string_view text, Extent extent, std::size_t least) {
  while (extent.first > 0) {
    const std::size_t before = text.find_last_not_of(white_space, extent.first - 1);
    const std::size_t after = text.find_first_not_of(white_space, extent.second);
    if (before == std::string_view::npos || after == std::string_view::npos) break;
    if (before < least || text[before] != '(' || text[after] != ')') break;
    extent = {before, after + 1};
  }
  return extent;
}

/// Where a call ends, given the end of its name and that of its last argument. A width may follow that argument.
std::size_t end_of_call(std::string_view text, std::size_t name_end, std::size_t arguments_end) {
  const std::size_t open = text.find_first_not_of(white_space, name_end);
  if (open == std::string_view::npos || text[open] != '(') return arguments_end;
  std::size_t at = std::max(arguments_end, open + 1);
  for (int depth = 1; depth > 0 && at < text.size(); ++at) depth += (text[at] == '(') - (text[at] == ')');
  return at;
}

std::string on_one_line(std::string_view text) {
  std::string line;
  for (const char byte : text) {
    if (!is_blank(byte) && !is_line_break(byte))
      line += byte;
    else if (!line.ends_with(' '))
      line += ' ';
  }
  return line;
}

} // namespace

Quotations::Quotations(const SourceText& query) : query_(query) {
  const Lines lines(query.text);
  for (std::size_t start = 0; start < query.text.size(); start = lines.next(start)) line_starts_.push_back(start);

  std::optional<plan::Plan> parsed;
  try {
    parsed = parse(query, {});
  } catch (const Error&) {
    // A saved plan may hold any text, and a query may parse only with other constants. Locations then stay narrow.
    return;
  }
  std::vector<Extent> stack;
  parsed->for_each(parsed->root(), [&](plan::NodeId node) {
    const Location location = parsed->location(node);
    const auto [file, within] = parsed->source().in_file(location);
    const std::string_view text = file->text;
    const Extent own{within.offset, within.offset + within.size};
    const Kind kind = parsed->kind(node);
    const bool is_call =
        kind == Kind::call || kind == Kind::operator_call || kind == Kind::definition_call || kind == Kind::select_call;
    // A call's own parentheses are not its operand's.
    const std::size_t inside = is_call ? text.find_first_not_of(white_space, own.second) + 1 : 0;
    Extent extent = own;
    for (std::size_t count = parsed->operands(node).size(); count > 0; --count, stack.pop_back()) {
      if (stack.back().second == 0) continue;
      const Extent operand = with_parentheses(text, stack.back(), inside);
      extent = {std::min(extent.first, operand.first), std::max(extent.second, operand.second)};
    }
    if (is_call) extent.second = end_of_call(text, own.second, extent.second);
    // The next may lie in another file.
    stack.push_back(kind == Kind::definition ? Extent{} : extent);
    if (kind >= Kind::read && extent != own) extents_[{location.offset, location.size}] = extent;
  });
}

std::string Quotations::words_at(Location written) const {
  const auto [file, within] = query_.in_file(written);
  const auto found = extents_.find({written.offset, written.size});
  const auto [first, end] =
      found != extents_.end() ? found->second : Extent{within.offset, within.offset + within.size};
  // Abridging it first keeps the cost of a quotation from growing with its expression.
  return on_one_line(abridged(std::string_view(file->text).substr(first, end - first), 10 * longest_quotation));
}

Quotation Quotations::at(Location location) const {
  if (location == Location{} || !query_.holds(location)) return {};
  const Location call = query_.outermost(location);
  std::string words = abridged(words_at(query_.written(location)), longest_quotation);
  if (call != location) words.insert(0, abridged(words_at(call), longest_quotation / 2) + ": ");
  return {std::ranges::upper_bound(line_starts_, call.offset) - line_starts_.begin(), std::move(words)};
}

} // namespace rql::syntax
