#include "core/engine/lowering/streams.hpp"

#include <algorithm>
#include <map>

#include "core/engine/lowering/aggregates.hpp"
#include "core/engine/lowering/expressions.hpp"
#include "core/engine/lowering/operators.hpp"
#include "core/plan/layouts.hpp"
#include "core/plan/streams.hpp"

namespace rql::engine {
namespace {

using plan::NodeId;

class Lowering {
public:
  Lowering(const plan::Plan& plan, const host::Functions& functions, const Timeline& timeline, Graph& graph)
      : plan_(plan), timeline_(timeline), graph_(graph), sampler_(graph), calls_(plan, functions, graph),
        layouts_(plan), slots_(timeline.size()) {}

  /// `constant` is the record of a constant source, or null.
  void add_stream(StreamId id, const value::Records* constant) {
    id_ = id;
    node_ = plan_.operands(plan_.root())[id];
    graph_.enter(id, 1 / timeline_[id].interval.to_double());
    if (timeline_[id].operands.empty()) return add_loads(constant);

    operated_.clear();
    const NodeId from = plan::from(plan_, node_);
    const Timeline::Operand& operand = timeline_[id].operands.front();
    // Only these two evaluate the list at their operand's own indices, where it may exist before the stream does.
    const bool is_direct = plan_.kind(from) == Kind::read || plan_.kind(from) == Kind::every;
    Expressions expressions(plan_, graph_, sampler_, calls_,
                            {node_, rows_of(is_direct ? operand.stream : id),
                             is_direct ? operand.reach.ratio.operand : 1, [&](NodeId slot) {
                               const std::int64_t number = plan_.integer(slot, Key::slot);
                               return is_direct ? slots_[operand.stream].at(number) : input(number);
                             }});
    for (const NodeId field : plan::fields(plan_, node_))
      slots_[id].push_back(
          stored(graph_, expressions.lower(plan::FieldView(plan_, field).expression), plan::shape(plan_, field)));
  }

  /// For the stream that was added last.
  void add_outlets(const Output& output) {
    if (output.records) add_pack();
    if (!output.rules) return;
    Expressions conditions(plan_, graph_, sampler_, calls_, {node_, rows_of(id_), 1, [&](NodeId slot) {
                                                               return slots_[id_].at(plan_.integer(slot, Key::slot));
                                                             }});
    std::size_t position = 0;
    for (const NodeId rule : plan::rules(plan_, node_))
      graph_.add(recipe::Fire{id_, position++}, {},
                 {truth(graph_, conditions.lower(plan::RuleView(plan_, rule).condition))});
  }

private:
  Calls::Rows rows_of(StreamId stream) const { return {timeline_[stream].interval, timeline_[stream].first}; }

  void add_loads(const value::Records* constant) {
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

  /// The slots of a wide column, all and in order, are records as they stand.
  void add_pack() {
    const std::vector<View>& slots = slots_[id_];
    for (const View slot : slots) sampler_.keep_whole(slot);
    const auto record_of = [&](std::size_t slot) -> std::optional<View> {
      const Column& column = graph_[slots[slot]];
      const auto* const pick = column.as<recipe::Pick>();
      if (pick == nullptr || *pick != recipe::Pick{static_cast<std::int64_t>(slot), std::ssize(slots)})
        return std::nullopt;
      return View{column.operands[0].column, column.shape, column.operands[0].offset + slots[slot].offset};
    };
    std::optional<View> record = record_of(0);
    for (std::size_t slot = 1; record && slot < slots.size(); ++slot)
      if (record_of(slot) != record) record.reset();
    graph_.add(recipe::Pack{id_, record ? std::ssize(slots) : 1}, {}, record ? std::vector{*record} : slots);
  }

  /// A slot of the record that an operator in FROM yields.
  View input(std::int64_t slot) {
    const NodeId from = plan::from(plan_, node_);
    const Shape shape = layouts_.slot_shape(from, slot).shape;
    const auto& [first, reach] = timeline_[id_].operands.front();
    const auto& [last, last_reach] = timeline_[id_].operands.back();
    const std::int64_t width = std::ssize(slots_[first]);
    switch (plan::Operator(plan_, from).arrangement()) {
    case plan::Arrangement::kept: return sampler_.thin(slots_[first][slot], reach);
    case plan::Arrangement::joined:
      return slot < width ? sampler_.pick(slots_[first][slot], reach)
                          : sampler_.pick(slots_[last][slot - width], last_reach);
    case plan::Arrangement::alternated: {
      const View left = stored(graph_, slots_[first][slot], shape);
      return graph_.add(recipe::Interleave{reach.ratio}, shape, {left, stored(graph_, slots_[last].at(slot), shape)});
    }
    case plan::Arrangement::slid: {
      const std::int64_t length = plan_.integer(from, Key::length);
      return slid(first, plan_.integer(from, Key::step), length > 0 ? -slot : length + 1 + slot, shape);
    }
    case plan::Arrangement::folded: {
      const auto aggregate = static_cast<Aggregate>(plan_.integer(from, Key::aggregate));
      const auto [known, is_new] = reduced_.try_emplace({first, aggregate});
      if (is_new) known->second = reduce(graph_, aggregate, slots_[first]);
      return known->second;
    }
    case plan::Arrangement::mapped:
    case plan::Arrangement::combined:
      if (operated_.empty()) operated_ = calls_.stream_operator(from, slots_[first], rows_of(first));
      return operated_.at(slot);
    }
    __builtin_unreachable();
  }

  /// Position n * step + offset among all the slots of a stream's records.
  View slid(StreamId stream, std::int64_t step, std::int64_t offset, Shape shape) {
    const std::vector<View>& slots = slots_[stream];
    const std::int64_t width = std::ssize(slots);
    if (step % width == 0) {
      const std::int64_t record = saturated(floor_quotient(offset, width));
      return sampler_.pick(stored(graph_, slots[offset - record * width], shape),
                           {.ratio = {step / width}, .offset = record});
    }
    const auto [flat, is_new] = flattened_.try_emplace(stream);
    if (is_new) {
      std::vector<View> operands;
      for (const View slot : slots) operands.push_back(stored(graph_, slot, shape));
      flat->second = graph_.add(recipe::Flatten{}, shape, std::move(operands), static_cast<double>(step));
    }
    return sampler_.pick(flat->second, {.ratio = {step}, .offset = offset});
  }

  const plan::Plan& plan_;
  const Timeline& timeline_;
  Graph& graph_;
  Sampler sampler_;
  Calls calls_;
  plan::Layouts layouts_;
  /// By stream.
  std::vector<std::vector<View>> slots_;
  std::map<std::pair<StreamId, Aggregate>, View> reduced_;
  std::map<StreamId, View> flattened_;

  // The stream in hand.
  StreamId id_ = 0;
  NodeId node_ = NodeId::none;
  /// The record of its operator, if that is a plugin's.
  std::vector<View> operated_;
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
    lowering.add_outlets(roles[stream].output);
  }
  return graph;
}

} // namespace rql::engine
