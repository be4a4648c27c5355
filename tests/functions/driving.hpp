// Driving a function that has a life cycle over a column of DOUBLEs, in batches that are cut at will.
#pragma once

#include <functional>

#include "calling.hpp"
#include "core/host/calls.hpp"

namespace rql::test {

/// A row that is NULL holds a value that would spoil any result that read it.
using Signal = std::vector<std::optional<double>>;

/// The sizes of the batches, one for each call.
using Cuts = std::function<std::size_t()>;

Cuts cuts_of(std::size_t rows);
Cuts random_cuts(unsigned seed);

class Driver {
public:
  /// Every parameter is a DOUBLE. Throws host::PreparedCall::Refusal.
  Driver(const host::Functions& functions, std::string_view name, host::CallSite site);

  /// The results of one instance that is given the rows from `first` on, with the same signal for each parameter. An
  /// aggregate gives every `step`-th window, and an operator the slots of each record whose excerpt is there.
  Signal run(const Signal& signal, const Cuts& cuts, std::int64_t first = 0, std::int64_t step = 1) const;

  const host::PreparedCall& call() const { return call_; }

private:
  host::PreparedCall call_;
};

/// The number of the setting at fault, or "call", and the reason; or "accepted".
std::string refusal_of(const host::Functions& functions, std::string_view name, host::CallSite site);

bool have_same_bits(std::span<const std::optional<double>> a, std::span<const std::optional<double>> b);

} // namespace rql::test
