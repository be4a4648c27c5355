// The inside of a Program.
#pragma once

#include <vector>

#include "core/engine/schedule.hpp"
#include "core/engine/timetable.hpp"

namespace rql::engine {

class Kernels;

struct Lowered {
  Timetable timetable;
  Schedule schedule;
  std::vector<StreamId> outputs;
  std::vector<StreamId> always_overflowing;
  Fraction share_unit;
  const Kernels* kernels;
};

/// The stream that a Pack or a Fire works for; null for any other column.
inline const StreamId* served_stream(const Column& column) {
  if (const auto* const pack = std::get_if<recipe::Pack>(&column.recipe)) return &pack->stream;
  const auto* const fire = std::get_if<recipe::Fire>(&column.recipe);
  return fire == nullptr ? nullptr : &fire->stream;
}

} // namespace rql::engine
