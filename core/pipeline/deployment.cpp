#include "core/pipeline/deployment.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "core/pipeline/assembly.hpp"
#include "core/pipeline/order.hpp"

namespace rql::pipeline {
namespace {

std::string manifest_path(const Choices& choices) {
  if (!choices.manifest.empty()) return choices.manifest;
  const char* const from_environment = std::getenv("RQL_PIPELINE");
  return from_environment != nullptr && *from_environment != '\0' ? from_environment : default_manifest_path();
}

} // namespace

Deployment::Deployment(const Choices& choices) {
  Assembly assembly;
  for (const Manifest& manifest : read_manifests(manifest_path(choices))) {
    assembly.apply(manifest);
    manifests_.push_back(manifest.path);
  }
  for (const std::string& path : choices.plugins) assembly.add_plugin(path);

  passes_ = std::move(assembly.passes);
  switches_ = std::move(assembly.switches);
  functions_ = std::make_shared<const host::Functions>(std::move(assembly.functions));
  readers_ = std::make_shared<const host::Readers>(assembly.readers());
  writers_ = std::make_shared<const host::Writers>(assembly.writers());
  libraries_ = assembly.libraries;
  for (Step& step : passes_) step.enabled = step.switch_name.empty() || switches_.at(step.switch_name);
  for (const std::string& part : choices.disabled) disable(part);
  check_order(passes_, assembly.removed);
}

std::vector<std::string> Deployment::optional_parts() const {
  std::vector<std::string> parts;
  Steps trial = passes_;
  for (Step& step : trial) {
    if (!step.enabled || step.required) continue;
    step.enabled = false;
    if (is_sound(trial)) parts.push_back(step.name);
    step.enabled = true;
  }
  for (const auto& [name, on] : switches_)
    if (on && std::ranges::count(passes_, name, &Step::switch_name) == 0) parts.push_back(name);
  return parts;
}

Deployment Deployment::without(const std::vector<std::string>& parts) const {
  Deployment reduced = *this;
  for (const std::string& part : parts) reduced.disable(part);
  check_order(reduced.passes_);
  return reduced;
}

void Deployment::disable(const std::string& part) {
  bool known = switches_.contains(part);
  if (known) switches_[part] = false;
  for (Step& step : passes_) {
    if (!step.answers_to(part) && (part.empty() || step.switch_name != part)) continue;
    known = true;
    step.enabled = false;
    // A switch shows as off once all of its passes are.
    const auto is_still_on = [&](const Step& other) { return other.enabled && other.switch_name == step.switch_name; };
    if (!step.switch_name.empty() && std::ranges::none_of(passes_, is_still_on)) switches_[step.switch_name] = false;
  }
  if (known) return;

  std::vector<std::string_view> names;
  for (const Step& step : passes_) names.emplace_back(step.name);
  for (const auto& each : switches_) names.emplace_back(each.first);
  std::vector<std::string> help = did_you_mean(part, names);
  if (help.empty()) help.emplace_back("'rql plugins' lists the passes and their switches");
  throw Error(Fault::configuration, fmt::format("cannot disable '{}': no pass or switch has that name", abridged(part)),
              {}, std::move(help));
}

} // namespace rql::pipeline
