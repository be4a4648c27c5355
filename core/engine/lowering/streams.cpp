#include "core/engine/lowering/streams.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/engine/lowering/aggregates.hpp"
#include "core/engine/lowering/operators.hpp"
#include "core/host/constants.hpp"
#include "core/host/functions.hpp"
#include "core/plan/layouts.hpp"
#include "core/plan/streams.hpp"

namespace rql::engine {
namespace {

using plan::NodeId;

class Lowering {
public:
  Lowering(const plan::Plan& plan, const host::Functions& functions, const Timeline& timeline, Graph& graph)
      : plan_(plan), functions_(functions), timeline_(timeline), graph_(graph), layouts_(plan),
        slots_(timeline.size()) {}

  /// `constant` is the record of a constant source, or null.
  void add_stream(StreamId id, const value::Records* constant) {
    id_ = id;
    node_ = plan_.operands(plan_.root())[id];
    graph_.enter(id, 1 / timeline_[id].interval.to_double());
    if (plan_.kind(node_) == Kind::source) {
      add_source(constant);
      return;
    }
    arguments_.clear();
    for (const NodeId group : plan::window_groups(plan_, node_))
      arguments_.push_back(expression(plan_.operands(group)[0]));
    for (const NodeId field : plan::fields(plan_, node_))
      slots_[id].push_back(stored(graph_, expression(plan_.operands(field)[0]), plan::shape(plan_, field)));
  }

  /// For the stream that was added last.
  void add_sinks(const Output& output) {
    if (output.records) graph_.add(recipe::Pack{id_}, {}, slots_[id_]);
    if (!output.rules) return;
    std::size_t position = 0;
    for (const NodeId rule : plan::rules(plan_, node_))
      graph_.add(recipe::Fire{id_, position++}, {}, {truth(graph_, expression(plan_.operands(rule)[0]))});
  }

private:
  void add_source(const value::Records* constant) {
    const value::Schema schema = plan::schema(plan_, node_);
    recipe::Load load{id_, 0, static_cast<std::int64_t>(value::slot_count(schema)), 0,
                      static_cast<std::int64_t>(value::record_bytes(schema))};
    for (const auto& [name, shape, count] : schema)
      for (std::int64_t element = 0; element < count; ++element, ++load.slot, load.byte += shape.bytes()) {
        if (constant == nullptr)
          slots_[id_].push_back(graph_.add(load, shape, {}));
        else if (constant->valid != nullptr && constant->valid[load.slot] == 0)
          slots_[id_].push_back(graph_.constant({}, shape));
        else
          slots_[id_].push_back(graph_.constant(value::load(constant->bytes + load.byte, shape), shape));
      }
  }

  View expression(NodeId top) {
    plan_.for_each(top, [&](NodeId node) {
      const std::size_t arity = plan_.operands(node).size();
      const View result = evaluate(node, std::span(stack_).last(arity));
      stack_.resize(stack_.size() - arity);
      stack_.push_back(result);
    });
    const View result = stack_.back();
    stack_.pop_back();
    return result;
  }

  View evaluate(NodeId node, std::span<const View> operands) {
    const Kind kind = plan_.kind(node);
    if (value::is_unary_operator(kind) || value::is_binary_operator(kind)) return apply(graph_, kind, operands);
    switch (kind) {
    case Kind::constant: return graph_.constant(host::constant_value(plan_, node), plan::shape(plan_, node));
    case Kind::input_slot: return input(plan_.integer(node, Key::slot));
    case Kind::output_slot: return slots_[id_].at(plan_.integer(node, Key::slot));
    case Kind::window_result: {
      const std::int64_t group = plan_.integer(node, Key::group);
      const View argument = arguments_.at(group);
      return window(graph_, aggregate_of(node), argument,
                    plan_.integer(plan::window_groups(plan_, node_)[group], Key::rows));
    }
    case Kind::call:
      if (const host::Function* const function = functions_.find(plan::name(plan_, node)))
        return call(graph_, *function, operands, plan_.integer(node, Key::length));
      break;
    default: break;
    }
    throw Error(Fault::plan, fmt::format("stream '{}' holds a '{}' node, which cannot be evaluated",
                                         abridged(plan::name(plan_, node_)), plan::name_of(kind)));
  }

  Aggregate aggregate_of(NodeId node) const { return static_cast<Aggregate>(plan_.integer(node, Key::aggregate)); }

  /// A slot of the record that FROM yields.
  View input(std::int64_t slot) {
    const NodeId from = plan::from(plan_, node_);
    const Shape shape = layouts_.slot_shape(from, slot).shape;
    const auto& [first, reach] = timeline_[id_].operands.front();
    const auto& [last, last_reach] = timeline_[id_].operands.back();
    const std::int64_t width = std::ssize(slots_[first]);
    switch (plan::Operator(plan_, from).arrangement()) {
    case plan::Arrangement::kept: return sampled(slots_[first][slot], reach);
    case plan::Arrangement::joined:
      return slot < width ? sampled(slots_[first][slot], reach) : sampled(slots_[last][slot - width], last_reach);
    case plan::Arrangement::alternated: {
      const View left = stored(graph_, slots_[first][slot], shape);
      return graph_.add(recipe::Interleave{reach.ratio}, shape, {left, stored(graph_, slots_[last].at(slot), shape)});
    }
    case plan::Arrangement::slid: {
      const std::int64_t length = plan_.integer(from, Key::length);
      return slid(first, plan_.integer(from, Key::step), length > 0 ? -slot : length + 1 + slot, shape);
    }
    case plan::Arrangement::folded: {
      const auto [known, is_new] = reduced_.try_emplace({first, aggregate_of(from)});
      if (is_new) known->second = reduce(graph_, aggregate_of(from), slots_[first]);
      return known->second;
    }
    case plan::Arrangement::mapped:
    case plan::Arrangement::combined: break;
    }
    throw Error(Fault::plan, fmt::format("'{}' cannot be evaluated", abridged(plan::name(plan_, from))));
  }

  /// Position n * step + offset among all the slots of a stream's records.
  View slid(StreamId stream, std::int64_t step, std::int64_t offset, Shape shape) {
    const std::vector<View>& slots = slots_[stream];
    const std::int64_t width = std::ssize(slots);
    if (step % width == 0) {
      const std::int64_t record = saturated(floor_quotient(offset, width));
      return sampled(stored(graph_, slots[offset - record * width], shape),
                     {.ratio = {step / width}, .offset = record});
    }
    const auto [flat, is_new] = flattened_.try_emplace(stream);
    if (is_new) {
      std::vector<View> operands;
      for (const View slot : slots) operands.push_back(stored(graph_, slot, shape));
      flat->second = graph_.add(recipe::Flatten{}, shape, std::move(operands), static_cast<double>(step));
    }
    return sampled(flat->second, {.ratio = {step}, .offset = offset});
  }

  /// The newest value in each record's reach.
  View sampled(View view, const Reach& reach) {
    if (graph_.value_of(view) != nullptr) return view;
    view.offset += reach.offset;
    if (reach.ratio.result != 1)
      return graph_.add(recipe::Resample{reach.ratio, reach.newest_phase}, view.shape, {view});

    // Taking every k-th value has only k phases. All else is a shift, so the taps of a decimating filter share them.
    const std::int64_t step = reach.ratio.operand;
    const std::int64_t start = std::exchange(view.offset, 0) + reach.newest_phase;
    const std::int64_t shift = saturated(floor_quotient(start, step));
    if (step != 1) view = graph_.add(recipe::Resample{reach.ratio, start - shift * step}, view.shape, {view});
    view.offset = shift;
    return view;
  }

  const plan::Plan& plan_;
  const host::Functions& functions_;
  const Timeline& timeline_;
  Graph& graph_;
  plan::Layouts layouts_;
  /// By stream.
  std::vector<std::vector<View>> slots_;
  std::map<std::pair<StreamId, Aggregate>, View> reduced_;
  std::map<StreamId, View> flattened_;

  // The stream in hand.
  StreamId id_ = 0;
  NodeId node_ = NodeId::none;
  /// Of its window groups.
  std::vector<View> arguments_;
  std::vector<View> stack_;
};

} // namespace

Graph lower(const plan::Plan& plan, const host::Functions& functions, const Timeline& timeline,
            std::span<const Output> outputs, std::span<const ConstantSource> constants) {
  struct Role {
    bool is_needed = false;
    Output output = {.records = false};
    const value::Records* constant = nullptr;
  };
  std::vector<Role> roles(timeline.size());
  for (const ConstantSource& constant : constants) roles[constant.stream].constant = &constant.record;
  for (const Output& output : outputs) {
    Role& role = roles[output.stream];
    role.is_needed = true;
    role.output = {output.stream, role.output.records || output.records, role.output.rules || output.rules};
  }
  for (StreamId stream = roles.size(); stream-- > 0;)
    for (const Timeline::Operand& operand : timeline[stream].operands)
      roles[operand.stream].is_needed |= roles[stream].is_needed;

  Graph graph;
  Lowering lowering(plan, functions, timeline, graph);
  for (StreamId stream = 0; stream < roles.size(); ++stream) {
    if (!roles[stream].is_needed) continue;
    lowering.add_stream(stream, roles[stream].constant);
    lowering.add_sinks(roles[stream].output);
  }
  return graph;
}

} // namespace rql::engine
