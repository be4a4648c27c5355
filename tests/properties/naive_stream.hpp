// The oracle: streams that compute one record at a time, and find their origins, tails and ends by search.
#pragma once

#include <functional>
#include <limits>
#include <map>
#include <memory>

#include <rql/fraction.hpp>

#include "tests/properties/naive_value.hpp"

namespace rql::naive {

using Record = std::vector<Value>;

inline constexpr std::int64_t no_end = std::numeric_limits<std::int64_t>::max();

struct Expression {
  Shape shape;
  /// Its value at an index of its input.
  std::function<Value(std::int64_t n)> at;
  /// How many records before that index must exist.
  std::int64_t reach = 0;
  /// Whether it has a value only at the end of each block of an EVERY.
  bool is_of_blocks = false;
  /// How many records after that index it reads, if they exist.
  std::int64_t ahead = 0;
};

struct Stream;
using StreamPtr = std::shared_ptr<Stream>;

/// A source, a SELECT, or a part of a FROM clause.
struct Stream {
  struct Read {
    Stream* operand;
    std::int64_t index;
    /// If not, the record is waited for, but done without if the operand ends before it.
    bool is_needed = true;
  };

  /// What a FROM clause writes for it.
  std::string text;
  Fraction interval;
  std::vector<Shape> shapes;
  std::vector<StreamPtr> operands = {};
  /// The records that record n is made from, and how.
  std::function<std::vector<Read>(std::int64_t n)> reads = {};
  std::function<Record(std::int64_t n, const std::vector<const Record*>& read)> make = {};

  std::int64_t origin = 0;
  std::int64_t tail = 0;
  std::int64_t end = no_end;
  std::map<std::int64_t, Record> known = {};
  /// Of a sparse stream: whether it has a record at an index. The others are NULL.
  std::function<bool(std::int64_t n)> has = {};
  /// Whether that is one record, which a run shows at index 0.
  bool is_single = false;
  /// If its slots are channels along an axis: the position of each slot of a channel.
  std::vector<double> axis = {};

  const Record& record(std::int64_t n);
  bool exists(std::int64_t n) const { return !has || has(n); }
  std::int64_t width() const { return std::ssize(shapes); }
  /// The slots that one ACROSS folds.
  std::int64_t length() const { return axis.empty() ? width() : std::ssize(axis); }
  double position(std::int64_t slot) const { return axis.empty() ? slot : axis[slot % length()]; }
};

/// Origin and tail are right only while they and the terms of all ratios of intervals stay well below this.
inline constexpr std::int64_t search_horizon = 600;

/// It wraps around.
StreamPtr source(const std::string& name, Fraction interval, std::vector<Record> records);

/// How a SELECT cuts up its input.
struct Blocks {
  /// The records in each, on average.
  Fraction records = 1;
  bool is_partial = false;
  /// For WHILE, a stream of one slot.
  StreamPtr condition = {};
  bool is_whole = false;

  bool ends_anywhere() const { return condition || is_whole; }
  bool is_even() const { return records.denominator() == 1 && !is_partial && !ends_anywhere(); }
  /// The first row of the block that holds this one.
  std::int64_t first_of(std::int64_t row) const;
};

/// With no fields, SELECT *.
StreamPtr select(const std::string& name, const StreamPtr& from, const std::vector<Expression>& fields,
                 const Blocks& blocks = {});
/// The condition is a stream of one slot.
StreamPtr where(const StreamPtr& a, const StreamPtr& condition);

/// The one record of EVERY ALL, as a constant source.
StreamPtr repeated(Stream& whole, Fraction interval);
/// The bundled operator.
StreamPtr around(const StreamPtr& a, std::int64_t from, std::int64_t to);

StreamPtr sum(const StreamPtr& a, const StreamPtr& b);
StreamPtr interleave(const StreamPtr& a, const StreamPtr& b);
StreamPtr shift(const StreamPtr& a, std::int64_t distance);
/// `sign` is one of - & %.
StreamPtr resample(const StreamPtr& a, char sign, Fraction argument);
StreamPtr window(const StreamPtr& a, std::int64_t step, std::int64_t length);
StreamPtr reduce(const StreamPtr& a, const std::string& name);

/// The phases of the oldest and the newest record that an operator of probes.cpp reads.
std::pair<std::int64_t, std::int64_t> reach_of_probe(const std::string& name);
/// What it makes of the values from `oldest` to `newest`, of which those from `first` up to `end` exist.
Value probed(const std::string& name, std::int64_t oldest, std::int64_t newest, std::int64_t first, std::int64_t end,
             const std::function<Value(std::int64_t)>& at);
StreamPtr probe(const StreamPtr& a, const std::string& name, Fraction interval);

} // namespace rql::naive
