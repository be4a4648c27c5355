#include "core/pipeline/verifier/structure.hpp"

#include <algorithm>
#include <stdexcept>

#include <rql/limits.hpp>
#include <rql/names.hpp>

#include "core/base/clock.hpp"
#include "core/host/constants.hpp"
#include "core/pipeline/verifier/calls.hpp"
#include "core/pipeline/verifier/signatures.hpp"
#include "core/plan/helper_streams.hpp"
#include "core/plan/operators.hpp"
#include "core/plan/streams.hpp"

namespace rql::pipeline::verifier {
namespace {

using plan::is_expression;
using plan::is_from;

void require_text_value(const plan::Plan& plan, NodeId node) {
  if (plan.attribute(node, Key::value)->type != RQL_VALUE_TEXT)
    fail(plan, node, always, "the value of a '{}' node must be text", plan::name_of(plan.kind(node)));
}

/// After any of these, no call of a definition may be left.
constexpr Holds expanded = holds::definitions_expanded | holds::calls_checked | holds::from_split;

/// Where in a stream a tree stands.
enum class Site { field, window, condition, from, written_from };

class BodyCheck {
public:
  BodyCheck(const plan::Plan& plan, const Callables& callables, NodeId stream, Holds holding)
      : plan_(plan), callables_(callables), stream_(stream), holding_(holding) {}

  Body run() {
    check_fields(items(plan_.operands(stream_).front(), Kind::field));
    if (plan_.kind(stream_) == Kind::source) {
      if (const plan::Attribute* const with = plan_.attribute(stream_, Key::with))
        for (const NodeId option : items(with->node, Kind::option)) check_literal(option);
      return body_;
    }

    const plan::ComputedView parts(plan_, stream_);
    check_tree(parts.from, Site::from);
    for (const NodeId group : items(parts.window_group_list, Kind::window_group)) check_window_group(group, parts.from);
    for (const NodeId rule : items(parts.rule_list, Kind::rule)) check_rule(rule);
    return body_;
  }

  void run_on_written_from() { check_tree(plan_.attribute(stream_, Key::written_from)->node, Site::written_from); }

private:
  /// Notes a node that must be gone once a property holds. That is a breach if the property holds now. Otherwise the
  /// stream is checked again when a pass establishes it.
  template <class... Values>
  void rules_out(Holds property, NodeId at, fmt::format_string<Values...> pattern, Values&&... values) {
    if ((holding_ & property) != 0) fail(plan_, at, holding_ & property, pattern, std::forward<Values>(values)...);
    body_.ruled_out |= property;
  }

  [[noreturn]] void misplaced(NodeId node, std::string_view where) const {
    fail(plan_, node, always, "a '{}' node stands {}", plan::name_of(plan_.kind(node)), where);
  }

  std::span<const NodeId> items(NodeId list, Kind kind) const {
    if (plan_.kind(list) != Kind::list)
      misplaced(list, fmt::format("where a list of '{}' belongs", plan::name_of(kind)));
    for (const NodeId item : plan_.operands(list)) {
      if (plan_.kind(item) != kind) misplaced(item, fmt::format("where a '{}' belongs", plan::name_of(kind)));
      check_signature(plan_, item);
    }
    return plan_.operands(list);
  }

  void check_fields(std::span<const NodeId> fields) {
    if (fields.empty()) fail(plan_, stream_, always, "there is no field");
    std::int64_t bytes = 0;
    for (const NodeId field : fields) {
      plan_.kind(stream_) == Kind::source ? check_declared_field(field) : check_computed_field(field);
      const Shape shape = plan::shape(plan_, field);
      if (shape.type == Type::string && shape.length < 1) fail(plan_, field, always, "a STRING field has no length");
      const std::int64_t count = plan_.integer(field, Key::count, 1);
      bytes += std::min(shape.bytes() * count, limits::record_bytes + 1);
      body_.record = mixed(mixed(body_.record, count), shape.length << 8 | static_cast<RqlType>(shape.type));
    }
    like_fields_ = 0;
    if (bytes > limits::record_bytes)
      fail(plan_, stream_, always, "the record is larger than the limit of {} MiB", limits::record_bytes >> 20);
  }

  void check_declared_field(NodeId field) const {
    if (!plan_.operands(field).empty()) fail(plan_, field, always, "a field of a source has an expression");
    if (plan::name(plan_, field).empty() || !plan_.has(field, Key::type))
      fail(plan_, field, always, "a field of a source lacks its name or its type");
    if (plan::shape(plan_, field).type == Type::string && plan_.integer(field, Key::count, 1) != 1)
      fail(plan_, field, always, "a STRING field is an array");
    if (plan::is_like_fields(plan_, field)) fail(plan_, field, always, "a source has like fields");
  }

  void check_computed_field(NodeId field) {
    if (plan_.operands(field).empty()) fail(plan_, field, always, "a field has no expression");
    like_fields_ = plan::is_like_fields(plan_, field) ? plan_.integer(field, Key::count, 1) : 0;
    if (like_fields_ != 0)
      check_like_names(field);
    else if (plan_.integer(field, Key::count, 1) != 1)
      fail(plan_, field, always, "a computed field is an array");
    else if (plan::name(plan_, field).empty())
      rules_out(holds::names_fixed, field, "a field has no name");
    if (!plan_.has(field, Key::type)) rules_out(holds::shapes, field, "a field has no type");
    check_tree(plan::expression_in(plan_, field), Site::field);
  }

  void check_like_names(NodeId field) const {
    const std::vector<std::string_view> names = plan::like_names(plan_, field);
    if (plan_.has(field, Key::name) || std::ssize(names) != like_fields_ ||
        std::ranges::any_of(names, &std::string_view::empty))
      fail(plan_, field, always, "{} like fields have not one name each", like_fields_);
  }

  void check_advancing(NodeId node) const {
    if (plan_.integer(node, Key::count) != like_fields_)
      fail(plan_, node, always, "a '{}' node advances over {} slots, but stands in {} like fields",
           plan::name_of(plan_.kind(node)), plan_.integer(node, Key::count), like_fields_);
    if (plan_.kind(node) == Kind::reference &&
        (plan_.operands(node).empty() || plan_.kind(plan_.operands(node).front()) != Kind::constant))
      fail(plan_, node, always, "a 'reference' node advances, but has no constant index");
  }

  /// An ACROSS is computed once for all of the like fields, so nothing in it may advance.
  void check_across_in_like_fields(NodeId call) const {
    plan_.for_each(call, [&](NodeId node) {
      if (plan::advances(plan_, node)) misplaced(node, "within ACROSS, but advances");
    });
  }

  void check_window_group(NodeId group, NodeId from) {
    if (plan_.kind(from) != Kind::read && plan_.kind(from) != Kind::every)
      rules_out(holds::from_split | holds::windows_grouped, group, "there is a window group, but FROM has an operator");
    if (plan_.integer(group, Key::rows) < 1) fail(plan_, group, always, "a window group has no rows");
    if (!plan_.has(group, Key::type)) rules_out(holds::shapes, group, "a window group has no type");
    check_tree(plan::expression_in(plan_, group), Site::window);
  }

  void check_rule(NodeId rule) {
    const auto [name, condition, action] = plan::RuleView(plan_, rule);
    check_tree(condition, Site::condition);
    if (plan_.kind(action) != Kind::dump && plan_.kind(action) != Kind::system)
      misplaced(action, "where a rule's action belongs");
    check_signature(plan_, action);
    if (plan_.kind(action) == Kind::system) return require_text_value(plan_, action);
    if (plan_.integer(action, Key::start) >= plan_.integer(action, Key::stop))
      fail(plan_, action, always, "a dump's range is empty");
  }

  void check_tree(NodeId top, Site site) {
    const bool top_is_from = site == Site::from || site == Site::written_from;
    plan_.for_each(top, [&](NodeId node) {
      const Kind parent = plan_.kind(plan_.parent(node));
      const bool is_setting = node != top && parent == Kind::operator_call && plan_.position(node) > 0;
      const bool is_condition = node != top && (parent == Kind::where || parent == Kind::every) &&
                                plan_.position(node) > 0 && !is_from(plan_.kind(node));
      if (is_condition)
        rules_out(holds::from_recorded | holds::from_split, node,
                  "a condition is left, which the pass extractConditions would have moved");
      const bool wants_from = node == top ? top_is_from
                              : parent == Kind::select_call
                                  ? is_from(plan_.kind(node))
                                  : is_from(parent) && parent != Kind::read && !is_setting && !is_condition;
      if (wants_from ? !is_from(plan_.kind(node)) : !is_expression(plan_.kind(node)))
        misplaced(node, wants_from ? "where a FROM expression belongs" : "where an expression belongs");
      if (is_setting && plan_.kind(node) != Kind::setting)
        rules_out(holds::from_split, node, "an operator's setting is not a constant");
      if (site == Site::written_from && parent == Kind::read) misplaced(node, "in the record of FROM");
      check_signature(plan_, node);
      wants_from ? check_from_node(node, site == Site::from && node != top) : check_expression_node(node, parent, site);
    });
    if (!top_is_from && plan_.has_any(Kind::aggregate_call)) check_aggregate_calls(plan_, top, rule_out());
  }

  void check_from_node(NodeId node, bool is_inner) {
    if (plan_.kind(node) == Kind::read) {
      if (!plan_.operands(node).empty())
        rules_out(holds::generators_expanded | holds::from_split, node, "a 'read' still has a generator's index");
      return;
    }
    if (plan_.kind(node) == Kind::stream_parameter) misplaced(node, "outside a definition");
    if (plan_.kind(node) == Kind::select_call) rules_out(expanded, node, "a 'select_call' node is left");
    if (plan_.kind(node) == Kind::every) check_every(node, is_inner);
    if (plan_.kind(node) == Kind::operator_call) check_call(node);
    if (is_inner) rules_out(holds::from_split, node, "FROM has more than one operator");
    if (plan_.kind(node) == Kind::slide && plan_.integer(node, Key::length) == 0)
      fail(plan_, node, always, "a window has no length");
  }

  void check_every(NodeId every, bool is_inner) {
    if (is_inner) misplaced(every, "under another operator");
    if (!plan_.has(every, plan_.has(every, Key::uneven) ? Key::duration : Key::step))
      rules_out(holds::origins, every, "EVERY has no step");
    if (plan_.has(every, Key::runs) != (plan_.operands(every).size() == 2))
      fail(plan_, every, always, "an 'every' node must have both 'runs' and a condition, or neither");
    if ((plan_.has(every, Key::runs) || plan_.has(every, Key::whole)) && plan_.integer(every, Key::step) != 1)
      fail(plan_, every, always, "WHILE and EVERY ALL must have a step of 1");
  }

  void check_expression_node(NodeId node, Kind parent, Site site) {
    const auto is_left = [&](Holds despite) {
      rules_out(despite, node, "a '{}' node is left", plan::name_of(plan_.kind(node)));
    };
    if (plan::advances(plan_, node)) check_advancing(node);
    if (like_fields_ != 0 && plan_.kind(node) == Kind::across_call) check_across_in_like_fields(node);
    switch (plan_.kind(node)) {
    case Kind::star:
      if (parent != Kind::field || plan::fields(plan_, stream_).size() > 1) misplaced(node, "beside other things");
      return is_left(holds::names_fixed);
    case Kind::each:
      if (parent != Kind::reference) misplaced(node, "outside an index");
      return is_left(holds::names_fixed);
    case Kind::definition_call: return is_left(expanded);
    case Kind::parameter:
    case Kind::number_list: misplaced(node, "outside a definition");
    case Kind::ordinal: return is_left(holds::generators_expanded);
    case Kind::aggregate:
      if (!plan_.has(node, Key::rows) && !plan_.has(node, Key::duration))
        fail(plan_, node, always, "an 'aggregate' node lacks the attribute 'rows'");
      check_duration(node);
      return is_left(holds::windows_grouped);
    case Kind::bare_reducer: return is_left(holds::reducers_checked);
    case Kind::stream_slot: check_stream_slot(node); return is_left(holds::offsets_local);
    case Kind::reference: check_reference(node); return is_left(holds::references_resolved);
    case Kind::constant: return check_constant(node);
    case Kind::call:
    case Kind::recurrence_call:
    case Kind::aggregate_call: return check_call(node);
    case Kind::across_call: check_call(node); [[fallthrough]];
    case Kind::axis_position:
      if (plan_.integer(node, Key::width) < 1) is_left(holds::names_fixed);
      return;
    case Kind::slot_range: return check_range(node);
    case Kind::number: check_literal(node); return is_left(holds::settings_read);
    case Kind::setting:
      if (parent != Kind::operator_call && parent != Kind::across_call &&
          (parent < Kind::call || parent > Kind::aggregate_call))
        misplaced(node, "outside a call");
      return check_literal(node);
    case Kind::input_slot:
      // A condition reads the input only for what a macro's helper has computed.
      if (site != Site::field && site != Site::window &&
          !(site == Site::condition && plan::has_helpers(plan_, stream_)))
        misplaced(node, "outside a field or a window group");
      return note_input(node, plan_.integer(node, Key::slot));
    case Kind::output_slot:
      if (site != Site::condition) misplaced(node, "outside a rule's condition");
      return note_output(node, plan_.integer(node, Key::slot));
    case Kind::window_result:
      if (site != Site::field) misplaced(node, "outside a field");
      if (plan_.integer(node, Key::group) >= std::ssize(plan::window_groups(plan_, stream_)))
        fail(plan_, node, always, "there is no window group {}", plan_.integer(node, Key::group));
      return;
    default: return;
    }
  }

  void check_range(NodeId range) {
    const std::span<const NodeId> ends = plan_.operands(range);
    const auto is_local = [&](NodeId end) { return plan_.kind(end) == Kind::input_slot; };
    if (!std::ranges::all_of(ends, is_local))
      return rules_out(holds::offsets_local, range, "a range has other ends than slots");
    const std::int64_t width = plan_.integer(range, Key::width);
    if (width < 1 || plan_.integer(ends[1], Key::slot) - plan_.integer(ends[0], Key::slot) + 1 != width)
      fail(plan_, range, always, "a range has not {} slots", width);
  }

  void note_input(NodeId node, std::int64_t slot) {
    const std::int64_t needed = slot + plan_.integer(node, Key::count, 1);
    if (needed <= body_.inputs_needed) return;
    body_.inputs_needed = needed;
    body_.last_input = node;
  }

  void note_output(NodeId node, std::int64_t slot) {
    if (slot < body_.outputs_needed) return;
    body_.outputs_needed = slot + 1;
    body_.last_output = node;
  }

  void check_stream_slot(NodeId node) {
    if (plan_.referent(node) == NodeId::none)
      fail(plan_, node, always, "there is a dangling reference: an expression reads '{}', which is not in the plan",
           abridged(plan_.text(node, Key::stream)));
    if (plan_.has(node, Key::offset))
      note_input(node, plan_.integer(node, Key::offset) + plan_.integer(node, Key::slot));
  }

  void check_reference(NodeId reference) {
    for (const NodeId index : plan_.operands(reference))
      if (plan_.kind(index) != Kind::constant && plan_.kind(index) != Kind::each)
        rules_out(holds::generators_expanded, index, "an index is not a constant");
    if (!plan_.has(stream_, Key::written_from))
      rules_out(holds::from_recorded, reference,
                "there is a 'reference' node, but no record of FROM as it was written");
  }

  void check_constant(NodeId constant) const {
    try {
      host::constant_value(plan_, constant);
    } catch (const std::invalid_argument& error) {
      fail(plan_, constant, always, "{}", error.what());
    }
  }

  void check_literal(NodeId node) const {
    if (plan_.attribute(node, Key::value)->type == RQL_VALUE_NODE)
      fail(plan_, node, always, "the value of a '{}' node must be a number or text", plan::name_of(plan_.kind(node)));
  }

  void check_duration(NodeId node) {
    if (plan_.has(node, Key::duration)) rules_out(holds::durations_resolved, node, "a duration is left");
  }

  void check_call(NodeId call) {
    check_duration(call);
    const bool is_macro = plan_.kind(call) == Kind::call && !callables_.macros.empty() &&
                          callables_.macros.contains(lower_case(plan::name(plan_, call)));
    if (!is_macro) verifier::check_call(plan_, callables_.functions, call, rule_out());
  }

  RuleOut rule_out() {
    return [this](Holds property, NodeId at, const std::string& why) { rules_out(property, at, "{}", why); };
  }

  const plan::Plan& plan_;
  const Callables& callables_;
  NodeId stream_;
  Holds holding_;
  Body body_;
  /// How many like fields the expression in hand stands for; 0 if it is any other.
  std::int64_t like_fields_ = 0;
};

void check_directive(const plan::Plan& plan, NodeId directive) {
  require_text_value(plan, directive);
  const std::string_view name = plan::name(plan, directive);
  if (name != ":STORAGE" && name != ":SUBSTRAT" && name != ":ROTATION" && name != ":DEFAULT" && name != ":START")
    fail(plan, directive, always, "there is no directive '{}'", abridged(name));
  if (const std::string_view value = plan.text(directive, Key::value);
      name == ":START" && value != "MIDNIGHT" && !parse_date(value))
    fail(plan, directive, always, "START has '{}', which is no date", abridged(value));
}

/// Where each part of a body may stand depends on the arguments, so that is checked in what a call becomes.
void check_definition(const plan::Plan& plan, NodeId definition) {
  plan.for_each(definition, [&](NodeId node) { check_signature(plan, node); });
  const std::span<const NodeId> parts = plan.operands(definition);
  const auto is_list_of = [&](NodeId list, Kind kind) {
    return plan.kind(list) == Kind::list &&
           std::ranges::all_of(plan.operands(list), [&](NodeId item) { return plan.kind(item) == kind; });
  };
  const bool has_body = parts.size() == 2 ? is_expression(plan.kind(parts[1]))
                                          : is_list_of(parts[1], Kind::field) && is_from(plan.kind(parts[2]));
  if (!is_list_of(parts[0], Kind::parameter) || !has_body)
    fail(plan, definition, always, "a definition must have a list of parameters, and an expression or fields and FROM");
}

} // namespace

void check_head(const plan::Plan& plan, NodeId top, Holds holding) {
  const Kind kind = plan.kind(top);
  if (kind == Kind::definition) return check_definition(plan, top);
  if (kind != Kind::directive && !is_stream(kind))
    fail(plan, top, always, "a '{}' node stands where a stream or a directive belongs", plan::name_of(kind));
  check_signature(plan, top);
  if (kind == Kind::directive) return check_directive(plan, top);

  // A stream's name becomes that of its files.
  const std::string_view name = plan::name(plan, top);
  const auto is_unfit = [](unsigned char byte) { return byte <= ' ' || byte == '/'; };
  if (name.empty() || name[0] == '.' || std::ranges::any_of(name, is_unfit))
    fail(plan, top, always, "'{}' cannot be the name of a stream", abridged(name));
  if (kind == Kind::source && (plan.integer(top, Key::origin) != 0 || plan.integer(top, Key::tail) != 0))
    fail(plan, top, always, "a source has an origin or a tail");
  if (const std::string_view source_kind = plan.text(top, Key::source_kind);
      plan.has(top, Key::source_kind) && source_kind != "BINFILE" && source_kind != "TEXTFILE" &&
      source_kind != "DEVICE")
    fail(plan, top, always, "'{}' is no kind of source", abridged(source_kind));
  if ((holding & holds::generators_expanded) != 0 && plan.has(top, Key::instances))
    fail(plan, top, holds::generators_expanded, "a generator is left");

  static constexpr std::pair<Holds, Key> promises[] = {{holds::intervals, Key::interval},
                                                       {holds::origins, Key::origin},
                                                       {holds::tails, Key::tail},
                                                       {holds::demands, Key::demand},
                                                       {holds::capacities, Key::capacity}};
  for (const auto& [property, key] : promises)
    if ((holding & property) != 0 && !plan.has(top, key))
      fail(plan, top, property, "the attribute '{}' is missing", plan.keys().name(key));
}

Body check_body(const plan::Plan& plan, const Callables& callables, NodeId stream, Holds holding) {
  return BodyCheck(plan, callables, stream, holding).run();
}

void check_written_from(const plan::Plan& plan, const Callables& callables, NodeId stream) {
  BodyCheck(plan, callables, stream, 0).run_on_written_from();
}

} // namespace rql::pipeline::verifier
