// Trying one query on one set of data with and without each optional part, and settling who is to blame.
//
// That a result changes without a pass does not make that pass wrong: it may only have prepared the shape that a wrong
// one rewrites, or removed it. So once any two choices of parts disagree, each is rebuilt from the plan with no
// optional part, one part at a time in the pipeline's order. A part is to blame if adding it changes the result.
#pragma once

#include "apps/verify/comparison.hpp"
#include "apps/verify/variants.hpp"

namespace rql::check {

struct Verdict {
  enum class Kind {
    idle,    ///< The plan is the same without the part.
    same,    ///< The plan is another, and the results are the same.
    inexact, ///< The part declares itself so, and keeps to its tolerance.
    cleared, ///< The results change without it, but through another's fault.
    differs,
  };

  Kind kind = Kind::same;
  /// The first side has the part, and the second lacks it.
  Comparison comparison = {};
  /// For `differs`: the parts that must be off for its fault to show.
  std::vector<std::string> only_without = {};
};

/// Something gives other results each time, so that no comparison means anything.
struct Unsteadiness {
  /// A pass that compiles the same query in two ways. If it is empty, two runs of one plan differ.
  std::string pass = {};
  Difference difference = {};
  /// Whether those two runs were divided into other batches and threads, rather than equal in every way.
  bool needs_other_batches = false;
  /// The third-party functions that had a hand in the value.
  std::vector<std::string> functions = {};
};

struct Findings {
  std::optional<Unsteadiness> unsteadiness = {};
  /// By part; none if there is unsteadiness.
  std::vector<Verdict> verdicts = {};
  /// If a part is to blame, two choices that disagree.
  std::optional<std::pair<Choice, Choice>> witness = {};

  bool show_a_fault() const { return unsteadiness || witness; }
};

class Examination {
public:
  /// `report` gets the warnings of the first run.
  Examination(Variants& variants, run::Options options, Report report = {});

  /// Unless `is_thorough`, it neither compiles without a part that did nothing, nor runs equal plans to count their
  /// records. Throws if a compilation or a run fails.
  Findings findings(bool is_thorough);

  /// Whether the third-party functions in the query give the same bits twice, and under other batches and threads.
  std::optional<Unsteadiness> unsteady_functions();

  /// Holds an inexact part to its tolerance, on top of those before it.
  Comparison deviation_with(std::size_t part);

  bool disagree(const Choice& first, const Choice& second);

  /// The first part with which compiling or running fails; nothing if that fails with no part, or not at all.
  std::optional<std::size_t> failing_part();

private:
  using Variant = Variants::Variant;

  Comparison compare(const Variant& first, const Variant& second, Manner manner = {});
  const Comparison& outcome(const Variant& first, const Variant& second);
  /// The optimised plan, unless a third party's function has been folded out of it.
  const Variant& with_every_call();
  std::optional<Unsteadiness> unsteady_runs(const Manner& manner);
  std::optional<Unsteadiness> unsteady_pass();
  void blame_within(const Choice& choice, std::vector<Verdict>& verdicts);

  Variants& variants_;
  Deployments& deployments_;
  run::Options options_;
  Report report_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Comparison> outcomes_;
};

/// The third-party functions that a compiled plan calls.
std::set<std::string> third_party_calls(const plan::Plan& plan, const pipeline::Deployment& deployment);

} // namespace rql::check
