#include "core/syntax/quotations.hpp"

#include <algorithm>

#include "core/base/origins.hpp"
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

Quotations::Quotations(const SourceText& query) : text_(query.text), origins_(query.origins) {
  const std::string_view written = origins_ ? std::string_view(origins_->files.front().text) : text_;
  const Lines lines(written);
  for (std::size_t start = 0; start < written.size(); start = lines.next(start)) line_starts_.push_back(start);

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
    const Extent own{location.offset, location.offset + location.size};
    const Kind kind = parsed->kind(node);
    const bool is_call = kind == Kind::call || kind == Kind::operator_call;
    // A call's own parentheses are not its operand's.
    const std::size_t inside = is_call ? text_.find_first_not_of(white_space, own.second) + 1 : 0;
    Extent extent = own;
    for (std::size_t count = parsed->operands(node).size(); count > 0; --count, stack.pop_back()) {
      if (stack.back().second == 0) continue;
      const Extent operand = with_parentheses(text_, stack.back(), inside);
      extent = {std::min(extent.first, operand.first), std::max(extent.second, operand.second)};
    }
    if (is_call) extent.second = end_of_call(text_, own.second, extent.second);
    stack.push_back(extent);
    if (kind >= Kind::read && extent != own) extents_[{location.offset, location.size}] = extent;
  });
}

Quotation Quotations::at(Location location) const {
  if (location == Location{} || location.offset >= text_.size()) return {};
  const auto found = extents_.find({location.offset, location.size});
  const auto [first, end] =
      found != extents_.end() ? found->second : Extent{location.offset, location.offset + location.size};
  // Abridging it first keeps the cost of a quotation from growing with its expression.
  const std::string words = on_one_line(abridged(text_.substr(first, end - first), 10 * longest_quotation));
  std::size_t written_at = location.offset;
  if (origins_) written_at = origins_->outermost(origins_->spot_of(location)).location.offset;
  return {std::ranges::upper_bound(line_starts_, written_at) - line_starts_.begin(),
          abridged(words, longest_quotation)};
}

} // namespace rql::syntax
