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
  void want(plan::NodeId node, std::shared_ptr<const Stream> stream);
  /// The records since the last call, or null if the stream is not wanted. Only between the steps of the run.
  std::unique_ptr<Table> hand_over(plan::NodeId node);
  /// Notes the dates of the records so far. It comes after each step, while the run is still there.
  void note_clocks();

  std::vector<run::Subscription> subscriptions() const override;
  void open(const run::Computation& computation) override;
  bool needs_order() const override { return false; }

private:
  struct Wanted final : value::ColumnReceiver {
    void expect_end(std::int64_t index) override;
    void put(const value::Columns& columns) override;

    std::shared_ptr<const Stream> stream;
    std::unique_ptr<Table> table;
    const run::Target* target = nullptr;
    std::int64_t origin = 0;
  };

  Table::Form form_;
  std::map<plan::NodeId, std::unique_ptr<Wanted>> wanted_;
};

} // namespace rql::api
