// The sink that keeps streams in tables until the caller takes them.
#pragma once

#include <map>

#include "apps/librql/table.hpp"
#include "core/run/computation.hpp"

namespace rql::api {

class TableSink final : public run::Sink {
public:
  explicit TableSink(Table::Form form) : form_(form) {}

  /// Only before the sink is opened.
  void want(plan::NodeId node, std::shared_ptr<const Stream> stream, plan::Spacing spacing);
  /// The records since the last call, or null if the stream is not wanted. Only between the steps of the run.
  std::unique_ptr<Table> hand_over(plan::NodeId node);
  /// Notes the dates of the records so far. It comes after each step, while the run is still there.
  void note_clocks();

  std::vector<run::Subscription> subscriptions() const override;
  void open(const run::Computation& computation) override;
  bool needs_order() const override { return needs_order_; }
  void take(const run::Results& results, std::any& draft) override;

private:
  struct Wanted final : value::ColumnReceiver {
    void expect_end(std::int64_t index) override;
    void put(const value::Columns& columns) override;

    std::shared_ptr<const Stream> stream;
    std::unique_ptr<Table> table;
    const run::Target* target = nullptr;
    std::int64_t origin = 0;
    /// Only the records of a dense stream know their place in the table, and so can be put there by any thread.
    bool is_dense = true;
  };

  Table::Form form_;
  bool needs_order_ = false;
  std::map<plan::NodeId, std::unique_ptr<Wanted>> wanted_;
};

} // namespace rql::api
