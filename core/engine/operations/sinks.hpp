// The operations that hand results to the Evaluator's caller.
#pragma once

#include <vector>

#include "core/engine/operations/operation.hpp"
#include "core/value/records.hpp"

namespace rql::engine {

class Sink : public Operation {
public:
  /// Forgets the last call's results. The blocks that follow cover this range, in order.
  virtual void start(Range range) = 0;
};

/// Packs fields into records as they are stored.
class RecordSink final : public Sink {
public:
  explicit RecordSink(const Column& column);

  void start(Range range) override;
  void run(Block& block) override;
  value::Records records() const;

private:
  void pack_values(Block& block, std::byte* records) const;
  void pack_masks(Block& block, std::size_t row);

  std::span<const View> fields_;
  std::size_t record_bytes_ = 0;
  Range range_;
  Bytes bytes_;
  Bytes valid_;
  bool has_nulls_ = false;
};

/// Lists the records at which a rule fires.
class FiringSink final : public Sink {
public:
  void start(Range /*range*/) override { firings_.clear(); }
  void run(Block& block) override;
  std::span<const std::int64_t> firings() const { return firings_; }

private:
  std::vector<std::int64_t> firings_;
};

} // namespace rql::engine
