#include "core/pipeline/order.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>
#include <rql/properties.hpp>

#include "core/host/names.hpp"

namespace rql::pipeline {
namespace {

using Order = std::vector<const Step*>;

/// A property that does not hold where it must.
struct Lack {
  std::string property;
  /// Null if it is the engine that needs it, after the last pass.
  const Step* needer;
  /// The last pass before that place to invalidate it, if any did.
  const Step* spoiler;
};

bool lists(const char* const* properties, std::string_view wanted) {
  const std::span items = host::items_of(properties);
  return std::ranges::find(items, wanted) != items.end();
}

Order enabled(const Steps& steps) {
  Order order;
  for (const Step& step : steps)
    if (step.enabled) order.push_back(&step);
  return order;
}

std::vector<Lack> lacks_of(const Order& order) {
  std::vector<Lack> lacks;
  Properties holding = initial_properties();
  std::map<std::string_view, const Step*> spoilers;
  const auto require = [&](const std::string& property, const Step* needer) {
    if (holding.contains(property)) return;
    const auto spoiler = spoilers.find(property);
    lacks.push_back({property, needer, spoiler != spoilers.end() ? spoiler->second : nullptr});
  };
  // Lowering comes after the last pass over streams.
  const auto before_lowering = std::ranges::find_if_not(order.rbegin(), order.rend(), &Step::works_on_columns).base();
  for (const Step* const& step : order) {
    if (&step == std::to_address(before_lowering)) holding.emplace(property::columns);
    for (const char* property : host::items_of(step->pass->needs)) require(property, step);
    for (const char* property : host::items_of(step->pass->invalidates))
      if (holding.contains(property)) spoilers[property] = step;
    step->apply_to(holding);
  }
  for (const std::string& property : final_properties()) require(property, nullptr);
  return lacks;
}

std::vector<Lack> lacks_with(Order order, const Step& added, std::size_t position) {
  order.insert(order.begin() + static_cast<std::ptrdiff_t>(position), &added);
  return lacks_of(order);
}

/// The first run of places where moving this one pass makes the order sound, in words.
std::optional<std::string> better_places(Order others, const Step& moved) {
  std::erase(others, &moved);
  const auto fits = [&](std::size_t position) { return lacks_with(others, moved, position).empty(); };
  std::size_t first = 0;
  while (first <= others.size() && !fits(first)) ++first;
  if (first > others.size()) return std::nullopt;
  std::size_t last = first;
  while (last < others.size() && fits(last + 1)) ++last;

  std::vector<std::string> bounds;
  if (first > 0) bounds.push_back(fmt::format("after '{}'", others[first - 1]->name));
  if (last < others.size()) bounds.push_back(fmt::format("before '{}'", others[last]->name));
  return fmt::format("it could go {}", fmt::join(bounds, " and "));
}

std::string name_of_needer(const Lack& lack) {
  return lack.needer != nullptr ? fmt::format("'{}'", lack.needer->name) : "the engine";
}

[[noreturn]] void refuse_absence(const Step& off, std::string_view how, const std::vector<Lack>& lacks) {
  std::vector<std::string> needers;
  std::set<std::string_view> properties;
  for (const Lack& lack : lacks) {
    if (!lists(off.pass->establishes, lack.property)) continue;
    properties.insert(lack.property);
    if (needers.empty() || needers.back() != name_of_needer(lack)) needers.push_back(name_of_needer(lack));
  }
  throw Error(Fault::configuration,
              fmt::format("pass '{}' cannot be {}: it is needed by {}", off.name, how, fmt::join(needers, ", ")),
              off.disabled_at, {fmt::format("it establishes '{}'", fmt::join(properties, "' and '"))});
}

[[noreturn]] void refuse_unheard_of(const Steps& steps, const Lack& lack) {
  std::vector<std::string_view> known(initial_properties().begin(), initial_properties().end());
  for (const Step& step : steps)
    for (const char* property : host::items_of(step.pass->establishes)) known.emplace_back(property);
  const bool is_standard = final_properties().contains(lack.property);
  throw Error(
      Fault::configuration,
      fmt::format("{} needs '{}', which no pass establishes", name_of_needer(lack), lack.property),
      lack.needer != nullptr ? lack.needer->mention : Place{},
      is_standard
          ? std::vector<std::string>{"a manifest that says 'extends: default' gets the passes of each new release"}
          : did_you_mean(lack.property, known));
}

/// Blames the first suspect that can be moved to a sound place, trying those that an overlay added before the rest.
[[noreturn]] void refuse_misplaced(const Order& order, const Lack& lack, const Step* maker) {
  const std::string reason = lack.spoiler != nullptr
                                 ? fmt::format("{} needs '{}', which '{}' invalidates", name_of_needer(lack),
                                               lack.property, lack.spoiler->name)
                                 : fmt::format("{} needs '{}', which '{}' establishes only later", name_of_needer(lack),
                                               lack.property, maker->name);
  Order suspects{lack.needer, lack.spoiler, maker};
  std::erase(suspects, nullptr);
  std::ranges::stable_partition(suspects, &Step::inserted);
  for (const Step* suspect : suspects)
    if (const std::optional<std::string> places = better_places(order, *suspect))
      throw Error(Fault::configuration, fmt::format("pass '{}' is misplaced: {}", suspect->name, reason),
                  suspect->mention, {*places});
  throw Error(Fault::configuration, fmt::format("pass '{}' is misplaced: {}", suspects.front()->name, reason),
              suspects.front()->mention, {"no other place for it alone makes the order sound"});
}

} // namespace

bool is_sound(const Steps& steps) { return lacks_of(enabled(steps)).empty(); }

void check_order(const Steps& steps, const Steps& removed) {
  for (const Step& step : steps)
    if (step.required && !step.enabled) step.refuse_to_go("disabled", step.disabled_at);
  const auto lowered = std::ranges::find_if(steps, &Step::works_on_columns);
  if (const auto late = std::find_if_not(lowered, steps.end(), std::mem_fn(&Step::works_on_columns));
      late != steps.end()) {
    const Step& misplaced = lowered->inserted || !late->inserted ? *lowered : *late;
    throw Error(
        Fault::configuration,
        fmt::format("pass '{}' is misplaced: '{}' works on columns, so it must come after '{}', which works on streams",
                    misplaced.name, lowered->name, late->name),
        misplaced.mention, {"a pass works on columns if it needs the property 'columns'"});
  }
  const Order order = enabled(steps);
  const std::vector<Lack> lacks = lacks_of(order);
  if (lacks.empty()) return;
  const Lack& lack = lacks.front();
  const Step* maker = nullptr;
  for (const Step& step : steps) {
    if (!lists(step.pass->establishes, lack.property)) continue;
    if (!step.enabled) refuse_absence(step, "disabled", lacks);
    maker = &step;
  }
  for (const Step& step : removed)
    if (maker == nullptr && lists(step.pass->establishes, lack.property)) refuse_absence(step, "removed", lacks);
  if (maker == nullptr && lack.spoiler == nullptr) refuse_unheard_of(steps, lack);
  refuse_misplaced(order, lack, maker);
}

std::size_t first_place_for(const Steps& steps, const Step& added) {
  // Passes that are off count too, so that a pass's place does not depend on the switches.
  Order order;
  for (const Step& step : steps) order.push_back(&step);
  const auto streams = static_cast<std::size_t>(std::ranges::find_if(order, &Step::works_on_columns) - order.begin());
  const std::size_t last = added.works_on_columns() ? order.size() : streams;
  std::size_t fallback = last;
  // Only a pass that asks for it is shown definitions and their calls.
  for (std::size_t position = std::min(after_definitions(steps), last); position <= last; ++position) {
    const std::vector<Lack> lacks = lacks_with(order, added, position);
    if (lacks.empty()) return position;
    if (std::ranges::count(lacks, &added, &Lack::needer) == 0) fallback = std::min(fallback, position);
  }
  return fallback;
}

} // namespace rql::pipeline
