#include "core/run/preview.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "core/engine/lowering/streams.hpp"
#include "core/input/arrays.hpp"
#include "core/pipeline/column_passes.hpp"
#include "core/plan/streams.hpp"
#include "core/run/storing.hpp"

namespace rql::run {

std::vector<Subscription> stored_and_watched(const plan::Plan& plan) {
  std::vector<Subscription> all;
  for (const plan::NodeId stream : stored_streams(plan, {})) all.push_back({stream});
  for (const plan::NodeId node : plan.operands(plan.root()))
    if (is_stream(plan.kind(node)) && !plan::rules(plan, node).empty())
      all.push_back({.stream = node, .firings = true});
  return all;
}

std::vector<Subscription> usual_subscriptions(const plan::Plan& plan, std::span<const std::string> wanted) {
  std::vector<Subscription> all = stored_and_watched(plan);
  for (const std::string& name : wanted) all.push_back({stream_named(plan, name, "print")});
  return all.empty() ? every_query(plan) : all;
}

plan::Plan preview_columns(const plan::Plan& plan, const pipeline::Deployment& deployment, const Preview& preview,
                           const pipeline::PassRange& range, const Report& report) {
  bool is_live = preview.options.paced || preview.options.tuning.is_live;
  Options options = preview.options;
  options.tuning.profiler = nullptr;
  options.supply = [&](const host::Declaration& declared) -> std::unique_ptr<input::Source> {
    if (auto supplied = preview.options.supply ? preview.options.supply(declared) : nullptr) return supplied;
    std::error_code ignored;
    if (declared.kind == "DEVICE" || input::is_live(declared.path)) {
      is_live = true;
    } else if (std::filesystem::exists(declared.path, ignored)) {
      return nullptr;
    } else if (preview.on_missing && !declared.path.empty()) {
      preview.on_missing({Severity::note, plan.source().place(plan.location(plan.find(declared.stream))),
                          fmt::format("there is no file '{}', so '{}' is taken to be no constant",
                                      abridged(declared.path), abridged(declared.stream))});
    }
    // One that may yet be added to is no constant, and has more records than a constant does.
    return std::make_unique<input::PushedSource>(declared.schema);
  };
  const std::vector<Target> targets = choose_targets(plan, preview.subscriptions);
  const Sources sources(plan, deployment.readers(), options, targets, [](const Diagnostic&) {});
  const std::vector<engine::ConstantSource> constants = sources.constants();
  std::vector<engine::StreamId> constant_streams;
  for (const engine::ConstantSource& constant : constants) constant_streams.push_back(constant.stream);

  host::ColumnCalls calls(deployment.functions());
  const engine::Timetable timetable(plan, constant_streams);
  plan::Plan columns = engine::lower(plan, calls, timetable, engine_outputs(targets), constants, is_live);
  pipeline::run_column_passes(deployment, columns, calls, report, range);
  return columns;
}

} // namespace rql::run
