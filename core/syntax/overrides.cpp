#include "core/syntax/overrides.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/plan/copy.hpp"
#include "core/plan/streams.hpp"
#include "core/syntax/parser.hpp"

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
  for (const auto& [name, statement] : overrides.declarations)
    if (const plan::NodeId source = plan.find(name); source != plan::NodeId::none && plan.kind(source) == Kind::source)
      complete_from(plan, source, {fmt::format("<the records of {}>", abridged(name)), statement});
}

void complete_from(plan::Plan& plan, plan::NodeId source, SourceText statement) {
  const plan::Plan other = parse(std::move(statement), [](const Diagnostic&) {});
  const std::span<const plan::NodeId> statements = other.operands(other.root());
  if (statements.size() != 1 || other.kind(statements[0]) != Kind::source ||
      other.keys().contains(Key{plan::first_invented}))
    throw Error(Fault::plan, "this is not one plain DECLARE", {other.source().name});
  const plan::NodeId model = statements[0];
  if (!plan.has(source, Key::interval) && other.has(model, Key::interval))
    plan.set(source, Key::interval, other.fraction(model, Key::interval));
  if (!plan::fields(plan, source).empty()) return;

  const plan::NodeId star = plan.operands(source)[0];
  const Location location = plan.location(star);
  const auto copy = [&](plan::NodeId tree) {
    const plan::NodeId copied = plan::import_tree(plan, other, tree);
    plan.for_each(copied, [&](plan::NodeId node) { plan.set_location(node, location); });
    return copied;
  };
  for (const plan::NodeId field : plan::fields(other, model)) plan.append(star, copy(field));
  if (const plan::Attribute* const with = other.attribute(model, Key::with))
    plan.set(source, Key::with, copy(with->node));
}

} // namespace rql::syntax
