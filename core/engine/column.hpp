// What a plan is lowered to: columns, each a sequence of values of one type, made from views of earlier columns.
#pragma once

#include <variant>
#include <vector>

#include "core/engine/window_ends.hpp"
#include "core/host/calls.hpp"
#include "core/value/scalar.hpp"

namespace rql::engine {

using ColumnId = std::uint32_t;
using Prepared = std::shared_ptr<const host::PreparedCall>;

/// Its value n is the column's value n + offset. An INTEGER column may be viewed as RATIONAL, and a STRING as wider.
struct View {
  ColumnId column = 0;
  Shape shape = {};
  std::int64_t offset = 0;

  friend bool operator==(const View&, const View&) = default;
};

/// How a column is made from its operands.
namespace recipe {

struct Constant {
  value::Scalar value;
  bool operator==(const Constant&) const = default;
};

/// One slot of a source.
struct Load {
  StreamId source;
  std::int64_t slot, slots;
  std::int64_t byte, record_bytes;
  bool operator==(const Load&) const = default;
};

/// Value n is n, as a DOUBLE.
struct Index {
  bool operator==(const Index&) const = default;
};

/// Value n is the operand's value (n * ratio.operand + phase) / ratio.result, rounded down.
struct Resample {
  Ratio ratio;
  std::int64_t phase;
  bool operator==(const Resample&) const = default;
};

struct Interleave {
  Ratio left;
  bool operator==(const Interleave&) const = default;
};

/// One value of each operand in turn: the slots of a stream, laid end to end.
struct Flatten {
  bool operator==(const Flatten&) const = default;
};

/// To the column's type. From STRING to STRING it cuts to the column's width.
struct Convert {
  bool operator==(const Convert&) const = default;
};

/// A binary operator. But for a power, both operands have one type. Comparisons and logic give a BYTE, 0 or 1.
struct Apply {
  Kind kind;
  bool by_constant;
  bool operator==(const Apply&) const = default;
};

/// A scalar function.
struct Call {
  const host::Function* function;
  const RqlOverload* overload;
  /// Null unless it has a life cycle.
  Prepared prepared = {};
  bool operator==(const Call&) const = default;
};

/// A recurrence, which starts from rest at the index `first`.
struct Recur {
  Prepared prepared;
  std::int64_t first;
  bool operator==(const Recur&) const = default;
};

/// An aggregate that takes its arguments as they come, from the index `first` on, and so needs no history of them. It
/// has a value only where a window ends; a Resample picks those.
struct Summarise {
  /// Null for a built-in aggregate, whose windows are then the blocks of EVERY.
  Prepared prepared;
  Aggregate aggregate;
  WindowEnds windows;
  std::int64_t first;
  bool operator==(const Summarise&) const = default;
};

/// A plugin's stream operator. Its operands begin at the index `first`, and read as 0 before that.
struct Operate {
  Prepared prepared;
  Ratio ratio;
  std::int64_t first;
  /// The value at index n is the operator's record n * step + phase.
  std::int64_t step = 1, phase = 0;

  Reach reach() const {
    const std::int64_t shift = phase * ratio.operand;
    return {{ratio.operand * step, ratio.result},
            prepared->operation().oldest + shift,
            prepared->operation().newest + shift};
  }
  bool operator==(const Operate&) const = default;
};

/// One slot of a wide column.
struct Pick {
  std::int64_t slot, slots;
  bool operator==(const Pick&) const = default;
};

/// An aggregate across the operands. A sum first multiplies each by its weight, which is what makes a FIR filter.
struct Fold {
  Aggregate aggregate;
  std::vector<double> weights;
  bool operator==(const Fold&) const = default;
};

/// A built-in aggregate over the operand's values up to number n * step. Only a floating sum has another step than 1.
struct Window {
  Aggregate aggregate;
  std::int64_t rows;
  std::int64_t step = 1;
  bool operator==(const Window&) const = default;
};

/// Keeps no values: it packs its operands into a stream's records.
struct Pack {
  StreamId stream;
  /// The slots that each operand fills: above 1 only if there is one operand, a wide column.
  std::int64_t width = 1;
  bool operator==(const Pack&) const = default;
};

/// Keeps no values: it lists the indices at which its operand, a BYTE, is 1.
struct Fire {
  StreamId stream;
  std::size_t rule;
  bool operator==(const Fire&) const = default;
};

} // namespace recipe

using Recipe =
    std::variant<recipe::Constant, recipe::Load, recipe::Index, recipe::Resample, recipe::Interleave, recipe::Flatten,
                 recipe::Convert, recipe::Apply, recipe::Call, recipe::Recur, recipe::Summarise, recipe::Operate,
                 recipe::Pick, recipe::Fold, recipe::Window, recipe::Pack, recipe::Fire>;

struct Column {
  Recipe recipe;
  Shape shape = {};
  std::vector<View> operands = {};
  /// Values a second. It only sizes blocks, so it need not be exact.
  double rate = 0;
  /// A wide column has several DOUBLEs at each index, which are NULL together. Only an Operate makes one.
  std::int64_t width = 1;

  template <class... Recipes>
  bool is() const {
    return (std::holds_alternative<Recipes>(recipe) || ...);
  }

  /// Null if it has another recipe.
  template <class Wanted>
  const Wanted* as() const {
    return std::get_if<Wanted>(&recipe);
  }

  /// Whether making value n reads value n of each view, and no other.
  bool is_aligned() const {
    return !is<recipe::Resample, recipe::Interleave, recipe::Flatten, recipe::Window, recipe::Operate>();
  }
  /// Whether a value depends on the values that were made before it.
  bool has_state() const { return is<recipe::Recur, recipe::Summarise>(); }
  /// The index from which it must be computed, without a break, for the values from this one on to be right.
  std::int64_t start_for(std::int64_t index) const;

  /// Into the column that an operand views.
  Reach reach(std::size_t operand) const;
  /// The part of that reach that exists.
  Range reads(std::size_t operand, Range range) const;

  friend bool operator==(const Column&, const Column&) = default;
};

/// Says that a column does arithmetic for a stream, so that an overflow in it can be reported. A fold that has absorbed
/// another stream's products does them for that stream.
struct Blame {
  ColumnId column;
  StreamId stream;
  bool for_products = false;
};

} // namespace rql::engine
