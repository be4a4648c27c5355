// rql_load: a stored stream as a table.
#include "apps/librql/boundary.hpp"
#include "apps/librql/table.hpp"
#include "core/storage/artifact.hpp"

namespace rql::api {
namespace {

std::unique_ptr<Table> load_table(const storage::Address& address, const Report& report) {
  storage::Artifact artifact(address, report);
  const storage::Positions positions = artifact.positions();
  const storage::Timing timing = artifact.timing().value_or(storage::Timing{.interval = 0});
  auto table = std::make_unique<Table>(
      std::make_shared<Stream>(artifact.stream(), RQL_LOADED, artifact.shown_schema(), timing.interval, timing.first,
                               artifact.label() ? artifact.label()->axis : std::nullopt),
      timing.first + positions.begin);

  // The table closes up round missing segments, and from the first of them on it needs every record's index.
  std::vector<std::int64_t> indices;
  artifact.read_shown(positions, [&](value::Records records) {
    if (timing.first + records.first != table->end() || artifact.is_sparse()) {
      while (std::ssize(indices) < table->count) indices.push_back(table->first + std::ssize(indices));
      for (std::size_t each = 0; each < records.count; ++each) indices.push_back(timing.first + records.index(each));
    }
    records.first = table->end();
    table->put(records);
  });
  if (!indices.empty()) table->set_indices(std::move(indices));
  table->set_clock(artifact.clock());
  table->trim();
  return table;
}

} // namespace
} // namespace rql::api

RqlTable* rql_load(const char* stream, const char* data, RqlMessages* messages) {
  using namespace rql::api;
  return attempt<RqlTable*>(messages, nullptr, [&] {
    rql::storage::Address address{required(stream, "the stream")};
    if (data != nullptr) address.data = data;
    return load_table(address, report_to(messages)).release();
  });
}
