#include "apps/librql/table_sink.hpp"

#include <utility>

namespace rql::api {

void TableSink::want(plan::NodeId node, std::shared_ptr<const Stream> stream, plan::Spacing spacing) {
  Wanted& wanted = *(wanted_[node] = std::make_unique<Wanted>());
  wanted.table = std::make_unique<Table>(stream, stream->origin, form_);
  wanted.origin = stream->origin;
  wanted.is_dense = spacing == plan::Spacing::dense;
  needs_order_ |= !wanted.is_dense;
  wanted.stream = std::move(stream);
}

std::unique_ptr<Table> TableSink::hand_over(plan::NodeId node) {
  const auto found = wanted_.find(node);
  if (found == wanted_.end()) return nullptr;
  Wanted& wanted = *found->second;
  wanted.table->origin = wanted.origin;
  wanted.table->trim();
  return std::exchange(wanted.table, std::make_unique<Table>(wanted.stream, wanted.table->end(), form_));
}

void TableSink::note_clocks() {
  for (const auto& [node, wanted] : wanted_)
    wanted->table->set_clock(wanted->target->clock, wanted->target->index_offset);
}

std::vector<run::Subscription> TableSink::subscriptions() const {
  std::vector<run::Subscription> all;
  all.reserve(wanted_.size());
  for (const auto& [node, wanted] : wanted_)
    all.push_back(
        {.stream = node, .records = !wanted->is_dense, .receiver = wanted->is_dense ? wanted.get() : nullptr});
  return all;
}

void TableSink::open(const run::Computation& computation) {
  for (auto& [node, wanted] : wanted_) {
    wanted->target = &computation.target(node);
    wanted->origin = wanted->target->handed_as(wanted->target->origin);
    wanted->table->first = wanted->target->handed_as(wanted->target->own.first);
  }
}

void TableSink::take(const run::Results& results, std::any& /*draft*/) {
  for (const auto& [node, wanted] : wanted_) {
    if (wanted->is_dense) continue;
    value::Records records = results.own_records(*wanted->target);
    if (wanted->target->is_sparse())
      for (std::size_t each = 0; std::int64_t& index : wanted->table->add_indices(records.count))
        index = records.index(each++);
    records.first = wanted->table->end();
    wanted->table->put(records);
  }
}

void TableSink::Wanted::expect_end(std::int64_t index) {
  table->expect(std::min(index, target->own.end) - table->first);
}

void TableSink::Wanted::put(const value::Columns& columns) {
  const engine::Range own =
      run::overlap({columns.first, columns.first + static_cast<std::int64_t>(columns.count)}, target->own);
  if (!own.empty()) table->put(columns.part(own.first, own.size()));
}

} // namespace rql::api
