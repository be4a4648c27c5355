// One aggregate, over blocks of any length. It is of one slot, unless a plugin takes all at once.
#pragma once

#include <memory>
#include <span>

#include "core/engine/buffer.hpp"
#include "core/value/scalar.hpp"

namespace rql::engine {

/// A block comes in any number of calls of add(), and then one of finish(). Each has at least one row.
class Tally {
public:
  virtual ~Tally() = default;

  virtual void add(std::span<const Slice> arguments, std::size_t rows) = 0;
  /// There is a place for each of the aggregate's results.
  virtual void finish(std::span<const Slice> arguments, std::size_t rows, std::span<value::Scalar> results) = 0;

  bool overflowed = false;
};

/// For an argument of this type, which is also that of the result.
std::unique_ptr<Tally> make_built_in_tally(Aggregate aggregate, Type type);

} // namespace rql::engine
