// Random valid plans with their data, each beside the oracle's model of it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/properties/naive_stream.hpp"

namespace rql::naive {

struct RandomPlan {
  struct Rule {
    StreamPtr stream;
    std::string name;
    Expression condition;
  };

  std::string text;
  /// By file name.
  std::map<std::string, std::string> files;
  std::vector<StreamPtr> sources;
  /// The sources of one record.
  std::vector<StreamPtr> constants;
  std::vector<StreamPtr> queries;
  std::vector<Rule> rules;
};

RandomPlan random_plan(std::uint64_t seed);

} // namespace rql::naive
