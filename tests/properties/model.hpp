// Random plans with their data, each beside the oracle's model of it. The product makes the text and the values; what
// they mean is worked out here alone.
#pragma once

#include "core/pipeline/deployment.hpp"
#include "tests/properties/naive_stream.hpp"

namespace rql::naive {

struct Model {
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
  /// By the name of each stream of EVERY ALL that is joined: its record, as such a source.
  std::map<std::string, StreamPtr> wholes;
  std::vector<StreamPtr> queries;
  std::vector<Rule> rules;
  /// Whether it has a recurrence, so that a late record takes as long as all before it.
  bool remembers = false;
};

/// The default deployment, with the functions of probes.cpp.
pipeline::Choices with_probes(pipeline::Choices choices = {});

/// It calls every function that the oracle knows. Unless its sources end, they start again.
Model random_model(std::uint64_t seed, bool sources_end = false);

plan::Plan compile(const pipeline::Deployment& deployment, const std::string& text);

} // namespace rql::naive
