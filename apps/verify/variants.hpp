// A deployment with any choice of its optional parts, and a query compiled under each.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "core/pipeline/compile.hpp"
#include "core/run/options.hpp"

namespace rql::check {

/// For each optional part, whether it is on.
using Choice = std::vector<bool>;

class Deployments {
public:
  struct Part {
    /// That of a pass, or of a switch that passes consult.
    std::string name;
    /// Null for a switch.
    const pipeline::Step* step = nullptr;
    bool is_inexact = false;
    bool is_third_party = false;
    double tolerance = 0;
  };

  enum class Input { own, generated };

  /// A pass that expands one of the `calls`, given in lower case, is not optional. It keeps a reference to `whole`.
  explicit Deployments(const pipeline::Deployment& whole, const std::set<std::string>& calls = {},
                       Input input = Input::generated);

  const pipeline::Deployment& whole() const { return whole_; }
  /// The passes in their order, then the switches.
  const std::vector<Part>& parts() const { return parts_; }

  Choice all() const { return Choice(parts_.size(), true); }
  Choice none() const { return Choice(parts_.size(), false); }
  Choice exact_ones() const;
  /// What an inexact part is tried on top of: the exact ones, and the inexact ones before it. These trials thus lead,
  /// one part at a time, to the whole deployment.
  Choice beneath(std::size_t part) const;
  std::vector<std::string> off_in(const Choice& choice) const;

  const pipeline::Deployment& with(const Choice& choice);

  /// The patterns that third parties' passes have been seen to look for.
  std::set<std::string, std::less<>> patterns;

private:
  const pipeline::Deployment& whole_;
  std::vector<Part> parts_;
  std::map<Choice, pipeline::Deployment> made_;
};

struct Query {
  SourceText source;
  syntax::Overrides overrides = {};
};

/// In lower case, the names of all that the query calls. Throws Error(Fault::syntax).
std::set<std::string> calls_in(const Query& query);

/// Whether it is a call of a function, in any form.
constexpr bool is_call(Kind kind) {
  return kind == Kind::call || kind == Kind::aggregate_call || kind == Kind::recurrence_call ||
         kind == Kind::operator_call || kind == Kind::across_call;
}

class Variants {
public:
  struct Variant {
    const plan::Plan& plan;
    /// Its column passes take part in running the plan.
    const pipeline::Deployment* deployment;
    /// Equal for two variants that compute alike, on streams and on columns.
    std::uint64_t hash;
    /// The passes that edited the plan on its way, and the switches that those consult.
    std::set<std::string> editors;
  };

  /// `report` gets the warnings of the compilation with every part.
  Variants(Deployments& deployments, Query query, Report report = {});

  Deployments& deployments() const { return deployments_; }
  const Query& query() const { return query_; }

  /// What column passes do depends on which sources are constants. Until this is called, none is taken for one.
  void read_from(const run::Options& input);

  /// Compiles it the first time. Throws what the compiler does.
  const Variant& with(const Choice& choice);

  /// The same, or a variant that differs only in having parts which had no hand in it. Compiling is most of the cost of
  /// a search, and few parts act on any one plan.
  const Variant& like(const Choice& choice);

private:
  /// What the passes over streams make. All choices of column passes share it.
  struct Streams {
    plan::Plan plan;
    std::uint64_t hash;
    std::set<std::string> editors;
  };

  struct Made {
    std::shared_ptr<const Streams> streams;
    Variant variant;
    bool knows_columns = false;
  };

  pipeline::PassRange watching(std::set<std::string>& editors) const;
  std::shared_ptr<const Streams> streams_for(const Choice& choice);
  void add_columns(Made& made) const;

  Deployments& deployments_;
  Query query_;
  Report report_;
  run::Options input_;
  bool may_have_constants_ = false;
  std::map<Choice, Made> made_;
};

} // namespace rql::check
