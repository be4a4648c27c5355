// Putting a pattern in the place of an expression.
//
// Among streams it is made as the parser would make it, and the passes that have run are run again to resolve it. No
// such passes exist for columns, so there each node is made as lowering would make it.
#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>
#include <rql/convert.hpp>

#include "core/host/columns.hpp"
#include "core/host/constants.hpp"
#include "core/host/patterns.hpp"
#include "core/plan/columns.hpp"
#include "core/plan/streams.hpp"

namespace rql::host {
namespace {

using plan::NodeId;

constexpr std::int64_t most_records = std::numeric_limits<std::int32_t>::max();

class Replacement {
public:
  Replacement(const Pattern& pattern, const PatternScope& scope, NodeId old, std::span<const Binding> names)
      : pattern_(pattern), tree_(pattern.tree), scope_(scope), plan_(scope.plan), old_(old), names_(names) {}

  /// Floating, or else within the old node.
  NodeId build() {
    std::vector<NodeId> stack;
    tree_.for_each(pattern_.top, [&](NodeId node) {
      const std::size_t arity = tree_.operands(node).size();
      const NodeId made = make(node, std::span(stack).last(arity));
      stack.resize(stack.size() - arity);
      stack.push_back(made);
    });
    return scope_.has_columns ? like_old_operation(stack.back()) : with_moved_operands(in_old_type(stack.back()));
  }

  /// Once it is in the plan. The pass that counts the records of a window with TO is not among those that run again.
  void count_windows() {
    for (const NodeId call : windows_) {
      const std::optional<Fraction> interval = scope_.interval_of(call);
      const auto is_time = [&](Key key) { return plan_.attribute(call, key)->type == RQL_VALUE_FRACTION; };
      if (!interval && (is_time(Key::earliest) || is_time(Key::latest))) continue;
      const auto records = [&](Key key) {
        return is_time(key) ? offset_in(key, plan_.fraction(call, key), *interval) : plan_.integer(call, key);
      };
      const Fraction::Term earliest = records(Key::earliest);
      const Fraction::Term latest = records(Key::latest);
      if (earliest > latest || std::max({-earliest, latest, latest - earliest + 1}) > most_records)
        throw std::invalid_argument("it made a window that holds no record, or more than the limit");
      plan_.set(call, Key::earliest, static_cast<std::int64_t>(earliest));
      plan_.set(call, Key::latest, static_cast<std::int64_t>(latest));
      plan_.set(call, plan_.has(call, Key::rows) ? Key::rows : Key::length,
                static_cast<std::int64_t>(latest - earliest + 1));
    }
  }

private:
  NodeId make(NodeId node, std::span<NodeId> operands) {
    if (tree_.kind(node) == Kind::reference) return operands.empty() ? stand_for(node) : slot(node, operands[0]);
    if (tree_.kind(node) == Kind::parameter)
      return make_constant(plan_, whole_number(plan::name(tree_, node), node), {});
    const std::optional<CallParts> call = parts_of_call(tree_, scope_.functions, node);
    if (scope_.has_columns) return call ? column_call(node, *call, operands) : column_operation(node, operands);
    const NodeId made = copy(node, operands);
    if (call) put_width(node, made, call->aggregate != 0 ? Key::rows : Key::length);
    if (tree_.has(node, Key::latest)) put_offsets(node, made);
    if (tree_.kind(node) == Kind::across_call || tree_.kind(node) == Kind::axis_position) put_across(node, made, call);
    return made;
  }

  NodeId copy(NodeId node, std::span<const NodeId> operands) {
    const NodeId made = plan_.create(tree_.kind(node), {}, operands);
    for (const plan::Attribute& each : tree_.attributes(node))
      if (each.type != RQL_VALUE_NODE) plan_.set(made, each.key, each.value());
    return made;
  }

  // Names.

  const plan::Value& value_of(std::string_view name, NodeId at) const {
    const auto found = std::ranges::find(names_, name, &Binding::name);
    if (found != names_.end() && found->value != plan::Value()) return found->value;
    std::vector<std::string_view> known;
    for (const Binding& each : names_) known.push_back(each.name);
    std::vector<std::string> help = did_you_mean(name, known);
    if (help.empty()) help.emplace_back("give replace_with() what the match found, and a value for each other name");
    pattern_.refuse(at, fmt::format("nothing is given for the name '{}'", abridged(name)), std::move(help));
  }

  /// Empty unless the name stands for a number.
  std::optional<double> number_of(std::string_view name, NodeId at) const {
    const plan::Value& value = value_of(name, at);
    const auto* const held = std::get_if<NodeId>(&value);
    return real_in(held != nullptr ? plan_.get(*held, Key::value) : value);
  }

  /// Empty unless the name stands for a setting that was written as a duration.
  std::optional<Fraction> duration_of(std::string_view name, NodeId at) const {
    const auto* const held = std::get_if<NodeId>(&value_of(name, at));
    if (held == nullptr || !plan_.has(*held, Key::in_seconds) || plan_.fraction(*held, Key::value) == 0)
      return std::nullopt;
    return plan_.fraction(*held, Key::value);
  }

  std::int32_t whole_number(std::string_view name, NodeId at) const {
    const std::optional<double> number = number_of(name, at);
    if (!number || duration_of(name, at) || convert<std::int32_t>(*number) != *number)
      pattern_.refuse(at, fmt::format("'{}' must stand for a whole number", name));
    return static_cast<std::int32_t>(*number);
  }

  /// `key` is that of the number of records.
  void put_width(NodeId node, NodeId made, Key key) {
    const std::string_view name = pattern_.width_name(node);
    if (name.empty()) {
      plan_.set(made, Key::duration, tree_.get(node, Key::duration));
      return plan_.set(made, key, tree_.get(node, tree_.has(node, Key::rows) ? Key::rows : Key::length));
    }
    const std::optional<double> rows = number_of(name, node);
    const std::optional<Fraction> duration = duration_of(name, node);
    if (!rows || *rows <= 0 || (!duration && convert<std::int32_t>(*rows) != *rows))
      pattern_.refuse(node, fmt::format("the width '{}' must stand for a whole number or a duration, above 0", name));
    duration ? plan_.set(made, Key::duration, *duration) : plan_.set(made, key, static_cast<std::int64_t>(*rows));
  }

  void put_offsets(NodeId node, NodeId made) {
    for (const Key key : {Key::earliest, Key::latest}) {
      const auto [name, is_negated] = pattern_.name_for(node, key);
      if (name.empty()) continue;
      const std::int64_t sign = is_negated ? -1 : 1;
      const std::optional<Fraction> duration = duration_of(name, node);
      duration ? plan_.set(made, key, *duration * sign) : plan_.set(made, key, whole_number(name, node) * sign);
    }
    windows_.push_back(made);
  }

  /// Whether a node of the pattern is a setting of a call, or part of one.
  bool is_in_setting(NodeId node) const {
    for (; node != pattern_.top; node = tree_.parent(node))
      if (const auto call = parts_of_call(tree_, scope_.functions, tree_.parent(node));
          call && call->is_setting(tree_.position(node)))
        return true;
    return false;
  }

  NodeId stand_for(NodeId name) {
    const plan::Value& value = value_of(plan::name(tree_, name), name);
    const auto* const node = std::get_if<NodeId>(&value);
    if (node == nullptr) return is_in_setting(name) ? setting(value) : constant(value, name);
    if (plan_.kind(*node) == Kind::setting && !is_in_setting(name)) {
      const plan::Value held = plan_.get(*node, Key::value);
      return constant(real_in(held) ? *real_in(held) : held, name);
    }
    if (plan_.has_any(Kind::across_call) && across_above(tree_, name) == NodeId::none) check_is_closed(name, *node);
    if (name == pattern_.top && can_move(*node)) return *node;
    if (scope_.has_columns || !can_move(*node)) return plan_.clone(*node);
    return moved_.emplace_back(plan_.create(Kind::list, {}), *node).first;
  }

  NodeId setting(const plan::Value& value) {
    const NodeId made = plan_.create(Kind::setting, {});
    const auto* const whole = std::get_if<std::int64_t>(&value);
    plan_.set(made, Key::value, whole != nullptr ? Fraction(*whole) : value);
    return made;
  }

  NodeId constant(const plan::Value& value, NodeId name) {
    if (const auto* const text = std::get_if<std::string_view>(&value))
      return make_constant(plan_, std::string(*text), {});
    if (const auto* const whole = std::get_if<std::int64_t>(&value)) {
      if (!std::in_range<std::int32_t>(*whole))
        pattern_.refuse(name, fmt::format("this name stands for {}, which is no INTEGER", *whole));
      return make_constant(plan_, static_cast<std::int32_t>(*whole), {});
    }
    if (const auto* const ratio = std::get_if<Fraction>(&value))
      return make_constant(
          plan_,
          Rational{static_cast<std::int32_t>(ratio->numerator()), static_cast<std::int32_t>(ratio->denominator())}, {});
    const double real = std::get<double>(value);
    if (old_type() == Type::float64) return make_constant(plan_, real, {});
    const NodeId made = make_constant(plan_, static_cast<float>(real), {});
    // Its spelling lets it become a DOUBLE, if it turns out to stand beside one.
    if (std::isfinite(real)) plan_.set(made, Key::spelling, fmt::format("{}", real));
    return made;
  }

  Type old_type() {
    if (!old_type_) old_type_ = scope_.type_of(old_);
    return *old_type_;
  }

  /// A lone number takes the type of what it replaces, if that can hold it. So x - x can become 0 for any x.
  NodeId in_old_type(NodeId made) {
    if (plan_.kind(made) != Kind::constant || plan_.parent(made) != NodeId::none || !plan_.has(made, Key::value))
      return made;
    const Type type = plan::shape(plan_, made).type;
    if (type == Type::string || old_type() == Type::string || old_type() == Type::none) return made;
    if (old_type() == Type::float64) widen(made);
    if (type >= old_type() && (type != Type::integer || old_type() != Type::byte)) return made;
    const NodeId converted = make_constant(plan_, value::convert(constant_value(plan_, made), {old_type()}), {});
    if (converted == NodeId::none) return made;
    plan_.erase(made);
    return converted;
  }

  /// Reads a decimal again, as a DOUBLE.
  void widen(NodeId constant) {
    if (plan_.kind(constant) != Kind::constant) return;
    if (const auto real = convert<double>(plan_.text(constant, Key::spelling))) {
      plan_.set(constant, Key::type, std::int64_t{RQL_DOUBLE});
      plan_.set(constant, Key::value, *real);
    }
  }

  // Slots, and ACROSS.

  /// a[index], where `a` stands for a node that reads a slot or a range of them. Takes the floating index.
  NodeId slot(NodeId node, NodeId index) {
    const auto* const bound = std::get_if<NodeId>(&value_of(plan::name(tree_, node), node));
    const NodeId model = bound != nullptr ? *bound : old_;
    const bool is_range = plan_.kind(model) == Kind::slot_range;
    const bool is_written = plan_.kind(model) == Kind::reference && !plan_.has(model, Key::field);
    if (bound == nullptr || !(is_range || is_written || slot_read_by(plan_, model)))
      pattern_.refuse(node, "this name takes an index, so it must stand for what a[k] or a[_] has matched");
    if (is_written) return reference(plan::name(plan_, model), index);
    if (plan_.kind(index) == Kind::each) {
      if (!is_range || across_above(tree_, node) == NodeId::none)
        pattern_.refuse(node, "each '_' has been expanded by now, so this can only repeat an a[_] within ACROSS");
      plan_.erase(index);
      return plan_.clone(model);
    }

    const NodeId first = is_range ? plan_.operands(model).front() : model;
    std::int64_t position = value_of_index(node, index);
    plan_.erase(index);
    if (position < 0 || (is_range && position >= plan_.integer(model, Key::width)))
      pattern_.refuse(node, fmt::format("the index comes to {}, and there is no such slot", position));
    if (is_range) position += slot_read_by(plan_, first).value_or(0);
    // What names its stream is resolved anew, so that a slot beyond that stream's is refused.
    const NodeId stream = plan_.referent(first);
    if (plan_.kind(first) == Kind::reference || (stream != NodeId::none && plan_.kind(stream) != Kind::substrate &&
                                                 plan_.has(plan_.owner(old_), Key::written_from)))
      return reference(plan::name(plan_, stream != NodeId::none ? stream : first),
                       make_constant(plan_, static_cast<std::int32_t>(position), {}));
    const NodeId made = plan_.clone(first);
    plan_.set(made, Key::slot, position);
    return made;
  }

  NodeId reference(std::string_view name, NodeId index) {
    const NodeId made = plan_.create(Kind::reference, {}, {index});
    plan_.set(made, Key::name, name);
    return made;
  }

  std::int64_t value_of_index(NodeId node, NodeId index) const {
    std::vector<std::int64_t> stack;
    plan_.for_each(index, [&](NodeId part) {
      const Kind kind = plan_.kind(part);
      if (kind == Kind::constant) return stack.push_back(plan_.integer(part, Key::value));
      const std::int64_t right = stack.back();
      stack.pop_back();
      std::int64_t& left = stack.back();
      left = kind == Kind::add ? left + right : kind == Kind::subtract ? left - right : left * right;
      if (!std::in_range<std::int32_t>(left)) pattern_.refuse(node, "this index is out of range for an INTEGER");
    });
    return stack.back();
  }

  /// The nearest call with ACROSS that a node lies within, as far up as `top`; or none.
  static NodeId across_above(const plan::Plan& plan, NodeId node, NodeId top = NodeId::none) {
    while (node != top && (node = plan.parent(node)) != NodeId::none)
      if (plan.kind(node) == Kind::across_call) return node;
    return NodeId::none;
  }

  /// What stands for each slot in turn means nothing once it is taken out of its ACROSS.
  void check_is_closed(NodeId name, NodeId bound) const {
    if (across_above(plan_, bound, old_) == NodeId::none) return;
    plan_.for_each(bound, [&](NodeId node) {
      const Kind kind = plan_.kind(node);
      if ((kind == Kind::slot_range || kind == Kind::each || kind == Kind::axis_position) &&
          across_above(plan_, node, bound) == NodeId::none)
        pattern_.refuse(name, "this name stands for each slot in turn, so it must stay within an ACROSS");
    });
  }

  /// The call with ACROSS from which the names within one of the pattern's were taken; none if it has no slots yet.
  NodeId across_behind(NodeId call) const {
    NodeId found = NodeId::none;
    tree_.for_each(call, [&](NodeId name) {
      if (tree_.kind(name) != Kind::reference || across_above(tree_, name) != call) return;
      const auto* const bound = std::get_if<NodeId>(&value_of(plan::name(tree_, name), name));
      const NodeId across = bound != nullptr ? across_above(plan_, *bound) : NodeId::none;
      if (across == NodeId::none || !plan_.has(across, Key::width)) return;
      if (found != NodeId::none && plan_.integer(found, Key::width) != plan_.integer(across, Key::width))
        pattern_.refuse(call, "the names within this ACROSS stand for different numbers of slots");
      if (found == NodeId::none) found = across;
    });
    return found;
  }

  /// Gives a call with ACROSS, or an axis() within one, what the passes that have run would have given it.
  void put_across(NodeId node, NodeId made, const std::optional<CallParts>& call) {
    const bool takes_index = call && call->function != nullptr && call->function->takes_index;
    if (takes_index) {
      std::vector operands{plan_.create(Kind::record_index, {})};
      operands.insert(operands.end(), plan_.operands(made).begin(), plan_.operands(made).end());
      plan_.set_operands(made, operands);
    }
    const NodeId own = call ? node : across_above(tree_, node);
    const NodeId across = own != NodeId::none ? across_behind(own) : NodeId::none;
    if (across == NodeId::none) return;
    plan_.set(made, Key::width, plan_.get(across, Key::width));
    if (call && !takes_index) return;

    // The positions of the slots are kept only where something reads them.
    NodeId reader = plan_.kind(plan_.operands(across).front()) == Kind::record_index ? across : NodeId::none;
    plan_.for_each(across, [&](NodeId inner) {
      if (plan_.kind(inner) == Kind::axis_position && across_above(plan_, inner) == across) reader = inner;
    });
    if (reader == NodeId::none)
      pattern_.refuse(node, "this needs the axis of the slots, which the call that matched has not kept",
                      {"run the pass before expandSchemaWildcards"});
    plan_.set(made, Key::along, plan_.get(reader, Key::along));
  }

  // Copying the operands would make the rewriting of a long chain quadratic, so each is moved to its first use.

  bool can_move(NodeId node) const {
    const auto lies_within = [&](NodeId inner, NodeId outer) {
      while (inner != NodeId::none && inner != outer && inner != old_) inner = plan_.parent(inner);
      return inner == outer;
    };
    const auto overlaps = [&](const std::pair<NodeId, NodeId>& each) {
      return lies_within(node, each.second) || lies_within(each.second, node);
    };
    return node != old_ && plan_.owner(node) == plan_.owner(old_) && lies_within(node, old_) &&
           std::ranges::none_of(moved_, overlaps);
  }

  NodeId with_moved_operands(NodeId made) {
    if (moved_.empty()) return made;
    plan_.append(old_, made);
    for (const auto& [stand_in, operand] : moved_) plan_.exchange(stand_in, operand);
    return made;
  }

  // Columns.

  Row row(NodeId operation) const { return row_of(plan_, scope_.functions, operation); }

  NodeId column_operation(NodeId node, std::span<NodeId> operands) {
    if (tree_.kind(node) == Kind::number && !is_in_setting(node))
      pattern_.refuse(node, "only a setting can have this value");
    const auto is_double = [&](NodeId operand) { return scope_.type_of(operand) == Type::float64; };
    if (std::ranges::any_of(operands, is_double))
      for (const NodeId operand : operands) widen(operand);
    return copy(node, operands);
  }

  NodeId column_call(NodeId node, const CallParts& call, std::span<NodeId> operands) {
    const Function* const function = call.function;
    const Kind kind = function != nullptr ? kind_of_call(function->form) : Kind::aggregate_call;
    if (kind == Kind::operator_call ||
        (kind == Kind::aggregate_call && !call.width && !tree_.has(node, Key::duration)) ||
        (function != nullptr && function->results > 1))
      pattern_.refuse(node, "among columns, a replacement cannot make this call",
                      {"it can call scalars, recurrences and aggregates with a width, if they give one result"});
    const NodeId made = plan_.create(kind, {});
    const auto add_argument = [&](NodeId argument) {
      const Kind argument_kind = plan_.kind(argument);
      const bool may_stay = kind == Kind::call || argument_kind == Kind::view || argument_kind == Kind::constant;
      plan_.append(made, may_stay ? argument : in_own_column(argument, row(argument)));
    };
    if (function != nullptr && function->takes_index) add_argument(plan_.create(Kind::record_index, {}));
    for (std::size_t at = 0; at < operands.size(); ++at) {
      if (call.is_setting(at))
        plan_.append(made, as_setting(call.arguments[at], operands[at]));
      else
        add_argument(operands[at]);
    }

    function != nullptr ? plan_.set(made, Key::name, callable_name(call))
                        : plan_.set(made, Key::aggregate, call.aggregate);
    plan_.set(made, Key::interval, plan_.fraction(plan::column_holding(plan_, old_), Key::interval));
    put_width(node, made, kind == Kind::call ? Key::length : Key::rows);
    if (plan_.has(made, Key::duration)) {
      const Fraction::Term rows =
          call.records_in(plan_.fraction(made, Key::duration), plan_.fraction(made, Key::interval));
      if (rows > most_records) pattern_.refuse(node, "this width is more than the limit of records");
      plan_.set(made, Key::duration, {});
      plan_.set(made, kind == Kind::call ? Key::length : Key::rows, static_cast<std::int64_t>(rows));
    }
    if (scope_.type_of(made) == Type::float64)
      for (const NodeId operand : plan_.operands(made)) widen(operand);
    if (kind == Kind::call) return made;
    if (function != nullptr) {
      if (!plan_.has(old_, Key::origin))
        pattern_.refuse(node, "among columns, a call that remembers can replace only another such call",
                        {"only that says at which row it begins; a pass over streams has no such limit"});
      plan_.set(made, Key::origin, plan_.integer(old_, Key::origin));
    }
    return node == pattern_.top && plan_.kind(plan_.parent(old_)) == Kind::column ? made
                                                                                  : in_own_column(made, row(made));
  }

  /// The function's own name, unless a site has taken that from the bundled one that is meant.
  std::string_view callable_name(const CallParts& call) const {
    return scope_.functions.find(call.function->name) == call.function ? call.function->name : call.name;
  }

  NodeId as_setting(NodeId node, NodeId made) {
    if (plan_.kind(made) == Kind::setting) return made;
    const bool is_name = tree_.kind(node) == Kind::reference;
    if (is_name && plan_.kind(made) != Kind::constant) pattern_.refuse(node, "this setting is not constant");
    const NodeId result = setting(is_name ? plan_.get(made, Key::value) : setting_in(pattern_, node));
    for (const Key key : {Key::in_seconds, Key::numbers}) plan_.set(result, key, plan_.get(made, key));
    plan_.erase(made);
    return result;
  }

  /// Gives a view of the new column.
  NodeId in_own_column(NodeId operation, const Row& gives) {
    const NodeId like = plan::column_holding(plan_, old_);
    const NodeId column = plan::add_column(plan_, operation,
                                           {gives.shape, gives.width, plan_.fraction(like, Key::interval),
                                            plan_.text(like, Key::stream), plan_.location(old_)});
    const NodeId view = plan_.create(Kind::view, {});
    plan_.set(view, Key::column, plan::name(plan_, column));
    plan_.set(view, Key::shift, std::int64_t{0});
    plan_.set(view, Key::slot, std::int64_t{0});
    plan_.set(view, Key::count, gives.width);
    return view;
  }

  /// Whatever reads the old operation relies on its type and its number of slots.
  NodeId like_old_operation(NodeId made) {
    made = in_old_type(made);
    const Row wanted = row(old_);
    const Row given = row(made);
    if (given.shape.type != wanted.shape.type) {
      const bool must_stand_alone = plan::changes_rows(plan_.kind(made));
      made = plan_.create(Kind::convert, {}, {must_stand_alone ? in_own_column(made, given) : made});
      plan_.set(made, Key::type, static_cast<std::int64_t>(wanted.shape.type));
      if (wanted.shape.type == Type::string) plan_.set(made, Key::length, wanted.shape.length);
    }
    return given.width < wanted.width && plan_.kind(plan_.parent(old_)) != Kind::column ? in_own_column(made, wanted)
                                                                                        : made;
  }

  const Pattern& pattern_;
  const plan::Plan& tree_;
  const PatternScope& scope_;
  plan::Plan& plan_;
  NodeId old_;
  std::span<const Binding> names_;
  std::optional<Type> old_type_;
  /// The calls that it has made with a window from one offset to another.
  std::vector<NodeId> windows_;
  /// A stand-in within what is made, and the operand of the old node that is to take its place.
  std::vector<std::pair<NodeId, NodeId>> moved_;
};

void list_viewed_columns(const plan::Plan& plan, NodeId top, std::vector<NodeId>& columns) {
  plan.for_each(top, [&](NodeId node) {
    if (plan.kind(node) == Kind::view) columns.push_back(plan::viewed(plan, node));
  });
}

} // namespace

NodeId put_pattern(const Pattern& pattern, const PatternScope& scope, NodeId old, std::span<const Binding> names,
                   const std::function<NodeId(NodeId, NodeId)>& replace) {
  plan::Plan& plan = scope.plan;
  if (plan.kind(old) < Kind::star || plan.owner(old) == NodeId::none)
    throw std::invalid_argument("a pattern can replace only an expression that is in the plan");
  std::vector<NodeId> inputs;
  if (scope.has_columns) list_viewed_columns(plan, old, inputs);
  Replacement replacement(pattern, scope, old, names);
  const NodeId placed = replace(old, replacement.build());
  replacement.count_windows();

  // The engine computes every column that is left, even one that nothing reads any more.
  while (!inputs.empty()) {
    const NodeId column = inputs.back();
    inputs.pop_back();
    if (!plan.contains(column) || !plan.readers(column).empty()) continue;
    list_viewed_columns(plan, column, inputs);
    plan.erase(column);
  }
  return placed;
}

} // namespace rql::host
