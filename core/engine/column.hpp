// What a plan is lowered to: columns, each a sequence of values of one type, made from views of earlier columns.
#pragma once

#include <variant>
#include <vector>

#include <rql/abi/function.h>

#include "core/engine/reach.hpp"
#include "core/value/scalar.hpp"

namespace rql::host {
struct Function;
}

namespace rql::engine {

using ColumnId = std::uint32_t;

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

struct Call {
  const host::Function* function;
  const RqlOverload* overload;
  bool operator==(const Call&) const = default;
};

/// An aggregate across the operands. A sum first multiplies each by its weight, which is what makes a FIR filter.
struct Fold {
  Aggregate aggregate;
  std::vector<double> weights;
  bool operator==(const Fold&) const = default;
};

/// An aggregate over the operand's newest values.
struct Window {
  Aggregate aggregate;
  std::int64_t rows;
  bool operator==(const Window&) const = default;
};

/// Keeps no values: it packs its operands into a stream's records.
struct Pack {
  StreamId stream;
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
    std::variant<recipe::Constant, recipe::Load, recipe::Resample, recipe::Interleave, recipe::Flatten, recipe::Convert,
                 recipe::Apply, recipe::Call, recipe::Fold, recipe::Window, recipe::Pack, recipe::Fire>;

struct Column {
  Recipe recipe;
  Shape shape = {};
  std::vector<View> operands = {};
  /// Values a second. It only sizes blocks, so it need not be exact.
  double rate = 0;

  template <class... Recipes>
  bool is() const {
    return (std::holds_alternative<Recipes>(recipe) || ...);
  }

  /// Whether value n is made from value n of each view, and no other.
  bool is_aligned() const { return !is<recipe::Resample, recipe::Interleave, recipe::Flatten, recipe::Window>(); }

  /// Into the column that an operand views.
  Reach reach(std::size_t operand) const {
    Reach result;
    if (const auto* const resample = std::get_if<recipe::Resample>(&recipe))
      result = {resample->ratio, resample->phase, resample->phase};
    else if (const auto* const interleave = std::get_if<recipe::Interleave>(&recipe))
      result = interleave_reach(interleave->left, operand);
    else if (const auto* const window = std::get_if<recipe::Window>(&recipe))
      result.oldest_phase = 1 - window->rows;
    else if (is<recipe::Flatten>())
      result.ratio.result = std::ssize(operands);
    result.offset = operands[operand].offset;
    return result;
  }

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
