#include "core/engine/evaluator.hpp"

#include "core/engine/machine.hpp"

namespace rql::engine {

Evaluator::Evaluator(const Program& program, RecordSupplier& supplier)
    : Evaluator(std::make_shared<Machine>(program.lowered(), supplier)) {}

Evaluator::Evaluator(std::shared_ptr<Machine> machine) : machine_(std::move(machine)) {}
Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

Evaluator Evaluator::sibling() const { return Evaluator(machine_); }

void Evaluator::evaluate(std::span<const Range> ranges) { machine_->evaluate(ranges, outcomes_); }

std::vector<std::int64_t> Evaluator::catch_up(std::span<const std::int64_t> next,
                                              std::span<const std::int64_t> available) {
  return machine_->catch_up(next, available);
}

value::Records Evaluator::records(StreamId stream) const {
  return outcomes_.at(machine_->places(stream).records).records();
}

std::span<const std::int64_t> Evaluator::firings(StreamId stream, std::size_t rule) const {
  return outcomes_.at(machine_->places(stream).rules.at(rule)).firings;
}

std::vector<StreamId> Evaluator::overflowed() const { return machine_->overflowed(); }

} // namespace rql::engine
