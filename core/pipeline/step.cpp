#include "core/pipeline/step.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <rql/properties.hpp>

#include "core/host/names.hpp"

namespace rql::pipeline {

bool Step::works_on_columns() const {
  return std::ranges::count(host::items_of(pass->needs), std::string_view(property::columns)) > 0;
}

bool Step::answers_to(std::string_view wanted) const {
  return name == wanted || std::ranges::find(replaces, wanted) != replaces.end();
}

void Step::require(const Place& line) {
  required = true;
  required_at = line;
}

void Step::refuse_to_go(std::string_view how, const Place& wish) const {
  throw Error(Fault::configuration, fmt::format("pass '{}' is required, so it cannot be {}", name, how), wish,
              {fmt::format("line {} of '{}' requires it", required_at.line, required_at.file)});
}

void Step::apply_to(Properties& properties) const {
  for (const char* property : host::items_of(pass->invalidates)) properties.erase(property);
  for (const char* property : host::items_of(pass->establishes)) properties.emplace(property);
}

std::size_t after_definitions(const Steps& steps) {
  const auto found = std::ranges::find_if(steps, [](const Step& step) {
    const std::string_view wanted = property::definitions_expanded;
    return step.enabled && std::ranges::count(host::items_of(step.pass->establishes), wanted) > 0;
  });
  return found != steps.end() ? static_cast<std::size_t>(found - steps.begin()) + 1 : 0;
}

std::size_t position_of(const Steps& steps, std::string_view name, Fault fault, const Place& mention) {
  std::vector<std::string_view> names;
  for (const Step& step : steps) {
    if (step.answers_to(name)) return names.size();
    names.emplace_back(step.name);
  }
  std::vector<std::string> help = did_you_mean(name, names);
  if (help.empty()) help.emplace_back("'rql plugins' lists the passes");
  throw Error(fault, fmt::format("no pass is named '{}'", abridged(name)), mention, std::move(help));
}

} // namespace rql::pipeline
