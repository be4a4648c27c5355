#include "core/pipeline/deployment.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <mutex>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/pipeline/assembly.hpp"
#include "core/pipeline/installation.hpp"
#include "core/pipeline/order.hpp"

namespace rql::pipeline {
namespace {

std::vector<std::string> manifest_names(const Choices& choices) {
  std::vector<std::string> names = choices.manifests;
  std::erase(names, "");
  if (!names.empty()) return names;
  const char* const from_environment = std::getenv("RQL_PIPELINE");
  return {from_environment != nullptr && *from_environment != '\0' ? from_environment : "default"};
}

/// All besides the choices and the files that decides what a deployment holds.
std::vector<std::string> surroundings(const Choices& choices) {
  std::vector<std::string> facts = bundle_folders();
  for (const std::string& name : manifest_names(choices)) facts.push_back(manifest_path(name));
  std::error_code ignored;
  facts.push_back(std::filesystem::current_path(ignored));
  return facts;
}

} // namespace

Deployment::Deployment(const Choices& choices) : warnings_are_errors_(choices.warnings_are_errors) {
  const std::vector<Manifest> manifests = read_manifests(manifest_names(choices));
  Assembly assembly(manifests);
  for (const std::string& path : choices.plugins) assembly.add_plugin(path);

  std::vector<std::string> texts;
  for (const Manifest& manifest : manifests) {
    manifests_.push_back(manifest.path);
    texts.push_back(manifest.text);
    for (const std::string& path : manifest.libraries) importable_.libraries[std::filesystem::path(path).stem()] = path;
  }
  manifest_texts_ = std::make_shared<const std::vector<std::string>>(std::move(texts));
  passes_ = std::move(assembly.passes);
  switches_ = std::move(assembly.switches);
  functions_ = std::make_shared<const host::Functions>(std::move(assembly.functions));
  readers_ = std::make_shared<const host::Readers>(assembly.readers());
  writers_ = std::make_shared<const host::Writers>(assembly.writers());
  libraries_ = assembly.libraries;
  for (Step& step : passes_) step.enabled = step.switch_name.empty() || switches_.at(step.switch_name);
  for (const std::string& part : choices.enabled) {
    if (std::ranges::count(choices.disabled, part) > 0)
      throw Error(Fault::usage, fmt::format("'{}' cannot be both enabled and disabled", abridged(part)));
    turn(part, true);
  }
  for (const std::string& part : choices.disabled) turn(part, false);
  settle_passes(assembly.removed);
}

Deployment::Deployment(Empty)
    : warnings_are_errors_(false), functions_(std::make_shared<host::Functions>()),
      readers_(std::make_shared<host::Readers>()), writers_(std::make_shared<host::Writers>()),
      libraries_(std::make_shared<Libraries>()) {}

Deployment Deployment::empty() { return Deployment(Empty{}); }

void Deployment::settle_passes(const Steps& removed) {
  check_order(passes_, removed);
  const auto lowered = std::ranges::find_if(passes_, &Step::works_on_columns);
  stream_passes_.assign(passes_.begin(), lowered);
  column_passes_.assign(lowered, passes_.end());
}

bool Deployment::is_current() const {
  for (std::size_t i = 0; i < manifests_.size(); ++i) {
    // A pipe cannot be read again.
    if (std::error_code ignored; !std::filesystem::is_regular_file(manifests_[i], ignored)) return false;
    if (SourceText::read(manifests_[i], limits::manifest_bytes).text != (*manifest_texts_)[i]) return false;
  }
  return libraries_->are_unchanged();
}

std::vector<std::string> Deployment::optional_parts() const {
  std::vector<std::string> parts;
  Steps trial = passes_;
  for (Step& step : trial) {
    // Each bundled optimisation of streams has a switch. The others give some form of the language its meaning.
    const bool is_language =
        step.switch_name.empty() && !step.works_on_columns() && libraries().is_bundled(step.library);
    if (!step.enabled || step.required || is_language) continue;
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
  for (const std::string& part : parts) reduced.turn(part, false);
  reduced.settle_passes();
  return reduced;
}

void Deployment::turn(const std::string& part, bool on) {
  // A switch that neither belongs to a pass nor is read by one has lost its pass, and turning it on would do nothing.
  const auto is_read = [&](const Step& step) { return std::ranges::count(step.consults, part) > 0; };
  bool known = switches_.contains(part) && (!on || std::ranges::any_of(passes_, is_read));
  if (known) switches_[part] = on;
  for (Step& step : passes_) {
    if (!step.answers_to(part) && (part.empty() || step.switch_name != part)) continue;
    known = true;
    step.enabled = on;
    // A switch shows as off once all of its passes are.
    const auto is_on = [&](const Step& other) { return other.enabled && other.switch_name == step.switch_name; };
    if (!step.switch_name.empty()) switches_[step.switch_name] = std::ranges::any_of(passes_, is_on);
  }
  if (!known && switches_.contains(part))
    throw Error(Fault::configuration, fmt::format("cannot enable '{}': a manifest has removed its pass", part));
  if (known) return;

  std::vector<std::string_view> names;
  for (const Step& step : passes_) names.emplace_back(step.name);
  for (const auto& each : switches_) names.emplace_back(each.first);
  std::vector<std::string> help = did_you_mean(part, names);
  if (help.empty()) help.emplace_back("'rql plugins' lists the passes and their switches");
  throw Error(Fault::configuration,
              fmt::format("cannot {} '{}': no pass or switch has that name", on ? "enable" : "disable", abridged(part)),
              {}, std::move(help));
}

std::shared_ptr<const Deployment> shared_deployment(const Choices& choices) {
  struct Kept {
    Choices choices;
    std::vector<std::string> surroundings;
    std::shared_ptr<const Deployment> deployment;
  };
  constexpr std::size_t most_kept = 8;
  static auto& kept = *new std::vector<Kept>;
  std::vector<std::string> now = surroundings(choices);
  const auto is_wanted = [&](const Kept& each) { return each.choices == choices && each.surroundings == now; };
  // Making a deployment may call Python, so the lock is held only to look at the list.
  std::unique_lock lock(host::loading_mutex());
  const auto found = std::ranges::find_if(kept, is_wanted);
  std::shared_ptr<const Deployment> deployment = found != kept.end() ? found->deployment : nullptr;
  lock.unlock();
  if (deployment && deployment->is_current()) return deployment;
  deployment = std::make_shared<const Deployment>(choices);
  lock.lock();
  std::erase_if(kept, is_wanted);
  if (kept.size() == most_kept) kept.erase(kept.begin());
  kept.push_back({choices, std::move(now), deployment});
  return deployment;
}

} // namespace rql::pipeline
