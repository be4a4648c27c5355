// Checking a pattern, and matching it.
//
// A node matches only if the pattern, with its names filled in, would compute just what the node does. So a rewrite
// that is an identity of the language is right for every match, and a node is passed over if it means more than the
// pattern can say: one of several results, or an attribute of another plugin.
#include "core/host/patterns.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <set>
#include <stdexcept>

#include <fmt/core.h>
#include <rql/convert.hpp>
#include <rql/decimal.hpp>
#include <rql/names.hpp>

#include "core/host/constants.hpp"
#include "core/host/shapes.hpp"
#include "core/plan/columns.hpp"
#include "core/plan/compare.hpp"
#include "core/plan/streams.hpp"

namespace rql::host {
namespace {

using plan::NodeId;

bool is_call_kind(Kind kind) {
  return (kind >= Kind::window_result && kind <= Kind::aggregate_call) || kind == Kind::aggregate ||
         kind == Kind::bare_reducer || kind == Kind::across_call;
}

bool is_literal_kind(Kind kind) { return kind == Kind::constant || kind == Kind::number || kind == Kind::setting; }

/// The value of a literal of a pattern, which for a decimal is the DOUBLE nearest to its text.
plan::Value literal_in(const plan::Plan& tree, NodeId literal) {
  if (const auto real = convert<double>(tree.text(literal, Key::spelling))) return *real;
  return tree.get(literal, Key::value);
}

/// Tells 0.0 from -0.0, as a rewrite must.
bool same_real(std::optional<double> a, std::optional<double> b) {
  return a && b && std::bit_cast<std::uint64_t>(*a) == std::bit_cast<std::uint64_t>(*b);
}

void check_call_in_pattern(const Pattern& pattern, NodeId node, PatternUse use, const PatternScope& scope) {
  const plan::Plan& tree = pattern.tree;
  for (const Key key : {Key::rows, Key::length, Key::earliest, Key::latest})
    if (const plan::Attribute* const number = tree.attribute(node, key);
        number != nullptr && number->type == RQL_VALUE_NODE)
      if (const auto [name, is_negated] = pattern.name_for(node, key);
          name.empty() || (is_negated && key != Key::earliest && key != Key::latest))
        pattern.refuse(number->node, "a width in a pattern must be a literal or a name",
                       {"let the pass work out its value"});
  const CallParts call = *parts_of_call(tree, scope.functions, node);
  if (call.aggregate != 0 && call.arguments.empty()) pattern.refuse(node, "this aggregate has no argument");
  if (call.aggregate != 0 || scope.macros.contains(lower_case(call.name))) return;
  if (call.function == nullptr)
    pattern.refuse(node, fmt::format("'{}' is not a known RQL function", abridged(call.name)),
                   did_you_mean(call.name, scope.functions.names()));

  const Function& function = *call.function;
  const std::size_t count = call.arguments.size();
  if (count >= 64 || (function.arities >> count & 1) == 0)
    pattern.refuse(node, fmt::format("'{}' does not take {} argument{}", function.name, count, count == 1 ? "" : "s"),
                   function.arguments.empty()
                       ? std::vector<std::string>()
                       : std::vector{fmt::format("write {}({})", call.name, function.arguments)});
  if (tree.kind(node) == Kind::across_call && function.form != Form::aggregate)
    pattern.refuse(node, fmt::format("'{}' is no aggregate, so it takes no ACROSS", function.name));
  if (tree.has(node, Key::latest) && function.form != Form::aggregate)
    pattern.refuse(node, fmt::format("'{}' is no aggregate, so it takes no window with TO", function.name));
  if ((call.width || tree.has(node, Key::duration)) && function.form != Form::aggregate && !function.takes_width)
    pattern.refuse(node, fmt::format("'{}' takes no width", function.name));
  // Only readSettings computes settings, and it runs only over a replacement among streams.
  if (use == PatternUse::replacement && !scope.has_columns) return;
  for (std::size_t at = 0; at < count; ++at)
    if (const NodeId argument = call.arguments[at];
        call.is_setting(at) && tree.kind(argument) != Kind::reference && setting_in(pattern, argument) == plan::Value())
      pattern.refuse(argument, "a setting here must be a literal or a name", {"let the pass work out its value"});
}

class Matcher {
public:
  Matcher(const Pattern& pattern, const PatternScope& scope)
      : pattern_(pattern), tree_(pattern.tree), scope_(scope), plan_(scope.plan) {}

  std::optional<std::vector<Binding>> run(NodeId top) && {
    for (pending_.emplace_back(pattern_.top, top); !pending_.empty();) {
      const auto [wanted, node] = pending_.back();
      pending_.pop_back();
      if (!step(wanted, node)) return std::nullopt;
    }
    return std::move(found_);
  }

private:
  bool step(NodeId wanted, NodeId operand) {
    const Kind kind = tree_.kind(wanted);
    if (kind == Kind::reference && tree_.operands(wanted).empty()) return bind(plan::name(tree_, wanted), operand);
    const NodeId node = wanted == pattern_.top ? operand : seen_through(operand);
    if (std::ranges::any_of(plan_.attributes(node), [&](const plan::Attribute& each) { return says_more(each.key); }))
      return false;
    if (kind == Kind::reference) return fits_slot(wanted, node);
    if (plan_.kind(node) == Kind::setting) return fits_setting(wanted, node);
    if (is_literal_kind(kind)) return fits_literal(wanted, node, operand);
    if (is_call_kind(kind)) return fits_call(wanted, node);
    return plan_.kind(node) == kind && expect(tree_.operands(wanted), plan_.operands(node));
  }

  bool says_more(Key key) const {
    return key == Key::result || key == Key::count || key == Key::step || key == Key::phase ||
           (scope_.is_unknown(key) && plan_.keys().role(key) == Role::semantic);
  }

  /// The operation whose rows and slots a view shows as they are, or else the node itself.
  NodeId seen_through(NodeId node) const {
    // A pass may have made a cycle, for which the verifier will blame it.
    for (std::size_t steps = plan_.operands(plan_.root()).size(); steps > 0 && plan_.kind(node) == Kind::view;
         --steps) {
      const NodeId column = plan::viewed(plan_, node);
      if (plan_.integer(node, Key::shift) != 0 || plan::width_of(plan_, node) != plan::width_of(plan_, column)) break;
      node = plan::operation_of(plan_, column);
    }
    return node;
  }

  bool expect(std::span<const NodeId> wanted, std::span<const NodeId> operands) {
    if (wanted.size() != operands.size()) return false;
    for (std::size_t at = wanted.size(); at-- > 0;) pending_.emplace_back(wanted[at], operands[at]);
    return true;
  }

  bool fits_call(NodeId wanted, NodeId node) {
    const CallParts model = *parts_of_call(tree_, scope_.functions, wanted);
    const std::optional<CallParts> call = parts_of_call(plan_, scope_.functions, node);
    if (!call || call->aggregate != model.aggregate || call->function != model.function) return false;
    if (call->function == nullptr && lower_case(call->name) != lower_case(model.name)) return false;
    if ((tree_.kind(wanted) == Kind::across_call) != (plan_.kind(node) == Kind::across_call)) return false;
    return fits_width(wanted, model, node, *call) && expect(model.arguments, call->arguments);
  }

  bool fits_width(NodeId wanted, const CallParts& model, NodeId node, const CallParts& call) {
    // An operator's `latest` was not written, but follows from its width and settings.
    const bool has_offsets = plan_.has(node, Key::latest) && plan_.kind(node) != Kind::recurrence_call;
    if (has_offsets != tree_.has(wanted, Key::latest)) return false;
    if (has_offsets) return fits_offset(wanted, node, Key::earliest) && fits_offset(wanted, node, Key::latest);
    if (plan_.has(node, Key::duration)) return plan_.get(node, Key::duration) == tree_.get(wanted, Key::duration);
    if (tree_.has(wanted, Key::duration)) {
      const std::optional<Fraction> interval = scope_.interval_of(node);
      return interval && call.width && *call.width == call.records_in(tree_.fraction(wanted, Key::duration), *interval);
    }
    const std::string_view name = pattern_.width_name(wanted);
    return name.empty() ? call.width == model.width : call.width && bind(name, *call.width);
  }

  bool fits_offset(NodeId wanted, NodeId node, Key key) {
    const plan::Value offset = plan_.get(node, key);
    const auto* const records = std::get_if<std::int64_t>(&offset);
    if (const auto [name, is_negated] = pattern_.name_for(wanted, key); !name.empty())
      return records != nullptr && bind(name, is_negated ? -*records : *records);
    if (records == nullptr || tree_.attribute(wanted, key)->type != RQL_VALUE_FRACTION)
      return offset == tree_.get(wanted, key);
    const std::optional<Fraction> interval = scope_.interval_of(node);
    return interval && *records == offset_in(key, tree_.fraction(wanted, key), *interval);
  }

  /// a[0], a[k] or a[_]. The name `a` is bound to the first node that it matches.
  bool fits_slot(NodeId wanted, NodeId node) {
    const NodeId index = tree_.operands(wanted).front();
    if (tree_.kind(index) == Kind::each) {
      const bool is_open = plan_.kind(node) == Kind::reference && !plan_.operands(node).empty() &&
                           plan_.kind(plan_.operands(node).front()) == Kind::each;
      if (!is_open && plan_.kind(node) != Kind::slot_range) return false;
    } else if (const std::optional<std::int64_t> slot = slot_read_by(plan_, node);
               !slot || !(tree_.kind(index) == Kind::parameter ? bind(plan::name(tree_, index), *slot)
                                                               : *slot == tree_.integer(index, Key::value))) {
      return false;
    }
    const auto earlier = std::ranges::find(found_, plan::name(tree_, wanted), &Binding::name);
    if (earlier == found_.end()) return bind(plan::name(tree_, wanted), node);
    const auto* const first = std::get_if<NodeId>(&earlier->value);
    return first != nullptr && same_record(*first, node);
  }

  /// Whether an index means the same slot in both.
  bool same_record(NodeId a, NodeId b) const {
    if (plan_.kind(a) == Kind::slot_range && plan_.kind(b) == Kind::slot_range) return plan::equal(plan_, a, b);
    for (NodeId* const node : {&a, &b}) {
      if (plan_.kind(*node) != Kind::slot_range) continue;
      *node = plan_.operands(*node).front();
      if (slot_read_by(plan_, *node) != 0) return false;
    }
    return plan_.kind(a) == plan_.kind(b) &&
           std::ranges::all_of(std::array{Key::name, Key::stream, Key::field},
                               [&](Key key) { return plan_.text(a, key) == plan_.text(b, key); });
  }

  bool fits_setting(NodeId wanted, NodeId setting) const {
    if (tree_.has(wanted, Key::in_seconds) != plan_.has(setting, Key::in_seconds) ||
        tree_.text(wanted, Key::numbers) != plan_.text(setting, Key::numbers))
      return false;
    const plan::Value model = setting_in(pattern_, wanted);
    const plan::Value value = plan_.get(setting, Key::value);
    return model == value || same_real(real_in(model), real_in(value));
  }

  /// `operand` is the constant, or the view through which it is seen.
  bool fits_literal(NodeId wanted, NodeId constant, NodeId operand) const {
    if (plan_.kind(constant) == Kind::number) return fits_setting(wanted, constant);
    if (plan_.kind(constant) != Kind::constant || tree_.kind(wanted) != Kind::constant) return false;
    const Type written = plan::shape(tree_, wanted).type;
    const Type type = plan::shape(plan_, constant).type;
    if (written == Type::string) return plan_.get(constant, Key::value) == tree_.get(wanted, Key::value);

    const std::optional<double> exact = real_in(literal_in(tree_, wanted));
    const std::optional<double> value = real_in(plan_.get(constant, Key::value));
    const bool is_exact_match = same_real(value, exact);
    if (is_exact_match && type == written) return true;
    if (!is_exact_match && !same_real(value, real_in(tree_.get(wanted, Key::value)))) return false;
    // A decimal that the query spelt has been given its type by the very rule that applies to the pattern's.
    if (written == Type::float32 && same_real(convert<double>(plan_.text(constant, Key::spelling)), exact)) return true;

    const Type beside = type_beside(operand);
    if (beside == Type::float64) return is_exact_match;
    if (beside == Type::float32) return type <= Type::float32;
    return type == written || (wanted == pattern_.top && written == Type::float32 && type == Type::float64);
  }

  /// The type of the other operand of an operator, or DOUBLE for an argument of a call that gives one.
  Type type_beside(NodeId operand) const {
    const NodeId parent = plan_.parent(operand);
    if (parent == NodeId::none) return Type::none;
    if (value::is_binary_operator(plan_.kind(parent)) && plan_.operands(parent).size() == 2)
      return scope_.type_of(plan_.operands(parent)[1 - plan_.position(operand)]);
    return is_call_kind(plan_.kind(parent)) && scope_.type_of(parent) == Type::float64 ? Type::float64 : Type::none;
  }

  bool bind(std::string_view name, const plan::Value& value) {
    const auto earlier = std::ranges::find(found_, name, &Binding::name);
    if (earlier == found_.end()) {
      found_.push_back({name, value});
      return true;
    }
    const auto* const a = std::get_if<NodeId>(&earlier->value);
    const auto* const b = std::get_if<NodeId>(&value);
    if (a == nullptr || b == nullptr) return same_real(number_in(earlier->value), number_in(value));
    return scope_.has_columns ? same_rows(*a, *b) : plan::equal(plan_, *a, *b);
  }

  /// So that the n of SUMC(x : n) / n can be a width and a constant.
  std::optional<double> number_in(const plan::Value& value) const {
    const auto* const node = std::get_if<NodeId>(&value);
    if (node == nullptr) return real_in(value);
    const NodeId constant = seen_through(*node);
    return plan_.kind(constant) == Kind::constant ? real_in(plan_.get(constant, Key::value)) : std::nullopt;
  }

  /// Lowering shares nothing, so equal expressions are views of different columns until shareColumns has run.
  bool same_rows(NodeId first, NodeId second) const {
    std::set<std::pair<NodeId, NodeId>> compared;
    for (std::vector pairs{std::pair(first, second)}; !pairs.empty();) {
      const NodeId a = seen_through(pairs.back().first);
      const NodeId b = seen_through(pairs.back().second);
      pairs.pop_back();
      if (a == b || !compared.emplace(a, b).second) continue;
      const Kind kind = plan_.kind(a);
      if (plan_.kind(b) != kind || plan_.operands(a).size() != plan_.operands(b).size()) return false;
      if (kind == Kind::view) {
        for (const Key key : {Key::shift, Key::slot, Key::count})
          if (plan_.integer(a, key) != plan_.integer(b, key)) return false;
        pairs.emplace_back(plan::operation_of(plan_, plan::viewed(plan_, a)),
                           plan::operation_of(plan_, plan::viewed(plan_, b)));
        continue;
      }
      if (!plan::same_attributes(plan_, a, b)) return false;
      for (std::size_t at = 0; at < plan_.operands(a).size(); ++at)
        pairs.emplace_back(plan_.operands(a)[at], plan_.operands(b)[at]);
    }
    return true;
  }

  const Pattern& pattern_;
  const plan::Plan& tree_;
  const PatternScope& scope_;
  const plan::Plan& plan_;
  /// Nodes of the pattern, each with the node of the plan that it has yet to be held against.
  std::vector<std::pair<NodeId, NodeId>> pending_;
  std::vector<Binding> found_;
};

} // namespace

void Pattern::refuse(NodeId at, std::string message, std::vector<std::string> help) const {
  throw BadPattern{{Severity::error, tree.source().place(tree.location(at)), std::move(message), std::move(help)}};
}

std::pair<std::string_view, bool> Pattern::name_for(NodeId call, Key key) const {
  const plan::Attribute* const number = tree.attribute(call, key);
  if (number == nullptr || number->type != RQL_VALUE_NODE) return {};
  const bool is_negated = tree.kind(number->node) == Kind::negate;
  return {plan::name(tree, is_negated ? tree.operands(number->node).front() : number->node), is_negated};
}

/// Under EVERY, a call around the aggregate of a block steps once for each block, as does all of a rule.
std::optional<Fraction> PatternScope::interval_of(NodeId call) const {
  NodeId holder = has_columns ? call : plan.owner(call);
  if (holder == NodeId::none || !plan.has(holder, Key::interval)) return std::nullopt;
  if (!has_columns && plan.kind(plan::from(plan, holder)) == Kind::every) {
    bool counts_blocks = false;
    for (NodeId above = call; above != holder; above = plan.parent(above))
      counts_blocks |= plan.kind(above) == Kind::rule;
    plan.for_each(call, [&](NodeId node) {
      const std::optional<CallParts> inner = parts_of_call(plan, functions, node);
      counts_blocks |=
          inner && !inner->width && !plan.has(node, Key::duration) && plan.kind(node) != Kind::across_call &&
          (inner->aggregate != 0 || (inner->function != nullptr && inner->function->form == Form::aggregate));
    });
    if (!counts_blocks) holder = plan.referent(plan::reads(plan, holder).front());
  }
  if (holder == NodeId::none || !plan.has(holder, Key::interval)) return std::nullopt;
  return plan.fraction(holder, Key::interval);
}

Type PatternScope::type_of(NodeId expression) const {
  std::vector<Shape> stack;
  try {
    plan.for_each(expression, [&](NodeId node) {
      const std::size_t arity = plan.operands(node).size();
      const Shape shape = result_shape(plan, layouts, functions, node, std::span(stack).last(arity)).shape;
      stack.resize(stack.size() - arity);
      stack.push_back(shape);
    });
  } catch (const std::invalid_argument&) {
    return Type::none;
  }
  return stack.back().type;
}

std::optional<CallParts> parts_of_call(const plan::Plan& plan, const Functions& functions, NodeId node) {
  if (!is_call_kind(plan.kind(node))) return std::nullopt;
  CallParts call{.name = plan::name(plan, node), .aggregate = plan.integer(node, Key::aggregate)};
  if (plan.kind(node) == Kind::window_result) {
    const NodeId stream = plan.owner(node);
    const auto group = static_cast<std::size_t>(plan.integer(node, Key::group));
    if (stream == NodeId::none || !plan::is_computed(plan, stream) || group >= plan::window_groups(plan, stream).size())
      return std::nullopt;
    node = plan::window_groups(plan, stream)[group];
  }
  call.arguments = plan.operands(node);
  for (const Key key : {Key::rows, Key::length})
    if (plan.has(node, key)) call.width = plan.integer(node, key);
  if (call.aggregate == 0) call.function = functions.find(call.name);
  if (call.function != nullptr && call.function->takes_index && !call.arguments.empty() &&
      (plan.kind(call.arguments[0]) == Kind::record_index || plan.has(node, Key::interval)))
    call.arguments = call.arguments.subspan(1);
  return call;
}

std::optional<std::int64_t> slot_read_by(const plan::Plan& plan, NodeId node) {
  const Kind kind = plan.kind(node);
  if (kind == Kind::stream_slot || kind == Kind::input_slot || kind == Kind::output_slot)
    return plan.integer(node, Key::slot);
  if (kind != Kind::reference || plan.operands(node).empty() ||
      plan.kind(plan.operands(node).front()) != Kind::constant)
    return std::nullopt;
  return plan.integer(plan.operands(node).front(), Key::value);
}

std::optional<double> real_in(const plan::Value& value) {
  if (const auto* const whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* const fraction = std::get_if<Fraction>(&value)) return fraction->to_double();
  if (const auto* const real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

plan::Value setting_in(const Pattern& pattern, NodeId node) {
  const plan::Plan& tree = pattern.tree;
  if (tree.kind(node) == Kind::divide) {
    // Anything but a whole number reads as 0.
    const std::int64_t dividend = tree.integer(tree.operands(node)[0], Key::value);
    const std::int64_t divisor = tree.integer(tree.operands(node)[1], Key::value);
    return dividend != 0 && divisor > 0 ? plan::Value(Fraction(dividend, divisor)) : plan::Value();
  }
  if (!is_literal_kind(tree.kind(node))) return {};
  if (tree.has(node, Key::spelling))
    if (const auto exact = exact_value(tree.text(node, Key::spelling)); exact && exact->is_small()) return *exact;
  return literal_in(tree, node);
}

void check_pattern(const Pattern& pattern, PatternUse use, const PatternScope& scope) {
  const plan::Plan& tree = pattern.tree;
  tree.for_each(pattern.top, [&](NodeId node) {
    const Kind kind = tree.kind(node);
    const bool has_index = kind == Kind::reference && !tree.operands(node).empty();
    if (kind == Kind::reference && tree.has(node, Key::field))
      pattern.refuse(node, "a name in a pattern takes no field",
                     {"x matches any expression, and a[0] the first slot of any stream"});
    if (has_index && use == PatternUse::match && !tree.operands(tree.operands(node).front()).empty())
      pattern.refuse(node, "an index here must be a number, a name or '_'");
    if (kind == Kind::ordinal || kind == Kind::number_list)
      pattern.refuse(node, fmt::format("a pattern cannot hold {}", kind == Kind::ordinal ? "'$'" : "a name in a list"));
    if (scope.has_columns &&
        (has_index || kind == Kind::across_call || kind == Kind::axis_position || tree.has(node, Key::latest)))
      pattern.refuse(
          node, "among columns there is no index, no ACROSS and no window with TO",
          {"lowering has made other operations of them; a pass over streams sees them as they were written"});
    if (is_call_kind(kind)) check_call_in_pattern(pattern, node, use, scope);
  });
}

std::vector<NodeId> candidates_for(const Pattern& pattern, const PatternScope& scope) {
  const plan::Plan& plan = scope.plan;
  const Kind top = pattern.tree.kind(pattern.top);
  const bool is_any = top == Kind::reference;
  const bool is_call = is_call_kind(top);
  std::vector<NodeId> nodes;
  if (!is_any && !is_call && !plan.has_any(top)) return nodes;
  plan.for_each(plan.root(), [&](NodeId node) {
    const Kind kind = plan.kind(node);
    const bool suits = is_any ? kind > Kind::star && kind != Kind::setting : is_call ? is_call_kind(kind) : kind == top;
    // An index, and an end of a range of slots, are no values.
    if (suits && plan.kind(plan.parent(node)) != Kind::reference && plan.kind(plan.parent(node)) != Kind::slot_range)
      nodes.push_back(node);
  });
  return nodes;
}

std::optional<std::vector<Binding>> match_pattern(const Pattern& pattern, const PatternScope& scope, NodeId node) {
  return Matcher(pattern, scope).run(node);
}

} // namespace rql::host
