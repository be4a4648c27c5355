#include "core/engine/evaluator.hpp"

#include "core/engine/machine.hpp"
#include "core/engine/operations/warm_up.hpp"

namespace rql::engine {

struct Evaluator::Own {
  explicit Own(Machine& machine, std::vector<Outcome> earlier = {}) : thread(machine), outcomes(std::move(earlier)) {}

  Machine::Thread thread;
  std::vector<Outcome> outcomes;
};

Evaluator::Evaluator(const Program& program, RecordSupplier& supplier)
    : Evaluator(std::make_shared<Machine>(program.lowered(), supplier)) {}

Evaluator::Evaluator(std::shared_ptr<Machine> machine)
    : machine_(std::move(machine)), own_(std::make_unique<Own>(*machine_)) {}
Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

Evaluator Evaluator::sibling() const { return Evaluator(machine_); }

void Evaluator::help_until(const std::function<bool()>& is_over) {
  for (int moments = 0; !is_over();)
    if (machine_->help(own_->thread))
      moments = 0;
    else
      idle(moments++);
}

void Evaluator::send_to(StreamId stream, value::ColumnReceiver& receiver, bool keeps_rows) {
  const std::size_t place = machine_->places(stream).records;
  own_->outcomes.resize(std::max(own_->outcomes.size(), place + 1));
  own_->outcomes[place].receiver = &receiver;
  own_->outcomes[place].wants_rows = keeps_rows;
}

void Evaluator::note_ends(std::span<const std::int64_t> ends) { machine_->note_ends(ends); }

void Evaluator::evaluate(std::span<const Range> ranges) {
  for (;;) {
    try {
      return machine_->evaluate(own_->thread, ranges, own_->outcomes);
    } catch (const TooShortAWarmUp&) {
      // Only a machine without siblings jumps, so nobody else holds this one.
      machine_ = machine_->looking_further_back();
      own_ = std::make_unique<Own>(*machine_, std::move(own_->outcomes));
    }
  }
}

std::vector<std::int64_t> Evaluator::catch_up(std::span<const std::int64_t> next,
                                              std::span<const std::int64_t> available) {
  return machine_->catch_up(own_->thread, next, available);
}

value::Records Evaluator::records(StreamId stream) const {
  return own_->outcomes.at(machine_->places(stream).records).records();
}

std::span<const std::int64_t> Evaluator::firings(StreamId stream, std::size_t rule) const {
  return own_->outcomes.at(machine_->places(stream).rules.at(rule)).firings;
}

std::vector<StreamId> Evaluator::overflowed() const { return machine_->overflowed(); }

} // namespace rql::engine
