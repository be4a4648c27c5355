// A sink that calls functions with the records and firings of every SELECT.
#pragma once

#include <functional>

#include "core/plan/streams.hpp"
#include "core/run/computation.hpp"

namespace rql::test {

/// The calls come in time order for each stream and each rule, and never two at once.
class Observer final : public run::Sink {
public:
  /// The records last only for the call.
  using OnRecords = std::function<void(std::string_view stream, const value::Records& records)>;
  using OnFiring = std::function<void(std::string_view stream, std::string_view rule, std::int64_t index)>;

  Observer(const plan::Plan& plan, OnRecords on_records, OnFiring on_firing)
      : plan_(plan), on_records_(std::move(on_records)), on_firing_(std::move(on_firing)) {}

  std::vector<run::Subscription> subscriptions() const override {
    std::vector<run::Subscription> all = run::every_query(plan_);
    for (run::Subscription& each : all) each.firings = !plan::rules(plan_, each.stream).empty();
    return all;
  }

  void open(const run::Computation& computation) override { targets_ = computation.targets_of(*this); }

  void take(const run::Results& results, std::any& /*draft*/) override {
    for (const run::Target* target : targets_) {
      if (const value::Records records = results.own_records(*target); records.count > 0)
        on_records_(target->name, records);
      for (const plan::NodeId rule : plan::rules(plan_, target->node))
        for (const std::int64_t index : results.firings(*target, plan_.position(rule), results.own(*target)))
          on_firing_(target->name, plan::name(plan_, rule), target->handed_as(index));
    }
  }

private:
  const plan::Plan& plan_;
  OnRecords on_records_;
  OnFiring on_firing_;
  std::vector<const run::Target*> targets_;
};

} // namespace rql::test
