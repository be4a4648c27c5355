#include "apps/verify/random/trial.hpp"

#include "core/input/arrays.hpp"

namespace rql::check {
namespace {

/// A table in the form that a run can read.
struct PackedTable {
  explicit PackedTable(const Table& table) : records(table.packed()), arrays{std::ssize(records)} {
    for (const value::Scalar& each : table.values) nulls.push_back(value::is_null(each) ? 1 : 0);
    const auto record_bytes = static_cast<std::ptrdiff_t>(records.record_bytes());
    const auto width = static_cast<std::ptrdiff_t>(table.width());
    const std::byte* values = records.data();
    for (const value::Field& field : table.schema)
      for (std::int64_t element = 0; element < field.count; ++element, values += field.shape.bytes())
        arrays.columns.push_back({values, record_bytes, &nulls[arrays.columns.size()], width});
  }

  input::Batch records;
  std::vector<std::uint8_t> nulls;
  input::Arrays arrays;
};

} // namespace

run::Options reading(const SourceData& data) {
  const auto tables = std::make_shared<std::map<std::string, PackedTable>>();
  for (const auto& [name, table] : data) tables->try_emplace(name, table);
  run::Options options;
  options.supply = [tables](const host::Declaration& declaration) {
    const auto found = tables->find(declaration.stream);
    return found != tables->end() ? input::array_source(declaration.schema, found->second.arrays) : nullptr;
  };
  return options;
}

Query query_of(const Sketch& sketch, const Repertoire& repertoire) {
  return {{"query.rql", repertoire.with_real_paths(text_of(sketch))}};
}

void examine(Variants& variants, Counterexample& trial) {
  Examination examination(variants, reading(trial.data));
  try {
    trial.findings = examination.findings(false);
  } catch (const Error& error) {
    const std::optional<std::size_t> part = examination.failing_part();
    if (!part) throw;
    trial.failure = {*part, error};
  }
}

} // namespace rql::check
