// A marble diagram in text: when each stream of a compiled plan emits its records.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/plan/plan.hpp"

namespace rql::xretractor {

struct DiagramOptions {
  bool grid = false;
  /// A cycle is the time after which the ticks of all streams repeat.
  std::int64_t cycles = 1;
};

/// Reads "G:C", where G is 0 or 1 and C is positive. Throws Error(Fault::usage).
DiagramOptions diagram_options(std::string_view text);

/// A diagram too wide to read is cut short, and says so.
std::string diagram(const plan::Plan& plan, const DiagramOptions& options);

} // namespace rql::xretractor
