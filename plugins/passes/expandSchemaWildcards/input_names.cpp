#include "input_names.hpp"

#include <algorithm>
#include <stdexcept>

namespace {

using namespace rql;

std::string reducer_field_name(Aggregate reducer) {
  return reducer == Aggregate::min   ? "min"
         : reducer == Aggregate::max ? "max"
         : reducer == Aggregate::avg ? "avg"
                                     : "sum";
}

/// A stream's own field names, with one for each element of an array.
std::vector<std::string> slot_names(Stream stream, std::int64_t first, std::int64_t end) {
  std::vector<std::string> names;
  std::int64_t start = 0;
  for (const Field field : stream.fields()) {
    const std::int64_t count = field.count();
    for (std::int64_t slot = std::max(start, first); slot < std::min(start + count, end); ++slot)
      names.push_back(count == 1 ? std::string(field.name()) : format("{}_{}", field.name(), slot - start));
    start += count;
  }
  return names;
}

bool keeps_names(From from) {
  switch (from.kind()) {
  case Kind::read:
  case Kind::join:
  case Kind::slide: return false;
  case Kind::every:
  case Kind::interleave:
  case Kind::shift:
  case Kind::decimate:
  case Kind::deinterleave_left:
  case Kind::deinterleave_right: return true;
  case Kind::operator_call: return !from.has(Key::count);
  default: throw std::logic_error("it does not know how this FROM operator names its slots");
  }
}

} // namespace

std::vector<std::string> input_names(From from, std::int64_t first, std::int64_t count) {
  const Kind kind = from.kind();
  if (kind == Kind::reduce) return {reducer_field_name(from.get<Aggregate>(Key::aggregate))};
  if (keeps_names(from)) return slot_names(from.input(), first, first + count);

  const std::vector<From> reads = from.reads();
  const std::int64_t left_width = kind == Kind::join ? from.input().width() : first + count;
  std::vector<std::string> names;
  for (std::int64_t slot = first; slot < first + count; ++slot)
    names.push_back(format("{}_{}", reads[slot < left_width ? 0 : 1].name(), slot));
  return names;
}
