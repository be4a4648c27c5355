#include "apps/librql/table_sink.hpp"

#include <utility>

namespace rql::api {

void TableSink::want(plan::NodeId node, std::shared_ptr<const Stream> stream) {
  auto table = std::make_unique<Table>(stream, stream->origin);
  wanted_[node] = {std::move(stream), std::move(table)};
}

std::unique_ptr<Table> TableSink::hand_over(plan::NodeId node) {
  const auto found = wanted_.find(node);
  if (found == wanted_.end()) return nullptr;
  Wanted& wanted = found->second;
  wanted.table->trim();
  return std::exchange(wanted.table, std::make_unique<Table>(wanted.stream, wanted.table->end()));
}

std::vector<run::Subscription> TableSink::subscriptions() const {
  std::vector<run::Subscription> all;
  all.reserve(wanted_.size());
  for (const auto& [node, wanted] : wanted_) all.push_back({node});
  return all;
}

void TableSink::open(const run::Computation& computation) {
  for (auto& [node, wanted] : wanted_) {
    wanted.target = &computation.target(node);
    wanted.table->first = wanted.target->own.first;
  }
}

void TableSink::prepare(const run::Results& results, std::any& /*draft*/) {
  for (const auto& [node, wanted] : wanted_) {
    const value::Records records = results.own_records(*wanted.target);
    if (records.count == 0) continue;
    if (const std::int64_t end = results.ends[wanted.target->stream]; end != engine::endless)
      wanted.table->reserve(std::min(end, wanted.target->own.end) - wanted.table->first);
    wanted.table->put(records);
  }
}

} // namespace rql::api
