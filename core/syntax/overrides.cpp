#include "core/syntax/overrides.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/plan/streams.hpp"

namespace rql::syntax {
namespace {

[[noreturn]] void refuse_unknown(const plan::Plan& plan, std::string_view what, std::string_view name,
                                 const std::vector<std::string_view>& known) {
  std::vector<std::string> help = did_you_mean(name, known);
  if (help.empty() && !known.empty())
    help.push_back(fmt::format("it has {}", abridged(fmt::format("{}", fmt::join(known, ", ")))));
  throw Error(Fault::plan, fmt::format("cannot set '{}': the plan has no {} of that name", abridged(name), what),
              {plan.source().name}, std::move(help));
}

std::vector<std::string_view> declared_streams(const plan::Plan& plan) {
  std::vector<std::string_view> names;
  for (const plan::NodeId node : plan.operands(plan.root()))
    if (plan.kind(node) == Kind::source) names.push_back(plan::name(plan, node));
  return names;
}

} // namespace

void apply_overrides(const Overrides& overrides, const std::vector<std::string_view>& constants, plan::Plan& plan) {
  for (const auto& [name, literal] : overrides.constants)
    if (std::ranges::find(constants, name) == constants.end()) refuse_unknown(plan, "constant", name, constants);
  for (const auto& [name, path] : overrides.sources) {
    const plan::NodeId source = plan.find(name);
    if (source == plan::NodeId::none || plan.kind(source) != Kind::source)
      refuse_unknown(plan, "declared stream", name, declared_streams(plan));
    if (path.empty() || path.find('\0') != std::string::npos)
      throw Error(Fault::plan, fmt::format("the path given for '{}' is empty or holds a zero byte", abridged(name)),
                  {plan.source().name});
    plan.set(source, Key::path, std::string_view(path));
  }
}

} // namespace rql::syntax
