#include "core/engine/evaluator.hpp"

#include "core/engine/machine.hpp"

namespace rql::engine {

Evaluator::Evaluator(const Program& program, RecordSupplier& input)
    : machine_(std::make_unique<Machine>(program.lowered(), input)) {}

Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

void Evaluator::evaluate(std::span<const Range> ranges) { machine_->evaluate(ranges); }

value::Records Evaluator::records(StreamId stream) const { return machine_->sinks(stream).records->records(); }

std::span<const std::int64_t> Evaluator::firings(StreamId stream, std::size_t rule) const {
  return machine_->sinks(stream).rules.at(rule)->firings();
}

std::vector<StreamId> Evaluator::overflowed() const { return machine_->overflowed(); }

} // namespace rql::engine
