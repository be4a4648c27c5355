#include "core/pipeline/verifier/columns.hpp"

#include "core/host/constants.hpp"
#include "core/plan/columns.hpp"
#include "core/plan/streams.hpp"

namespace rql::pipeline::verifier {
namespace {

using plan::endless;
using plan::Range;

constexpr std::size_t any_number = ~std::size_t{0};
/// Far enough from the end of 64 bits that a few of them can be added.
constexpr std::int64_t farthest_row = std::int64_t{1} << 61;
/// In seconds.
constexpr std::int64_t far_time = std::int64_t{1} << 30;

template <class... Values>
[[noreturn]] void refuse(const plan::Plan& plan, NodeId at, fmt::format_string<Values...> pattern, Values&&... values) {
  throw Violation{fmt::format(pattern, std::forward<Values>(values)...), plan.location(at)};
}

struct OperationRule {
  std::size_t least_operands, most_operands;
  /// The integers that it must have.
  std::vector<Key> keys = {};
};

const OperationRule* rule_for(Kind kind) {
  static const std::map<Kind, OperationRule> rules{
      {Kind::constant, {0, 0, {Key::type}}},
      {Kind::record_index, {0, 0}},
      {Kind::call, {0, any_number}},
      {Kind::recurrence_call, {0, any_number, {Key::origin}}},
      {Kind::aggregate_call, {1, any_number}},
      {Kind::view, {0, 0, {Key::shift, Key::slot, Key::count}}},
      {Kind::load, {0, 0, {Key::slot, Key::origin}}},
      {Kind::sample, {1, 1, {Key::step, Key::divisor, Key::phase}}},
      {Kind::alternate, {2, 2, {Key::step, Key::divisor}}},
      {Kind::flatten, {1, any_number}},
      {Kind::stack, {1, any_number}},
      {Kind::convert, {1, 1, {Key::type}}},
      {Kind::finite, {1, 1}},
      {Kind::mask, {2, 2}},
      {Kind::gather, {3, any_number, {Key::origin, Key::width}}},
      {Kind::fold, {1, any_number, {Key::aggregate}}},
      {Kind::pad, {1, 1, {Key::origin, Key::shift}}},
      {Kind::operate, {1, any_number, {Key::origin, Key::width}}},
  };
  static const OperationRule unary{1, 1};
  static const OperationRule binary{2, 2};
  if (value::is_unary_operator(kind)) return &unary;
  if (value::is_binary_operator(kind)) return &binary;
  const auto found = rules.find(kind);
  return found != rules.end() ? &found->second : nullptr;
}

/// The values that an integer attribute of an operation may have.
Range allowed_values(const plan::Plan& plan, NodeId node, Key key) {
  switch (key) {
  case Key::shift: return {-endless, endless};
  case Key::origin:
  case Key::slot: return {0, endless};
  case Key::batch_bytes: return {1, std::int64_t{1} << 32};
  case Key::frame:
  case Key::fading: return {1, std::int64_t{1} << 40};
  case Key::warm_up: return {0, std::int64_t{1} << 40};
  case Key::length: return {0, std::int64_t{1} << 32};
  case Key::type: return {static_cast<int>(Type::byte), static_cast<int>(Type::string) + 1};
  case Key::aggregate: return {RQL_AGGREGATE_MIN, RQL_AGGREGATE_SUM + 1};
  case Key::phase: return {0, std::max(plan.integer(node, Key::step, 1), plan.integer(node, Key::divisor, 1))};
  case Key::step: return {1, plan.kind(node) == Kind::alternate ? plan.integer(node, Key::divisor) : endless};
  case Key::count:
  case Key::width:
  case Key::rows:
  case Key::divisor: return {1, endless};
  default: return {};
  }
}

void check_attributes(const plan::Plan& plan, NodeId node, const OperationRule& rule) {
  const std::string_view kind = plan::name_of(plan.kind(node));
  for (const Key key : rule.keys)
    if (!plan.has(node, key)) refuse(plan, node, "a '{}' node lacks its '{}'", kind, plan.keys().name(key));
  for (const plan::Attribute& each : plan.attributes(node)) {
    const Range allowed = allowed_values(plan, node, each.key);
    if (allowed != Range{} &&
        (each.type != RQL_VALUE_INTEGER || each.integer < allowed.first || each.integer >= allowed.end))
      refuse(plan, node, "a '{}' node has a '{}' that is out of range", kind, plan.keys().name(each.key));
  }
  if (plan.kind(node) == Kind::aggregate_call && !plan.has(node, Key::origin) &&
      !(plan.has(node, Key::aggregate) && plan.has(node, Key::rows)))
    refuse(plan, node, "an aggregate that remembers lacks its 'origin'");
  if (plan.has(node, Key::fading)) {
    if (const std::int64_t warm_up = plan.integer(node, Key::warm_up);
        warm_up < plan.integer(node, Key::fading) || warm_up > plan.integer(node, Key::frame))
      refuse(plan, node, "a call has a 'warm_up' that is not between its 'fading' and its 'frame'");
    if (const Type type = plan::shape(plan, plan.owner(node)).type; type != Type::float32 && type != Type::float64)
      refuse(plan, node, "a call has a 'fading', but its results are not floating");
  }
}

/// Those that were edited and their readers, in order, so that a fault is found where it lies.
std::vector<NodeId> tops_to_check(const plan::Plan& plan, const plan::Changes& changes) {
  const std::span<const NodeId> tops = plan.operands(plan.root());
  std::vector<bool> is_due(tops.size());
  for (const std::vector<NodeId>* const edited : {&changes.touched, &changes.relabelled})
    for (const NodeId top : *edited) {
      is_due[plan.position(top)] = true;
      for (const NodeId view : plan.readers(top)) is_due[plan.position(plan.owner(view))] = true;
    }
  std::vector<NodeId> due;
  std::ranges::copy_if(tops, std::back_inserter(due), [&](NodeId top) { return is_due[plan.position(top)]; });
  return due;
}

} // namespace

ColumnVerifier::ColumnVerifier(plan::Plan& columns, host::ColumnCalls& calls) : plan_(columns), calls_(calls) {
  plan_.take_changes();
  rows_.resize(plan_.operands(plan_.root()).size());
  for (const NodeId top : plan_.operands(plan_.root()).subspan(1)) {
    const Range rows = find_rows(top);
    if (plan_.kind(top) == Kind::sink) {
      sinks_[key_of(top)] = {slots_of(top), {std::max<std::int64_t>(rows.first, 0), rows.end}};
    } else if (const NodeId load = plan::operation_of(plan_, top); plan_.kind(load) == Kind::load) {
      const std::int64_t slot = plan_.integer(load, Key::slot);
      loads_[{plan_.text(load, Key::stream), slot}] = {plan::shape(plan_, top), slot + plan::width_of(plan_, top),
                                                       plan_.fraction(top, Key::interval), rows.first};
    }
  }
}

bool ColumnVerifier::check() {
  const plan::Changes changes = plan_.take_changes();
  if (!changes.order && changes.touched.empty() && changes.relabelled.empty()) return false;
  const std::span<const NodeId> tops = plan_.operands(plan_.root());
  if (tops.empty() || plan_.kind(tops[0]) != Kind::run) throw Violation{"the plan no longer begins with its 'run'"};
  try {
    for (const NodeId top : tops_to_check(plan_, changes)) check_top(top);
    plan::sort_columns(plan_);
    check_sinks();
  } catch (const std::invalid_argument& misuse) {
    throw Violation{misuse.what()};
  } catch (const Error& refusal) {
    throw Violation{refusal.diagnostics().front().message};
  }
  plan_.take_changes();
  return true;
}

void ColumnVerifier::check_top(NodeId top) {
  const Kind kind = plan_.kind(top);
  if (kind == Kind::run && plan_.position(top) == 0) return check_attributes(plan_, top, {0, 0});
  if (kind != Kind::column && kind != Kind::sink)
    refuse(plan_, top, "a '{}' node stands among the columns", plan::name_of(kind));
  if (kind == Kind::sink) {
    for (const NodeId operand : plan_.operands(top)) check_tree(operand);
    return;
  }
  if (plan_.operands(top).size() != 1) refuse(plan_, top, "a column has not just one operation");
  if (plan_.twins(top).size() != 1) refuse(plan_, top, "a column has no name of its own; add_beside() gives it one");
  if (plan_.fraction(top, Key::interval) <= 0) refuse(plan_, top, "a column has no interval");
  const host::Row row = check_tree(plan::operation_of(plan_, top));
  const Type type = plan::shape(plan_, top).type;
  if (row.shape.type != type)
    refuse(plan_, top, "a column of type {} has an operation that gives {}", name_of(type), name_of(row.shape.type));
  if (const std::int64_t width = plan::width_of(plan_, top); width < 1 || (row.width != width && row.width != 1))
    refuse(plan_, top, "a column of {} slots has an operation that gives {}", width, row.width);
}

host::Row ColumnVerifier::check_tree(NodeId top) {
  if (plan_.kind(top) == Kind::setting) refuse(plan_, top, "a setting stands outside a call");
  return host::fold_operations(plan_, top, row_stack_, [&](NodeId node, std::span<const host::Row> operands) {
    check_node(node, operands);
    return host::row_of(plan_, calls_.functions(), node, operands);
  });
}

void ColumnVerifier::check_node(NodeId node, std::span<const host::Row> operands) {
  const Kind kind = plan_.kind(node);
  const OperationRule* const rule = rule_for(kind);
  if (rule == nullptr) refuse(plan_, node, "a '{}' node is no operation of a column", plan::name_of(kind));
  const bool calls_plugin = kind == Kind::operate || (kind == Kind::gather && plan_.has(node, Key::name)) ||
                            (kind >= Kind::call && kind <= Kind::aggregate_call && !plan_.has(node, Key::aggregate));
  if (operands.size() < rule->least_operands || operands.size() > rule->most_operands ||
      (!calls_plugin && plan_.operands(node).size() != operands.size()))
    refuse(plan_, node, "a '{}' node has {} operands", plan::name_of(kind), plan_.operands(node).size());
  check_attributes(plan_, node, *rule);

  const Kind above = plan_.kind(plan_.parent(node));
  if (plan::changes_rows(kind) && above != Kind::column)
    refuse(plan_, node, "a '{}' node must be the whole operation of a column", plan::name_of(kind));
  if (plan::changes_rows(above) && kind != Kind::view && kind != Kind::constant)
    refuse(plan_, node, "the operands of a '{}' node must be views or constants", plan::name_of(above));

  if (kind == Kind::load) check_load(node);
  if ((kind == Kind::mask || kind == Kind::gather) &&
      (operands[1].width != 1 || operands[kind == Kind::mask].width != 1))
    refuse(plan_, node, "a gate of a '{}' node has more than one slot", plan::name_of(kind));
  if (kind == Kind::gather && !calls_plugin && operands.size() != 3)
    refuse(plan_, node, "a 'gather' node that calls no function has several arguments");
  if (kind == Kind::pad && !plan_.has(node, Key::stream)) refuse(plan_, node, "a 'pad' node lacks its 'stream'");
  if (kind == Kind::constant && plan_.has(node, Key::value)) host::constant_value(plan_, node);
  if (kind == Kind::finite && operands[0].shape.type != Type::float32 && operands[0].shape.type != Type::float64)
    refuse(plan_, node, "only a floating value can be required to be finite");
  if (kind == Kind::view &&
      plan_.integer(node, Key::slot) + plan::width_of(plan_, node) > plan::width_of(plan_, plan::viewed(plan_, node)))
    refuse(plan_, node, "a view shows slots that its column lacks");
  if (kind == Kind::aggregate_call && !calls_plugin && plan_.has(node, Key::count))
    refuse(plan_, node, "a built-in aggregate has a 'count'");
  if (!calls_plugin) return;
  std::vector<Shape> shapes;
  for (const host::Row& operand : operands) shapes.push_back(operand.shape);
  const auto prepared = calls_.resolve(plan_, node, shapes).prepared;
  if (kind == Kind::operate && prepared->operation().slots != plan_.integer(node, Key::count))
    refuse(plan_, node, "an operator's 'count' is not the number of slots that it declares");
  if (!prepared && plan_.integer(node, Key::count, 1) != calls_.functions().find(plan::name(plan_, node))->results)
    refuse(plan_, node, "a call's 'count' is not the number of its function's results");
  if (!prepared || kind == Kind::operate) return;
  if (prepared->slots().results != plan_.integer(node, Key::count, 1))
    refuse(plan_, node, "a call's 'count' is not the number of results that it declares");
  if (const std::int64_t count = prepared->slots().count;
      count != 0 && count != std::ranges::max(operands, {}, &host::Row::width).width)
    refuse(plan_, node, "a call has not the {} slots that it declares", count);
}

void ColumnVerifier::check_load(NodeId load) const {
  const NodeId column = plan_.owner(load);
  const std::string_view source = plan_.text(load, Key::stream);
  const std::int64_t first = plan_.integer(load, Key::slot);
  for (std::int64_t slot = first; slot < first + plan::width_of(plan_, column);) {
    auto known = loads_.upper_bound({source, slot});
    if (known == loads_.begin() || (--known)->first.first != source || known->second.end_slot <= slot ||
        known->second.shape != plan::shape(plan_, column) || known->second.origin != plan_.integer(load, Key::origin) ||
        known->second.interval != plan_.fraction(column, Key::interval))
      refuse(plan_, load, "a column loads what the source '{}' does not have", abridged(source));
    slot = known->second.end_slot;
  }
}

void ColumnVerifier::check_sinks() {
  for (auto& [key, sink] : sinks_) sink.is_seen = false;
  rows_.resize(plan_.operands(plan_.root()).size());
  for (const NodeId top : plan_.operands(plan_.root()).subspan(1)) {
    const Range rows = find_rows(top);
    if (plan_.kind(top) != Kind::sink) continue;
    const std::string_view stream = plan_.text(top, Key::stream);
    const auto known = sinks_.find(key_of(top));
    if (known == sinks_.end() || std::exchange(known->second.is_seen, true))
      refuse(plan_, top, "'{}' has a sink that the run did not ask for", abridged(stream));
    if (slots_of(top) != known->second.slots)
      refuse(plan_, top, "the slots of '{}' have changed in number or type", abridged(stream));
    if (rows.first > known->second.rows.first)
      refuse(plan_, top, "the first records of '{}' now read rows that do not exist", abridged(stream));
    if (rows.end < known->second.rows.end)
      refuse(plan_, top, "the records of '{}' now wait for later input than before", abridged(stream));
  }
  for (const auto& [key, sink] : sinks_)
    if (!sink.is_seen) throw Violation{fmt::format("'{}' has lost a sink", abridged(key.first))};
}

ColumnVerifier::SinkKey ColumnVerifier::key_of(NodeId sink) const {
  return {plan_.text(sink, Key::stream), plan_.integer(sink, Key::rule, -1)};
}

ColumnVerifier::Runs ColumnVerifier::slots_of(NodeId sink) {
  Runs runs;
  for (const NodeId operand : plan_.operands(sink)) {
    const host::Row row = host::row_of(plan_, calls_.functions(), operand);
    if (runs.empty() || runs.back().first != row.shape.type) runs.emplace_back(row.shape.type, 0);
    runs.back().second += row.width;
  }
  return runs;
}

Range ColumnVerifier::find_rows(NodeId top) {
  Range rows{-endless, endless};
  for (const NodeId operand : plan_.operands(top)) {
    const Range own =
        host::fold_operations(plan_, operand, range_stack_,
                              [&](NodeId node, std::span<const Range> operands) { return rows_of(node, operands); });
    rows = {std::max(rows.first, own.first), std::min(rows.end, own.end)};
  }
  return rows_[plan_.position(top)] = rows;
}

/// An end of a range that lies beyond `farthest_row` stands for no end at all.
Range ColumnVerifier::rows_of(NodeId node, std::span<const Range> operands) {
  const auto through = [](plan::Reach reach, Range read) {
    const std::int64_t end = read.end > farthest_row ? endless : reach.first_reading(read.end);
    reach.newest_phase = reach.oldest_phase;
    return Range{read.first < -farthest_row ? -endless : reach.first_reading(read.first), end};
  };
  const Kind kind = plan_.kind(node);
  const std::int64_t origin = plan_.integer(node, Key::origin, -endless);
  if (kind == Kind::view)
    return through({.offset = plan_.integer(node, Key::shift)}, rows_[plan_.position(plan_.referent(node))]);
  if (kind == Kind::load)
    return {origin, plan::saturated((far_time / plan_.fraction(plan_.owner(node), Key::interval)).floor())};

  plan::Reach reach;
  if (kind == Kind::operate) reach = host::reach_of(plan_, node, *calls_.resolve(plan_, node, {}).prepared);
  if (kind == Kind::flatten) {
    reach.ratio.result = 0;
    for (const NodeId operand : plan_.operands(node)) reach.ratio.result += plan::width_of(plan_, operand);
  }
  Range rows{kind == Kind::recurrence_call ? origin : -endless, endless};
  for (std::size_t at = 0; at < operands.size(); ++at) {
    if (plan_.has(node, Key::origin) && operands[at].first > origin)
      refuse(plan_, node, "a call has an 'origin' at which its arguments do not exist yet");
    if (kind == Kind::sample || kind == Kind::alternate || kind == Kind::pad || kind == Kind::aggregate_call)
      reach = plan::reach_of(plan_, node, at);
    // An operator, a padding and a block do without the rows before their origin.
    const bool pads = kind == Kind::operate || kind == Kind::gather || kind == Kind::pad ||
                      (kind == Kind::aggregate_call && !plan_.has(node, Key::rows));
    const Range own = through(reach, {pads ? -endless : std::max(operands[at].first, origin), operands[at].end});
    rows = {std::max(rows.first, own.first), std::min(rows.end, own.end)};
  }
  return rows;
}

} // namespace rql::pipeline::verifier
