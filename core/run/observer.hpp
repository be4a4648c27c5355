// A sink that calls functions with the records and firings of every SELECT.
#pragma once

#include <functional>

#include "core/run/sink.hpp"

namespace rql::run {

/// The calls come in time order for each stream and each rule, and never two at once.
class Observer final : public Sink {
public:
  /// The records last only for the call.
  using OnRecords = std::function<void(std::string_view stream, const value::Records& records)>;
  using OnFiring = std::function<void(std::string_view stream, std::string_view rule, std::int64_t index)>;

  /// Either function may be empty.
  Observer(const plan::Plan& plan, OnRecords on_records, OnFiring on_firing = {})
      : plan_(plan), on_records_(std::move(on_records)), on_firing_(std::move(on_firing)) {}

  std::vector<Subscription> subscriptions() const override;
  void open(const Computation& computation) override;
  void take(const Results& results, std::any& draft) override;

private:
  const plan::Plan& plan_;
  OnRecords on_records_;
  OnFiring on_firing_;
  std::vector<const Target*> targets_;
};

/// The records of every SELECT.
std::vector<Subscription> every_query(const plan::Plan& plan);

} // namespace rql::run
