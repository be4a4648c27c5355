#include "apps/verify/random/trial.hpp"

#include "core/input/arrays.hpp"

namespace rql::check {
namespace {

/// A table in the form that a run can read.
struct PackedTable {
  explicit PackedTable(const Table& table) : records(table.packed()), arrays{std::ssize(records)} {
    for (const value::Scalar& each : table.values) nulls.push_back(value::is_null(each) ? 1 : 0);
    for (const value::SlotGroup& group : value::slot_groups(table.schema))
      arrays.matrices.push_back(
          {group.first_slot,
           group.slots,
           {records.data() + group.byte, group.record_bytes, group.shape.bytes()},
           value::Strided<const std::uint8_t>{nulls.data(), group.record_slots, 1}.from(0, group.first_slot),
           true});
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
