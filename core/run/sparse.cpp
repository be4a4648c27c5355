#include "core/run/sparse.hpp"

namespace rql::run {

std::vector<value::Records> consecutive_runs(const value::Records& records, const value::Schema& schema) {
  if (records.count == 0) return {};
  if (records.offsets == nullptr) return {records};
  const std::size_t bytes = value::record_bytes(schema);
  const std::size_t slots = value::slot_count(schema);
  std::vector<value::Records> runs;
  for (std::size_t each = 0; each < records.count; ++each) {
    if (each == 0 || records.index(each) != records.index(each - 1) + 1)
      runs.push_back({records.index(each), 0, records.bytes + each * bytes,
                      records.valid != nullptr ? records.valid + each * slots : nullptr});
    ++runs.back().count;
  }
  return runs;
}

value::Records with_nulls_between(const value::Records& records, const value::Schema& schema, engine::Range range,
                                  input::Batch& room) {
  room.clear();
  const auto fill_up_to = [&](std::int64_t index) {
    if (const std::size_t missing = index - range.first - room.size(); missing > 0) room.append_nulls(missing);
  };
  for (const value::Records& run : consecutive_runs(records, schema)) {
    fill_up_to(run.first);
    room.append(run);
  }
  fill_up_to(range.end);
  return room.view(range.first);
}

value::Records at_every_index(const Results& results, const Target& target, const value::Schema& schema,
                              input::Batch& room) {
  value::Records records = results.own_records(target);
  if (target.spacing == plan::Spacing::dense) return records;
  if (target.spacing == plan::Spacing::single) records.first = results.own(target).end - 1;
  return with_nulls_between(records, schema, results.own(target), room);
}

} // namespace rql::run
