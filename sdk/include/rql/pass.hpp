// Everything that a pass needs. A library holds one pass:
//
//   void run(rql::Plan plan) { ... }
//   RQL_PASS(.name = "myPass", .summary = "Says what it does.", .needs = {rql::property::intervals}, .run = run)
#pragma once

#include <stdexcept>
#include <vector>

#include <rql/detail/entry.hpp>
#include <rql/messages.hpp>
#include <rql/option.hpp>
#include <rql/plan.hpp>
#include <rql/properties.hpp>

namespace rql {

/// The members that RQL_PASS takes, in this order. Only `name` and `run` are required.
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
};

namespace detail {

[[gnu::visibility("hidden")]] inline void describe_pass(Library& library, Pass described) {
  if (library.descriptor.pass != nullptr) throw std::logic_error("a library can hold only one RQL_PASS");
  if (described.run == nullptr) throw std::logic_error("its RQL_PASS has no .run");
  static Pass pass = std::move(described);
  static TerminatedList<RqlOption> options;
  for (const Option& each : pass.options) options.add(&each);
  const auto terminated = [](std::vector<const char*>& names) {
    names.push_back(nullptr);
    return names.data();
  };
  const auto run = [](const RqlHost* host, RqlPlan* plan) {
    PassRun::host = host;
    PassRun::plan = plan;
    const RqlStatus status = guarded([]() -> RqlStatus { return pass.run(Plan()), RQL_OK; },
                                     [&](const char* reason) { return host->fail(plan, to_abi(reason)); });
    PassRun::host = nullptr;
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
                                  run};
  library.descriptor.pass = &descriptor;
}

} // namespace detail
} // namespace rql

#define RQL_PASS(...)                                                                                                  \
  RQL_DETAIL_CONTRIBUTE([](::rql::detail::Library& library) { ::rql::detail::describe_pass(library, {__VA_ARGS__}); })
