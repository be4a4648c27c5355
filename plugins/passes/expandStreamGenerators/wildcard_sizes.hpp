// Estimates how many nodes `*` and `[_]` will add to each instance of a generator, so that a plan that cannot fit is
// refused before it is built.
#pragma once

#include <cstdint>
#include <unordered_set>
#include <vector>

#include <rql/plan.hpp>

/// The host lays records out from their fields' counts. So each item with a wildcard gets, for a while, the count of
/// the fields that it will become.
class WildcardSizes {
public:
  explicit WildcardSizes(rql::Plan plan) : plan_(plan) {}

  /// The least number of nodes that each instance will gain from `*` and `[_]`.
  std::uint64_t nodes_from_wildcards(rql::Stream generator);

  /// Takes the counts off again.
  void remove_counts();

private:
  void count_fields_up_to(rql::Stream last);
  void count_fields(rql::Stream stream);

  rql::Plan plan_;
  std::unordered_set<rql::Stream> seen_;
  std::vector<rql::Field> counted_;
};
