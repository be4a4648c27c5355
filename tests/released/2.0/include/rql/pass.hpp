// Everything that a pass needs. A library may hold several:
//
//   void run(rql::Plan plan) { ... }
//   RQL_PASS(.name = "myPass", .summary = "Says what it does.", .needs = {rql::property::intervals}, .run = run,
//            .level = 3)
#pragma once

#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

#include <rql/detail/entry.hpp>
#include <rql/messages.hpp>
#include <rql/names.hpp>
#include <rql/option.hpp>
#include <rql/plan.hpp>
#include <rql/properties.hpp>

namespace rql {

/// Declares an attribute that a query may give in WITH, such as "site.unit". T is bool, std::int64_t, double, Fraction
/// or std::string_view, and the host refuses a value of another type.
template <class T>
Option attribute(const char* name, const char* summary) {
  return option<T>(name, summary);
}

/// A call that the pass replaces by other expressions. The host checks the number of arguments, and a query that uses
/// the call cannot be compiled without the pass.
struct Macro {
  const char* name;
  std::size_t arity;
  /// Gives what stands for a call, or no node after an error.
  Expr (*expand)(Plan plan, Expr call);
  const char* summary = "";
  /// Whether it is written f(x : N). N is the call's Key::length.
  bool takes_width = false;
};

/// The members that RQL_PASS takes, in this order. It needs a `name`, and `run` or `macros`.
struct Pass {
  const char* name = nullptr;
  const char* summary = "";
  /// Properties of the plan, from <rql/properties.hpp> or the plugin's own.
  std::vector<const char*> needs = {};
  std::vector<const char*> establishes = {};
  std::vector<const char*> invalidates = {};
  /// The pass next to which this one goes if no manifest places it. With neither, it goes where its needs are met.
  const char* after = nullptr;
  const char* before = nullptr;
  std::vector<Option> options = {};
  void (*run)(Plan) = nullptr;
  /// The vocabulary level that its author considered. On a plan with newer vocabulary, its edits are dropped.
  std::uint32_t level = 1;
  /// Whether its rewrites may change the last bits of floating results.
  bool inexact = false;
  /// If so, how far a result may move, relative to the scale of its field. `rql verify` holds the pass to it.
  double tolerance = 1e-6;
  /// They are expanded before `run`. Unless the pass says where it goes, that is just after generators are expanded.
  std::vector<Macro> macros = {};
  std::vector<Option> attributes = {};
  /// Whether it knows like fields (<rql/abi/kinds.def>). Otherwise the host spells them all out before it runs.
  bool takes_like_fields = false;
};

namespace detail {

/// Inner calls go first. What a macro gives may call another, but not for ever: the host blames a call that is left.
inline void expand_macros(Plan plan, const std::vector<Macro>& macros) {
  constexpr int most_rounds = 16;
  bool again = !macros.empty();
  for (int round = 0; round < most_rounds && std::exchange(again, false); ++round) {
    for (const Expr call : plan.expressions(Kind::call)) {
      const auto macro = std::ranges::find_if(macros, [&](const Macro& each) {
        return each.arity == call.operand_count() && lower_case(each.name) == lower_case(call.name());
      });
      if (macro == macros.end()) continue;
      if (const Expr expansion = macro->expand(plan, call)) again |= call.replace_with(expansion) != call;
    }
  }
}

/// Each use of RQL_PASS has a Tag of its own, and so statics of its own.
template <class Tag>
[[gnu::visibility("hidden")]] void describe_pass(Library& library, Tag, Pass described) {
  if (described.run == nullptr && described.macros.empty()) throw std::logic_error("its RQL_PASS has no .run");
  static Pass pass = std::move(described);
  static TerminatedList<RqlOption> options;
  for (const Option& each : pass.options) options.add(&each);
  static TerminatedList<RqlOption> attributes;
  for (const Option& each : pass.attributes) attributes.add(&each);
  static std::vector<RqlMacro> declared;
  for (const Macro& each : pass.macros)
    declared.push_back({sizeof(RqlMacro), each.name, each.arity, each.summary, each.takes_width});
  static TerminatedList<RqlMacro> macros;
  for (const RqlMacro& each : declared) macros.add(&each);
  // A helper stream cannot hold a generator's `$`.
  if (!declared.empty() && pass.needs.empty() && pass.after == nullptr && pass.before == nullptr)
    pass.needs.push_back(property::generators_expanded);
  const auto terminated = [](std::vector<const char*>& names) {
    names.push_back(nullptr);
    return names.data();
  };
  const auto run = [](const RqlHost* host, RqlPlan* plan) {
    current_run = {host, plan};
    const auto body = []() -> RqlStatus {
      expand_macros(Plan(), pass.macros);
      if (pass.run != nullptr) pass.run(Plan());
      return RQL_OK;
    };
    const RqlStatus status = guarded(body, [&](const char* reason) { return host->fail(plan, to_abi(reason)); });
    current_run = {};
    return status;
  };
  static const RqlPass descriptor{sizeof(RqlPass),
                                  pass.name,
                                  pass.summary,
                                  terminated(pass.needs),
                                  terminated(pass.establishes),
                                  terminated(pass.invalidates),
                                  pass.after,
                                  pass.before,
                                  options.data(),
                                  run,
                                  pass.level,
                                  pass.inexact,
                                  macros.data(),
                                  attributes.data(),
                                  pass.tolerance,
                                  pass.takes_like_fields};
  library.passes.add(&descriptor);
}

} // namespace detail
} // namespace rql

#define RQL_PASS(...)                                                                                                  \
  RQL_DETAIL_CONTRIBUTE(                                                                                               \
      [](::rql::detail::Library& library) { ::rql::detail::describe_pass(library, [] {}, {__VA_ARGS__}); })
