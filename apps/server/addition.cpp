#include "apps/server/addition.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/limits.hpp"

namespace rql::server {
namespace {

/// Of one operand's records, which are kept for an addition while another operand holds it up.
constexpr std::int64_t most_bytes_behind = std::int64_t{64} << 20;

} // namespace

Addition::Addition(const std::shared_ptr<const plan::Plan>& plan, std::span<const plan::NodeId> own,
                   const Services& services, run::Options options, std::vector<OperandSource> sources,
                   run::Control& control, Fraction start)
    : operands_(std::move(sources)),
      ends_with_source_(options.ending == run::Ending::first_source && operands_.empty()),
      served_(plan, own, services, with_operands(std::move(options), *plan), control, start) {
  std::optional<Fraction> begins;
  for (const run::Target& target : served_.run().computation().targets)
    if (const Fraction time = target.emission_time(target.origin - 1); !begins || time < *begins) begins = time;
  if (reads_running_streams()) served_.skip_to(*begins);
}

run::Options Addition::with_operands(run::Options options, const plan::Plan& plan) {
  options.on_poll = [this] { budget_.check(); };
  if (reads_running_streams()) options.ending = run::Ending::input;
  options.supply = [this, &plan](const host::Declaration& declaration) -> std::unique_ptr<input::Source> {
    const auto operand = std::ranges::find(operands_, plan.find(declaration.stream), &OperandSource::source);
    return operand == operands_.end() ? nullptr : std::move(operand->records);
  };
  return options;
}

std::vector<Fraction> Addition::intervals() {
  std::vector<Fraction> all;
  for (const run::Target& target : served_.run().computation().targets) all.push_back(target.interval);
  return all;
}

void Addition::advance_to(const Fraction& time, bool is_rationed) {
  run::Run& run = served_.run();
  Fraction reachable = time - served_.start();
  for (const OperandSource& operand : operands_) {
    if (operand.served->run.is_abandoned())
      throw Error(Fault::run, fmt::format("it reads '{}', which has been dropped", abridged(operand.served->name())));
    const History& history = operand.served->history();
    if (history.has_ended()) continue;
    if (const Fraction due = (history.records().end() + 1 + operand.served->tail()) * operand.served->interval();
        due <= reachable)
      reachable = run.computation().extent.ticks().last_before(due);
  }
  if (is_rationed) budget_.open(std::max(reachable, run.now()).to_double());
  run.advance_to(reachable);
  budget_.close();
  if (run.now() + served_.start() >= time || run.is_finished()) return;

  for (const OperandSource& operand : operands_) {
    const std::int64_t behind =
        operand.served->history().records().end() - run::ticks_until(run.now(), operand.served->interval());
    if (behind > most_bytes_behind / static_cast<std::int64_t>(value::record_bytes(operand.served->schema())))
      throw Error(Fault::run, fmt::format("it has fallen more than {} MiB behind '{}'", most_bytes_behind >> 20,
                                          abridged(operand.served->name())));
  }
}

void Addition::run_out() {
  advance_to(limits::records / 2 * served_.run().computation().extent.ticks().shortest(), false);
}

bool Addition::is_far_behind() const {
  return !is_abandoned() && std::ranges::any_of(operands_, [](const OperandSource& operand) {
    return operand.served->history().records().bytes() > most_bytes_behind / 4;
  });
}

std::optional<Fraction> Addition::end_after(const Fraction& time, const Fraction& stride) {
  if (!ends_with_source_) return std::nullopt;
  run::Extent& extent = served_.run().computation().extent;
  // A stride starts at the next tick, at the latest.
  extent.foresee(time - served_.start() + extent.ticks().longest() + stride);
  return extent.stop() ? std::optional(*extent.stop() + served_.start()) : std::nullopt;
}

} // namespace rql::server
