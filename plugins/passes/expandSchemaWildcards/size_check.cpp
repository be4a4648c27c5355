#include "size_check.hpp"

#include <algorithm>

#include <rql/limits.hpp>

using namespace rql;

namespace {

/// Whether it will have a field for each slot of its input.
bool takes_all_slots(Stream stream) {
  const Expr first = stream.fields().front().expression();
  if (first.is(Kind::star) && !first.has(Key::stream)) return true;
  return stream.from().reads().size() == 1 && !stream.field_list().walk(Kind::each).empty() &&
         stream.field_list().walk(Kind::across_call).empty();
}

/// The fewest slots that a FROM can have, given those of the streams.
std::int64_t least_width(From from, const std::vector<std::int64_t>& widths, const std::vector<bool>& expanded) {
  const std::vector<From> reads = from.reads();
  if (std::ranges::all_of(reads, [&](From read) -> bool { return expanded[read.stream().position()]; }))
    return from.prepare_operators() ? from.width() : 1;
  if (!from.is(Kind::read) && !from.is(Kind::shift) && !from.is(Kind::decimate) && !from.is(Kind::every) &&
      !from.is(Kind::join))
    return 1;
  if (from.is(Kind::every)) return widths[from.input().position()];
  std::int64_t width = 0;
  for (const From read : reads) width += widths[read.stream().position()];
  return width;
}

} // namespace

void refuse_if_too_large(Plan plan, const std::vector<bool>& expanded) {
  // A field, its expression, and as much again for its name and its type.
  constexpr std::uint64_t nodes_each = 3;
  std::vector<std::int64_t> widths(expanded.size(), 1);
  std::uint64_t fields = 0;
  for (const Stream stream : plan.streams()) {
    std::int64_t& width = widths[stream.position()];
    if (expanded[stream.position()] || stream.is(Kind::source)) {
      width = stream.width();
    } else if (takes_all_slots(stream)) {
      width = std::min(least_width(stream.from(), widths, expanded), limits::fields);
      plan.reserve(stream, (fields += width) * nodes_each);
    }
  }
}
