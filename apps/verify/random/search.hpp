// The search for a counterexample among random plans, or among random data for one query.
#pragma once

#include <chrono>

#include "apps/verify/random/trial.hpp"

namespace rql::check {

struct Search {
  std::int64_t trials = 0;
  std::uint64_t seed = 0;
  /// If there is one, only the data is random.
  std::optional<Query> query = {};
  /// Queries to try first, and then to mutate. Those that do not compile are passed over.
  std::vector<Query> starts = {};
  /// It stops after this time, however few trials it has made.
  std::optional<std::chrono::duration<double>> time = {};
  /// Told each query before it is compiled.
  std::function<void(const std::string& query)> on_query = {};
};

/// What the search did with one optional part.
struct PartTally {
  /// The trials whose plan it changed, and the plans that it refused, as a check may.
  std::int64_t changed = 0;
  std::int64_t refused = 0;
  Deviation deviation = {};
};

struct SearchResult {
  /// With the counterexample, if there is one.
  std::int64_t trials = 0;
  std::vector<PartTally> parts;
  /// For each third-party function, the trials that called it.
  std::map<std::string, std::int64_t> calls = {};
  /// The plans that could not be compiled or run even with no optional part, and the first such error.
  std::int64_t dropped = 0;
  std::optional<Diagnostic> first_drop = {};
  /// Already cut down.
  std::optional<Counterexample> counterexample = {};
};

/// The same seed gives the same search, for as long as it lasts. A plan that is dropped or refused is no trial, and
/// others are made in its place for a while.
SearchResult search(Deployments& deployments, const Search& wanted);

/// Those of the third-party functions that prove unsteady when each is tried alone; all of them if none does.
std::vector<std::string> unsteady_among(Deployments& deployments, const std::vector<std::string>& functions);

} // namespace rql::check
