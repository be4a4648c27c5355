// A query with its data in memory, what may be wrong with it, and how it is cut down and written out.
#pragma once

#include "apps/verify/examination.hpp"
#include "apps/verify/random/repertoire.hpp"
#include "apps/verify/random/sketch.hpp"
#include "apps/verify/random/source_data.hpp"

namespace rql::check {

struct Counterexample {
  /// Absent for a user's query, of which only the data is cut down.
  std::optional<Sketch> sketch;
  Query query;
  SourceData data;
  Findings findings = {};
  /// Instead of findings: the part with which compiling or running fails, and the error.
  std::optional<std::pair<std::size_t, Error>> failure = {};
};

/// A run reads this data instead of the declarations' files.
run::Options reading(const SourceData& data);

Query query_of(const Sketch& sketch, const Repertoire& repertoire);

/// Examines a trial, and fills in its findings or its failure. Throws an error that is no optional part's fault.
void examine(Variants& variants, Counterexample& trial);

/// The smallest plan and data that it can find which go wrong in the same way.
Counterexample shrunk(Counterexample example, Deployments& deployments, const Repertoire& repertoire);

/// By name: query.rql, and the files that it reads from the working directory.
std::map<std::string, std::string> files_of(const Counterexample& example);

} // namespace rql::check
