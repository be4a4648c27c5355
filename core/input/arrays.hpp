// Sources whose records come from the caller's memory.
#pragma once

#include <vector>

#include "core/input/record_queue.hpp"

namespace rql::input {

/// Records in the caller's arrays. It owns nothing.
struct Arrays {
  std::int64_t records = 0;
  /// They hold every slot, in order.
  std::vector<value::Matrix> matrices = {};
  /// When the first was taken, if that is known.
  std::optional<Time> start = {};

  value::Columns view() const { return {0, static_cast<std::size_t>(records), matrices}; }
};

/// Reads the arrays where they lie, so they must outlive it.
std::unique_ptr<Source> array_source(value::Schema schema, Arrays arrays);

/// Takes records chunk by chunk, and keeps those that may still be wanted. It ends where the last chunk does.
class PushedSource final : public Source {
public:
  explicit PushedSource(value::Schema schema) : schema_(std::move(schema)), packed_(schema_), kept_(schema_) {}

  /// Copies the records.
  void push(const Arrays& chunk);
  void set_start(const Time& start) { start_ = start; }
  /// Makes its only record follow itself for ever. Nothing may be pushed after that.
  void repeat() { repeats_ = true; }

  Supply reach(std::int64_t wanted) override;
  std::optional<Time> start() const override { return start_; }
  std::unique_ptr<Cursor> cursor() override;
  bool may_grow() const override { return true; }
  void release(std::int64_t before) override { kept_.release(before); }

private:
  class KeptCursor;

  value::Schema schema_;
  Batch packed_;
  RecordQueue kept_;
  std::optional<Time> start_;
  bool repeats_ = false;
};

} // namespace rql::input
