#include "core/run/sinks.hpp"

#include "core/run/storing.hpp"

namespace rql::run {

Sinks::Sinks(const plan::Plan& plan, const pipeline::Deployment& deployment, const Computation& computation,
             const Options& options, const Report& report, Interrupts& interrupts)
    : computation_(computation), observer_(options.observer), plan_(plan), interrupts_(interrupts),
      staged_(options.storing && !writes_in_place(plan, options)),
      printing_(plan, computation.targets, options, interrupts),
      session_(options.storing
                   ? std::make_unique<storage::Session>(
                         storage_setup(plan, deployment, computation.sources, computation.targets, options), report)
                   : nullptr),
      actions_(plan, computation.targets, options.observer, session_.get(), report) {}

bool Sinks::needs_order() const {
  return (session_ && !staged_) || printing_.is_active() || actions_.any() || observer_.on_records;
}

void Sinks::prepare(const Results& results, Printing::Text& text) {
  if (staged_) store(results);
  if (!printing_.is_active()) return;
  printing_.start(&results, computation_.extent);
  if (!runs_commands()) printing_.format(results, text);
}

void Sinks::take(const Results& results, Printing::Text& text) {
  if (!actions_.any()) return emit(results, text);
  actions_.take(results, [&](const Results& piece) { emit(piece, text); }, [&] { return interrupts_.pending(); });
}

void Sinks::store(const Results& results) {
  std::size_t output = 0;
  for (const Target& target : computation_.targets) {
    if (!target.stored) continue;
    if (!results.own(target).empty()) session_->write(output, results.own_records(target));
    ++output;
  }
}

void Sinks::emit(const Results& results, Printing::Text& text) {
  if (!staged_) store(results);
  if (runs_commands()) printing_.format(results, text);
  printing_.print(text);
  if (!observer_.on_records) return;
  for (const Target& target : computation_.targets)
    if (plan_.kind(target.node) == Kind::query && !results.own(target).empty())
      observer_.on_records(target.name, results.own_records(target));
}

Summary Sinks::commit() {
  printing_.start(nullptr, computation_.extent);
  printing_.finish();
  Summary summary;
  summary.firings = actions_.firing_counts();
  if (!session_) return summary;
  session_->commit();
  for (const Target& target : computation_.targets) {
    if (!target.stored) continue;
    const std::size_t output = summary.stored.size();
    const storage::Totals totals = session_->totals(output);
    summary.stored.push_back({std::string(target.name), totals.records, totals.nulls, session_->location(output)});
  }
  return summary;
}

} // namespace rql::run
