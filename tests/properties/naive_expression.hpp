// The oracle's expressions. Each gives its value at any index of its input, straight from its definition.
#pragma once

#include <set>

#include "apps/verify/random/sketch.hpp"
#include "tests/properties/naive_stream.hpp"

namespace rql::naive {

/// Where an expression stands.
struct Context {
  Stream* input;
  /// Where each name's slots begin in the input record.
  std::map<std::string, std::int64_t> offsets;
  /// The k of EVERY k, or 0.
  std::int64_t every = 0;
  Blocks blocks = {};
  /// Whether the input is sparse, and the indices at which it has no record are hidden from `time()` and recurrences.
  bool hides_gaps = false;
  /// Set to true at what the oracle does not know: a call that steps by blocks of unlike length.
  bool* is_unknown = nullptr;
  /// The stream whose slots each name's `[_]` stands for.
  std::map<std::string, const Stream*> streams = {};
  /// Within an ACROSS: the channel that it folds, the slot of that for which `[_]` stands, and what axis() gives.
  std::int64_t channel = 0;
  std::int64_t across_slot = 0;
  double position = 0;
};

/// The `number` of an ACROSS is the channel that it folds.
Expression interpret(const check::Term& term, const Context& context);

/// The functions that it knows.
const std::set<std::string>& modelled_functions();

/// Whether a call of this name makes a record depend on all those before it.
bool is_recurrence(const std::string& name);

} // namespace rql::naive
