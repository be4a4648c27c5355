// The record that a stream's FROM yields, as columns.
#pragma once

#include <map>

#include "core/engine/lowering/builder.hpp"
#include "core/engine/timetable.hpp"
#include "core/host/columns.hpp"
#include "core/plan/layouts.hpp"
#include "core/plan/spacing.hpp"

namespace rql::engine {

/// The columns that hold the slots of one record, in order.
class Record {
public:
  void append(const Slots& slots) {
    parts_.push_back(slots);
    ends_.push_back(width() + slots.count);
  }

  std::int64_t width() const { return ends_.empty() ? 0 : ends_.back(); }
  const std::vector<Slots>& parts() const { return parts_; }
  /// This slot, and those after it that lie in the same column.
  Slots from(std::int64_t slot) const;

private:
  std::vector<Slots> parts_;
  std::vector<std::int64_t> ends_;
};

/// What the lowering of every stream shares.
struct Lowering {
  const plan::Plan& streams;
  const Timetable& timetable;
  host::ColumnCalls& calls;
  Builder builder;
  plan::Layouts layouts;
  /// By stream.
  std::vector<Record> records;
  std::vector<plan::Spacing> spacings;
  /// Of a stream that is not dense: what is true where it has a record.
  std::vector<std::optional<Slots>> gates;

  std::string_view name_of(StreamId stream) const;
};

/// The slots that a list or a rule reads. Each is lowered when it is first asked for.
class Input {
public:
  /// Reads the record that the stream's FROM yields; or for its rules, its own.
  Input(Lowering& lowering, StreamId stream, bool for_rules);

  bool is_for_rules() const { return is_direct_ && rows_ == stream_; }
  const Fraction& interval() const { return lowering_.timetable[rows_].interval; }
  /// The stream that begins and ends where it does.
  StreamId rows() const { return rows_; }
  /// The first index at which it exists.
  std::int64_t first() const { return lowering_.timetable[rows_].first; }
  /// Its records for each of the stream's own.
  Ratio ratio() const { return is_direct_ && rows_ != stream_ ? operand(0).reach.ratio : Ratio{}; }
  /// The stream's EVERY or WHILE, if the list is to read it and there is one.
  plan::NodeId blocks() const {
    return rows_ != stream_ && lowering_.streams.kind(from_) == Kind::every ? from_ : plan::NodeId::none;
  }
  StreamId stream() const { return stream_; }
  /// If it is not dense: what is true where it has a record. Elsewhere its slots are NULL.
  const std::optional<Slots>& gate() const { return lowering_.gates[rows_]; }
  /// Whether expressions see only the indices at which the gate is open. If so, index() is NULL at the others, and
  /// recurrences skip them. That is the rule for a sparse input, with one exception. The list under EVERY or WHILE, and
  /// the condition of a WHILE, see every index of it, unless the same SELECT has a WHERE.
  bool hides_gaps() const;

  Shape shape(std::int64_t slot) const;
  /// How many slots, from this one on, lie side by side in one column.
  std::int64_t extent(std::int64_t slot) const;
  /// They must have one shape.
  Slots slots(std::int64_t first, std::int64_t count);

private:
  const Timetable::Operand& operand(std::size_t side) const { return lowering_.timetable[stream_].operands[side]; }
  const Record& record(std::size_t side) const { return lowering_.records[operand(side).stream]; }

  /// No more than extent() allows.
  Slots lower(std::int64_t slot, std::int64_t count);
  Slots slid(std::int64_t slot);
  Slots operate(std::span<const Slots> operands);

  Lowering& lowering_;
  StreamId stream_;
  plan::NodeId from_;
  /// Whether the slots are those of the stream `rows_` as they stand, with no operator to lower.
  bool is_direct_;
  StreamId rows_;
  /// By first slot and count.
  std::map<std::pair<std::int64_t, std::int64_t>, Slots> lowered_;
  /// The one column from which all its slots come, for the operators that make one.
  std::optional<Slots> whole_;
};

} // namespace rql::engine
