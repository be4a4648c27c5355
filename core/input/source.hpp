// A declared stream's records, by index, whatever kind of file they come from.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include <rql/clock.hpp>

#include "core/value/columns.hpp"

namespace rql::input {

class Feed;
class Live;

/// How far a source is known to go.
struct Supply {
  /// The records below this index can be read.
  std::int64_t count = 0;
  /// Whether there are no more.
  bool ended = false;
};

/// One thread's way into a source.
class Cursor {
public:
  virtual ~Cursor() = default;

  /// Records that the source has reached and not released. They last until the next call.
  virtual value::Records read(std::int64_t first, std::size_t count) = 0;
  /// What the engine asks for: some of those records, from the first on. A source that has them in memory overrides it
  /// to show them where they lie. Any other copies no more than `most_copied`.
  virtual value::Columns view(std::int64_t first, std::size_t count, std::size_t most_copied) {
    return read(first, std::min(count, most_copied));
  }
};

/// One thread at a time moves a source along, while any number read from it through their cursors.
class Source {
public:
  virtual ~Source() = default;

  /// Makes the records below `wanted` readable. It falls short only at the end, or where a live source would block.
  virtual Supply reach(std::int64_t wanted) = 0;
  virtual std::unique_ptr<Cursor> cursor() = 0;

  /// When the first record was taken, if the caller who supplies the records knows.
  virtual std::optional<Time> start() const { return std::nullopt; }
  /// A guess at its length, for showing progress; 0 if there is none.
  virtual double likely_length() const { return 0; }
  /// Whether it holds in memory what lies between release() and reach(), because it cannot be read again.
  virtual bool is_sequential() const { return false; }
  /// Whether the caller may add records after the end that reach() reports.
  virtual bool may_grow() const { return false; }
  /// Promises that no record below this index will be read.
  virtual void release(std::int64_t /*before*/) {}
  /// Null unless it is live.
  virtual Live* live() { return nullptr; }
  /// Of one that goes on past the end of its file: the records in the file, once that end has been met.
  virtual std::optional<std::int64_t> file_length() const { return std::nullopt; }
  /// Reports a fault in how the source ends. That comes last, because a bad value before it is the likelier cause.
  virtual void check_end() {}
};

} // namespace rql::input
