// The records of a plan's sources as plain values: made at random, cut down, and written out.
#pragma once

#include <map>

#include "apps/verify/random/dice.hpp"
#include "core/input/batch.hpp"
#include "core/plan/plan.hpp"
#include "core/value/scalar.hpp"

namespace rql::check {

/// A text file has no way to spell an infinity or a NaN, and a binary one none for NULL, so no table holds both.
struct Table {
  value::Schema schema;
  /// Slot by slot, record after record.
  std::vector<value::Scalar> values = {};

  std::size_t width() const { return value::slot_count(schema); }
  std::size_t records() const { return values.size() / width(); }

  input::Batch packed() const;

  /// Whether only a binary file can hold it.
  bool has_non_finite() const;
  /// As a text source spells it, a record to a line.
  std::string text() const;
};

/// By stream.
using SourceData = std::map<std::string, Table>;

/// Awkward records: NULLs, ties, zeros, flat spans, the ends of each type's range, infinities.
Table random_table(Dice& dice, value::Schema schema, std::size_t records);

/// The same for every source of a compiled plan, enough for its slowest and latest stream to have some.
SourceData random_data(Dice& dice, const plan::Plan& plan);

} // namespace rql::check
