// Each definition could double the size of the one before, so sizes are worked out before anything is built. What a
// call becomes is a copy of the body with a copy of an argument for each use of its parameter, so its size is linear in
// the sizes of the arguments. One walk over each body finds the coefficients.
#include "definitions.hpp"

#include <algorithm>
#include <ranges>

#include <rql/limits.hpp>
#include <rql/names.hpp>
#include <rql/spelling.hpp>

namespace {

using namespace rql;

/// Far past the limit, but small enough that no product is infinite.
double capped(double nodes) { return std::min(nodes, 1e100); }

/// A long text or list counts as the nodes that would take as much memory.
double weight_of(Node node) {
  constexpr double node_bytes = 100;
  if (!node.is(Kind::constant) && !node.is(Kind::number)) return 1;
  const auto bytes = [&](Key key) { return node.find<std::string_view>(key).value_or("").size(); };
  return 1 + static_cast<double>(bytes(Key::value) + bytes(Key::numbers)) / node_bytes;
}

double size_of_default(Node parameter) {
  double size = 0;
  for (const Node node : parameter.operand(0).walk()) size += weight_of(node);
  return size;
}

[[noreturn]] void refuse_free_name(const Definition& definition, Node node, std::string_view name) {
  NearestName nearest(name);
  for (const std::string_view each : definition.parameter_names) nearest.consider(each);
  error(node, "'{}' is not a parameter of '{}'", name, definition.name)
      .suggest(nearest.best())
      .help("a body sees only its parameters, and the functions and constants that were defined before it");
  throw GivenUp{};
}

/// Refuses the names in a body whose meaning would depend on the caller. An expression may use only its parameters. A
/// SELECT may also use other names in its expressions, which are fields of its own input.
void check_names(Definition& definition) {
  if (const std::vector<Node> ordinals = definition.node.walk(Kind::ordinal); !ordinals.empty()) {
    error(ordinals.front(), "A body cannot use '$', which belongs to the caller").help("give it as an argument");
    throw GivenUp{};
  }
  for (const Node part : definition.body())
    for (const Node node : part.walk()) {
      const Kind kind = node.kind();
      const bool is_parameter = kind == Kind::parameter || kind == Kind::stream_parameter;
      if (kind == Kind::read) refuse_free_name(definition, node, node.as<From>().name());
      if ((kind == Kind::reference && !definition.is_select) ||
          (is_parameter && !definition.position_of(name_in(node))))
        refuse_free_name(definition, node, name_in(node));
      if (kind == Kind::parameter) definition.used_in_expressions.insert(name_in(node));
      if (kind == Kind::star && node.has(Key::stream))
        definition.used_in_expressions.insert(node.get<std::string_view>(Key::stream));
    }
}

} // namespace

std::optional<std::size_t> Definition::position_of(std::string_view parameter) const {
  const auto found = std::ranges::find(parameter_names, parameter);
  if (found == parameter_names.end()) return std::nullopt;
  return found - parameter_names.begin();
}

std::vector<Node> Definition::body() const {
  std::vector<Node> parts = node.operands();
  parts.erase(parts.begin());
  return parts;
}

void Definitions::add(Node node) {
  Definition& definition = all_.emplace_back(Definition{node, name_in(node), node.operand_count() == 3});
  definition.parameters = node.operand(0).operands();
  for (const Node each : definition.parameters) definition.parameter_names.push_back(name_in(each));
  definition.size = definition.work = {0, std::vector<double>(definition.parameters.size())};
  check_names(definition);
  for (const Node part : definition.body()) measure(part, definition, true);
  // All that is left in the place of its call is the name of a stream.
  if (definition.is_select) definition.size = {1, std::vector<double>(definition.parameters.size())};

  const std::int64_t number = node.find<std::int64_t>(Key::definition).value_or(-std::ssize(all_));
  by_number_.emplace(number, &definition);
  if (!node.has(Key::definition)) unnumbered_[lower_case(definition.name)] = number;
}

void Definitions::admit(Stream stream) {
  Definition statement{.node = stream, .name = stream.name(), .work = {work_}};
  measure(stream, statement, false);
  work_ = statement.work.own;
}

const Definition* Definitions::called_by(Node node) const {
  const auto number = node.find<std::int64_t>(Key::definition);
  const auto found = number ? by_number_.find(*number) : by_number_.end();
  return found != by_number_.end() ? found->second : nullptr;
}

void Definitions::bind(Node call) const {
  if (const auto found = unnumbered_.find(lower_case(name_in(call))); found != unnumbered_.end())
    call.set(Key::definition, found->second);
}

/// Null unless the node calls a definition.
const Definition* Definitions::checked_call(Node node) const {
  const Kind kind = node.kind();
  if (has_unnumbered() && (kind == Kind::call || kind == Kind::operator_call)) bind(node);
  const Definition* const called = called_by(node);
  if (called == nullptr && kind != Kind::definition_call && kind != Kind::select_call) return nullptr;

  const std::string_view name = name_in(node);
  const std::size_t count = node.operand_count();
  const auto lacks_default = [](Node parameter) { return parameter.operand_count() == 0; };
  if (called == nullptr) {
    error(node, "'{}' has no definition before this call", name);
  } else if (called->is_select != is_stream_expression(node)) {
    error(node, "'{}' is {}", name,
          called->is_select ? "a SELECT, so its call goes in FROM" : "an expression, so it cannot stand for a stream");
  } else if (node.has(Key::length) || node.has(Key::duration)) {
    error(node, "'{}' takes no width after ':'", name);
  } else if (const bool has_more = count > called->parameters.size();
             has_more || std::ranges::any_of(std::span(called->parameters).subspan(count), lacks_default)) {
    const Message message = error(node, "too {} arguments for '{}'", has_more ? "many" : "few", name);
    if (const auto written = called->node.find<std::string_view>(Key::spelling))
      message.help("it is called as {}({})", called->name, *written);
  } else {
    return called;
  }
  throw GivenUp{};
}

/// Adds the cost of a tree to that of the definition or the statement that it lies `within`, and checks its calls.
///
/// It goes from the top down, with two counts for each node. `kept` is how often the node will be in the result, and
/// `copied` is how often it will be copied as part of an argument. A call multiplies both for each of its arguments, by
/// how often its body uses that parameter. A body is also copied once as a whole.
void Definitions::measure(Node top, Definition& within, bool is_body) const {
  struct Counts {
    double kept, copied;
  };
  std::vector<Counts> pending{{1, 0}};
  Node last_call;
  const std::vector<Node> nodes = top.walk();
  for (const Node node : nodes | std::views::reverse) {
    const auto [kept, copied] = pending.back();
    pending.pop_back();
    const std::size_t count = node.operand_count();
    if (const Definition* const called = checked_call(node)) {
      last_call = node;
      within.depth = std::max(within.depth, called->depth + 1);
      within.size.own += kept * called->size.own;
      within.work.own += copied * called->size.own + called->work.own + 1;
      for (std::size_t at = 0; at < called->parameters.size(); ++at) {
        const double uses = called->size.per_argument[at];
        const Counts counts{capped(kept * uses), capped(copied * uses + called->work.per_argument[at])};
        if (at < count) {
          pending.push_back(counts);
        } else {
          const double size = size_of_default(called->parameters[at]);
          within.size.own += counts.kept * size;
          within.work.own += (counts.copied + 1) * size;
        }
      }
    } else {
      pending.insert(pending.end(), count, {kept, copied});
      const double weight = weight_of(node);
      const bool is_parameter = node.is(Kind::parameter) || node.is(Kind::stream_parameter);
      within.size.own += is_parameter ? 0 : kept * weight;
      within.work.own += (is_parameter ? 0 : copied * weight) + (is_body ? weight : 0);
      if (const auto at = is_parameter ? within.position_of(name_in(node)) : std::nullopt) {
        within.size.per_argument[*at] = capped(within.size.per_argument[*at] + kept);
        within.work.per_argument[*at] = capped(within.work.per_argument[*at] + copied + 1);
      }
    }
    within.size.own = capped(within.size.own);
    within.work.own = capped(within.work.own);
    // A definition that is too large does no harm until a stream calls it.
    if (is_body || (within.depth <= limits::call_depth + 1 && within.work.own <= limits::expanded_nodes)) continue;
    if (within.work.own > limits::expanded_nodes)
      error(last_call, "Expanding the calls takes more than the limit of {} nodes", limits::expanded_nodes);
    else
      error(last_call, "Calls nest deeper than the limit of {}", limits::call_depth);
    throw GivenUp{};
  }
}
