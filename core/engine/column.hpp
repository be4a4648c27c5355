// The engine's own columns, which are selected for those of a plan. Each is made by one kernel from views of earlier
// ones.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "core/base/profiler.hpp"
#include "core/engine/instruction.hpp"
#include "core/engine/reach.hpp"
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
  /// That of the column.
  std::int64_t width = 1;

  View shifted(std::int64_t rows) const { return {column, shape, offset + rows, width}; }
  friend bool operator==(const View&, const View&) = default;
};

/// The rows at which the operands of a column exist: from the index `first` to the end of a stream.
struct Bounds {
  std::int64_t first;
  /// None if the column never reads past their end.
  std::optional<StreamId> stream;
};

/// How a column is made from its operands.
namespace recipe {

struct Constant {
  /// A value for each slot, or one for all.
  std::vector<value::Scalar> row;
};

/// A source's slots from this one on.
struct Load {
  StreamId source;
  std::int64_t slot, slots;
  std::int64_t byte, record_bytes;

  Load skipping(std::int64_t count, Shape shape) const {
    return {source, slot + count, slots, byte + count * shape.bytes(), record_bytes};
  }
};

/// Value n is n, as a DOUBLE.
struct Index {};

/// Value n is the operand's value (n * ratio.operand + phase) / ratio.result, rounded down.
struct Resample {
  Ratio ratio;
  std::int64_t phase;
};

struct Interleave {
  Ratio left;
};

/// The slots of a stream laid end to end: a value of each operand in turn, or the values of one wide operand.
struct Flatten {};

/// To the column's type. From STRING to STRING it cuts to the column's width.
struct Convert {};

/// A binary operator. But for a power, both operands have one type. Comparisons and logic give a BYTE, 0 or 1.
struct Apply {
  Kind kind;
  bool by_constant;
};

/// Several floating operators in one pass over the operands, which have the column's type.
struct Fuse {
  std::vector<Instruction> program;
};

/// A scalar function.
struct Call {
  const host::Function* function;
  const RqlOverload* overload;
  /// Null unless it has a life cycle.
  Prepared prepared = {};
};

/// A recurrence, which starts from rest at the index `first`.
struct Recur {
  /// As the keys of these names say. Without a frame it remembers all its rows.
  struct Frames {
    std::int64_t frame = 0, warm_up = 0, fading = 0;
  };

  Prepared prepared;
  std::int64_t first;
  Frames frames = {};
  /// Whether the engine may start it where a frame warms up, instead of at `first`. No result depends on this.
  bool may_jump = false;

  std::int64_t frame_of(std::int64_t index) const { return first + (index - first) / frames.frame * frames.frame; }
};

/// An aggregate that takes its arguments as they come, from the index `first` on, and so needs no history of them. It
/// has a value only where a window ends; a Resample picks those.
struct Summarise {
  /// Null for a built-in aggregate, whose windows are then the blocks of EVERY.
  Prepared prepared;
  Aggregate aggregate;
  WindowEnds windows;
  std::int64_t first;
  /// Of a sliding window: whether the rows between one block and the next are NULL. Otherwise it starts afresh there.
  bool has_gaps = false;
};

/// Value n is the operand's value n + shift, or NULL if that is out of bounds.
struct Pad {
  Bounds bounds;
  std::int64_t shift;
};

/// The first operand where the second, a gate, is open; elsewhere NULL.
struct Mask {};

/// An aggregate over blocks of unlike length, which has a value only where one ends. Two gates follow its arguments:
/// the first is open in the rows that it takes, and the second where a block ends.
struct Gather {
  /// The rows that an aggregate is handed at once, if it need not see its whole block.
  static constexpr std::int64_t piece = 256;

  /// With neither of these it gives the last row that it took.
  Prepared prepared;
  std::optional<Aggregate> aggregate;
  /// If it has this, the second gate is not used: block n has the rows from n times this ratio on.
  std::optional<Ratio> blocks;
  Bounds bounds;

  bool takes_pieces() const { return !prepared || prepared->ends_early(); }
  /// The first row of the block that holds this one, or of a later block.
  std::int64_t first_of(std::int64_t index, std::int64_t later = 0) const {
    const Wide block = floor_quotient(Wide{index} * blocks->result, blocks->operand) + later;
    return saturated(-floor_quotient(-block * blocks->operand, blocks->result));
  }
  std::int64_t last_of(std::int64_t index) const { return first_of(index, 1) - 1; }
};

/// A plugin's stream operator.
struct Operate {
  Prepared prepared;
  Reach reach;
  Bounds bounds;
  /// The value at index n is the operator's record n * step + phase.
  std::int64_t step = 1, phase = 0;
};

/// The slots of a wide column from this one on.
struct Pick {
  std::int64_t slot;
};

/// The slots of all operands, side by side.
struct Stack {};

/// The operand's one slot, in every slot.
struct Spread {};

/// An aggregate across the operands, or across the slots of one that is wide. A sum first multiplies each term by its
/// weight, which is what makes a FIR filter.
struct Fold {
  Aggregate aggregate;
  std::vector<double> weights;
};

/// A built-in aggregate over the operand's values up to number n * step. Only a floating sum has another step than 1.
struct Window {
  Aggregate aggregate;
  std::int64_t rows;
  std::int64_t step = 1;
};

/// An aggregate over the slots of one row of its operands, which are equally wide. It gives what it would over a block
/// of EVERY that held those values.
struct Across {
  /// Null for a built-in aggregate.
  Prepared prepared;
  Aggregate aggregate;
};

/// A plugin's aggregate over its operands' last `rows` values. Unlike a Summarise it reads them all for each batch, and
/// so can be gated.
struct WholeWindow {
  Prepared prepared;
  std::int64_t rows;
};

/// Keeps no values: it packs its operands into a stream's records.
struct Pack {
  StreamId stream;
};

/// Keeps no values: it lists the indices at which its operand, a BYTE, is 1.
struct Fire {
  StreamId stream;
  std::size_t rule;
};

} // namespace recipe

using Recipe = std::variant<recipe::Constant, recipe::Load, recipe::Index, recipe::Resample, recipe::Interleave,
                            recipe::Flatten, recipe::Convert, recipe::Apply, recipe::Fuse, recipe::Call, recipe::Recur,
                            recipe::Summarise, recipe::Mask, recipe::Gather, recipe::Pad, recipe::Operate, recipe::Pick,
                            recipe::Stack, recipe::Spread, recipe::Fold, recipe::Window, recipe::Across,
                            recipe::WholeWindow, recipe::Pack, recipe::Fire>;

struct Column {
  Recipe recipe;
  Shape shape = {};
  std::vector<View> operands = {};
  /// Rows a second. It only sizes batches, so it need not be exact.
  double rate = 0;
  /// The values at each index, which lie side by side. Each may be NULL by itself.
  std::int64_t width = 1;
  /// Where the time that it takes is added up; null unless the run is profiled.
  Profiler::Counter* time = nullptr;

  /// Whether it has one more operand than its recipe takes: a gate. Rows in which that is shut are not written, and a
  /// Pack leaves them out.
  bool is_gated = false;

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
    return !is<recipe::Resample, recipe::Interleave, recipe::Flatten, recipe::Window, recipe::WholeWindow>() &&
           bounds() == nullptr;
  }
  /// Whether a value depends on the values that were made before it.
  bool has_state() const { return is<recipe::Recur, recipe::Summarise, recipe::Gather>(); }
  /// Whether that goes for all values from its first on, so that it can start nowhere else.
  bool remembers_all() const {
    return is<recipe::Recur>() ? !as<recipe::Recur>()->may_jump : is<recipe::Gather>() && !as<recipe::Gather>()->blocks;
  }
  /// A guess at the share of its rows that it writes. Memory that it does not touch takes no room in the cache.
  double likely_share() const { return is_gated || (is<recipe::Gather>() && width > 1) ? 1.0 / 16 : 1; }
  bool is_gate(std::size_t operand) const { return is_gated && operand + 1 == operands.size(); }
  /// Null unless it calls a function that has a life cycle.
  const host::PreparedCall* prepared() const;
  /// How its plugin's function takes a wide column. Null unless it has one that takes all slots at once.
  const host::PreparedCall::Slots* taken_slots() const;
  /// Whether it has a wide operand, but a kernel that takes each slot as an array of its own.
  bool takes_slots_apart() const {
    if (operands.empty() || operands[0].width == 1) return false;
    if (is<recipe::Call>()) return width > operands[0].width;
    return is<recipe::Recur, recipe::Summarise, recipe::Operate, recipe::Fold, recipe::Window>() &&
           taken_slots() == nullptr;
  }
  /// The index from which it must be computed, without a break, for the values from this one on to be right.
  std::int64_t start_for(std::int64_t index) const;

  /// Into the column that an operand views.
  Reach reach(std::size_t operand) const;
  /// Null unless it may reach for rows that do not exist.
  const Bounds* bounds() const;
  /// The part of that reach that exists, if the stream of its bounds ends at this index.
  Range reads(std::size_t operand, Range range, std::int64_t end = endless) const;
};

/// Says that a column does arithmetic for a stream, so that an overflow in it can be reported. A fold that has absorbed
/// another stream's products does them for that stream.
struct Blame {
  ColumnId column;
  StreamId stream;
  bool for_products = false;
};

} // namespace rql::engine
