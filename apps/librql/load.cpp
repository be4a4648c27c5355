// rql_load: a stored stream as a table.
#include <algorithm>

#include "apps/librql/boundary.hpp"
#include "apps/librql/table.hpp"
#include "core/run/replay.hpp"

namespace rql::api {
namespace {

struct Filling final : value::ColumnReceiver {
  explicit Filling(Table& filled) : table(filled) {}

  void expect_end(std::int64_t index) override { table.expect(index - table.first); }
  void put(const value::Columns& columns) override { table.put(columns); }

  Table& table;
};

std::unique_ptr<Table> load_table(const storage::Address& address, const Report& report) {
  storage::Artifact artifact(address, report);
  const storage::Positions positions = artifact.positions();
  const storage::Timing timing = artifact.timing().value_or(storage::Timing{.interval = 0});
  auto table = std::make_unique<Table>(
      std::make_shared<Stream>(artifact.stream(), RQL_LOADED, artifact.shown_schema(), timing.interval, timing.first,
                               artifact.label() ? artifact.label()->axis : std::nullopt),
      timing.first + positions.begin);

  Filling filling(*table);
  const std::vector<std::int64_t> indices = run::replay(artifact, table->first, filling);
  std::ranges::transform(indices, table->add_indices(indices.size()).begin(),
                         [&](std::int64_t index) { return timing.first + index; });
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
