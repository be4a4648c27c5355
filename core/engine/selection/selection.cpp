#include "core/engine/selection/selection.hpp"

#include <optional>

#include "core/engine/selection/aggregates.hpp"
#include "core/engine/selection/chain.hpp"
#include "core/engine/selection/operators.hpp"
#include "core/host/constants.hpp"
#include "core/host/folding.hpp"
#include "core/plan/columns.hpp"
#include "core/plan/streams.hpp"

namespace rql::engine {
namespace {

using plan::NodeId;

bool can_be_chained(Kind kind) { return (kind >= Kind::add && kind <= Kind::divide) || kind == Kind::finite; }

class Selection {
public:
  Selection(const plan::Plan& columns, const plan::Plan& streams, host::ColumnCalls& calls, Graph& graph)
      : plan_(columns), streams_(streams), calls_(calls), graph_(graph),
        views_(columns.operands(columns.root()).size()) {}

  void add_column(NodeId column) {
    graph_.rate = 1 / plan_.fraction(column, Key::interval).to_double();
    views_[plan_.position(column)] =
        graph_.spread(view_of(plan::operation_of(plan_, column)), plan::width_of(plan_, column));
  }

  void add_sink(NodeId sink) {
    const NodeId stream = stream_named_by(sink);
    graph_.rate = 1 / streams_.fraction(stream, Key::interval).to_double();
    std::vector<View> slots;
    for (const NodeId operand : plan_.operands(sink)) slots.push_back(view_of(operand));
    if (plan_.has(sink, Key::rule)) {
      const auto rule = static_cast<std::size_t>(plan_.integer(sink, Key::rule));
      graph_.add(recipe::Fire{streams_.position(stream), rule}, {}, {truth(graph_, slots[0])});
      return;
    }
    const bool is_gated = plan_.has(sink, Key::gated);
    if (is_gated) slots.back() = gate(slots.back());
    // A constant text has the length of its value, and must be packed with that of its field.
    std::int64_t slot = 0;
    for (View& each : std::span(slots).first(slots.size() - (is_gated ? 1 : 0)))
      each.shape = layouts_.slot_shape(stream, std::exchange(slot, slot + each.width)).shape;
    const View pack = graph_.add_with_width(recipe::Pack{streams_.position(stream)}, {}, std::move(slots), 1);
    if (is_gated) graph_.note_gate(pack);
  }

private:
  /// A view, or arithmetic that may yet be chained to more.
  using Term = std::variant<View, Chain>;

  NodeId stream_named_by(NodeId node) const { return streams_.find(plan_.text(node, Key::stream)); }

  View finished(Term& term) {
    if (Chain* const chain = std::get_if<Chain>(&term)) term = std::move(*chain).finish(graph_);
    return std::get<View>(term);
  }

  View view_of(NodeId top) {
    Term term = host::fold_operations(plan_, top, stack_, [&](NodeId node, std::span<Term> operands) -> Term {
      if (plan_.kind(node) == Kind::view) return shown(node);
      note_streams(node);
      if (std::optional<Chain> chain = chained(node, operands)) return *std::move(chain);
      std::vector<View> views;
      for (Term& operand : operands) views.push_back(finished(operand));
      return select(node, std::move(views));
    });
    return finished(term);
  }

  View shown(NodeId view) {
    View whole = views_[plan_.position(plan_.referent(view))];
    if (!graph_.is_constant(whole)) whole.offset += plan_.integer(view, Key::shift);
    return graph_.pick(whole, plan_.integer(view, Key::slot), plan::width_of(plan_, view));
  }

  void note_streams(NodeId node) {
    graph_.streams.clear();
    const auto note = [&](NodeId stream) {
      if (stream != NodeId::none) graph_.streams.push_back(streams_.position(stream));
    };
    if (plan_.has(node, Key::written_in)) return note(streams_.find(plan_.text(node, Key::written_in)));
    note(stream_named_by(plan_.owner(node)));
    if (const plan::Attribute* const shared = plan_.attribute(plan_.owner(node), Key::shared_with))
      for (const NodeId use : plan_.operands(shared->node)) note(stream_named_by(use));
  }

  /// A lone operation has a kernel of its own, and one on constants is folded.
  std::optional<Chain> chained(NodeId node, std::span<Term> operands) {
    const Kind kind = plan_.kind(node);
    if (!can_be_chained(kind)) return std::nullopt;
    Type type = Type::none;
    bool is_in_tree = can_be_chained(plan_.kind(plan_.parent(node)));
    bool varies = false;
    for (const Term& operand : operands) {
      const Chain* const chain = std::get_if<Chain>(&operand);
      type = std::max(type, chain != nullptr ? chain->type() : std::get<View>(operand).shape.type);
      is_in_tree |= chain != nullptr;
      varies |= chain != nullptr || graph_.value_of(std::get<View>(operand)) == nullptr;
    }
    if (kind != Kind::finite && (!is_in_tree || !varies || is_exact(type) || type == Type::string)) return std::nullopt;

    const auto as_chain = [&](Term& operand) {
      Chain* const chain = std::get_if<Chain>(&operand);
      if (chain != nullptr && chain->type() == type && !chain->is_full()) return std::move(*chain);
      return Chain(graph_, convert(graph_, finished(operand), {type}));
    };
    Chain chain = as_chain(operands[0]);
    if (kind == Kind::finite)
      chain.require_finite();
    else
      chain.combine(kind, as_chain(operands[1]));
    return chain;
  }

  View select(NodeId node, std::vector<View> operands) {
    const Ratio ratio{plan_.integer(node, Key::step, 1), plan_.integer(node, Key::divisor, 1)};
    switch (plan_.kind(node)) {
    case Kind::constant:
      return graph_.constant(plan_.has(node, Key::value) ? host::constant_value(plan_, node) : value::Scalar(),
                             plan::shape(plan_, node));
    case Kind::load: return load(node);
    case Kind::record_index: return graph_.add(recipe::Index{}, {Type::float64}, {});
    case Kind::convert: return stored(graph_, operands[0], plan::shape(plan_, node));
    case Kind::sample: return sample(operands[0], ratio, plan_.integer(node, Key::phase));
    case Kind::pad:
      return graph_.add(recipe::Pad{bounds_of(node), plan_.integer(node, Key::shift)}, operands[0].shape, operands);
    case Kind::mask:
      return graph_.add_with_width(recipe::Mask{}, operands[0].shape, {operands[0], gate(operands[1])},
                                   operands[0].width);
    case Kind::gather: return gather(node, operands);
    case Kind::stack: return graph_.stack(alike(std::move(operands)));
    case Kind::alternate: {
      operands = alike(std::move(operands));
      return graph_.add(recipe::Interleave{ratio}, operands[0].shape, operands);
    }
    case Kind::flatten: return flatten(alike(std::move(operands)));
    case Kind::fold: {
      std::vector<bool> are_within;
      for (const NodeId operand : plan_.operands(node)) are_within.push_back(plan_.kind(operand) != Kind::view);
      return reduce(graph_, static_cast<Aggregate>(plan_.integer(node, Key::aggregate)), operands, are_within);
    }
    case Kind::aggregate_call:
      if (folds_whole_rows(node, operands)) return across(node, std::move(operands));
      if (plan_.has(node, Key::aggregate)) return built_in_aggregate(node, operands[0]);
      [[fallthrough]];
    case Kind::call:
    case Kind::recurrence_call:
    case Kind::operate: return call(node, std::move(operands));
    default: return apply(graph_, plan_.kind(node), operands);
    }
  }

  View load(NodeId node) {
    const NodeId source = stream_named_by(node);
    const NodeId column = plan_.owner(node);
    const auto [known, is_new] = slot_bytes_.try_emplace(source);
    std::vector<std::int64_t>& bytes = known->second;
    if (is_new) {
      bytes.push_back(0);
      for (const auto& [name, shape, count] : plan::schema(streams_, source))
        for (std::int64_t element = 0; element < count; ++element) bytes.push_back(bytes.back() + shape.bytes());
    }
    const std::int64_t slot = plan_.integer(node, Key::slot);
    return graph_.add_with_width(
        recipe::Load{streams_.position(source), slot, std::ssize(bytes) - 1, bytes[slot], bytes.back()},
        plan::shape(plan_, column), {}, plan::width_of(plan_, column));
  }

  std::vector<View> alike(std::vector<View> views) {
    Shape shape;
    for (const View& view : views) shape = value::higher(shape, view.shape);
    for (View& view : views) view = convert(graph_, view, shape);
    return views;
  }

  View flatten(std::vector<View> parts) {
    if (std::ranges::any_of(parts, [](View part) { return part.width > 1; })) parts = {graph_.stack(std::move(parts))};
    const auto slots = static_cast<double>(parts[0].width * std::ssize(parts));
    return graph_.add_with_width(recipe::Flatten{}, parts[0].shape, parts, 1, slots);
  }

  /// Of the operand's shift, whole steps go to the result. The rest lies within one of its rows, so it is no history.
  View sample(View view, Ratio ratio, std::int64_t phase) {
    if (graph_.is_constant(view)) return view;
    if (ratio.result != 1) return graph_.add(recipe::Resample{ratio, phase}, view.shape, {view});
    view.offset += phase;
    if (ratio.operand == 1) return view;
    const std::int64_t shift = saturated(floor_quotient(view.offset, ratio.operand));
    phase = std::exchange(view.offset, 0) - shift * ratio.operand;
    View sampled = graph_.add(recipe::Resample{ratio, phase}, view.shape, {view});
    sampled.offset = shift;
    return sampled;
  }

  Bounds bounds_of(NodeId node) const {
    const NodeId stream = stream_named_by(node);
    return {plan_.integer(node, Key::origin),
            stream == NodeId::none ? std::nullopt : std::optional<StreamId>(streams_.position(stream))};
  }

  WindowEnds windows_of(NodeId call) const {
    const std::int64_t step = plan_.integer(call, Key::step, 1);
    if (!plan_.has(call, Key::rows)) return {step, step, step - 1};
    return {plan_.integer(call, Key::rows), step, plan_.integer(call, Key::phase)};
  }

  View summarise(recipe::Summarise recipe, Shape shape, std::vector<View> arguments) {
    const WindowEnds windows = recipe.windows;
    const std::int64_t slots = widest(arguments);
    for (View& argument : arguments) argument = graph_.spread(argument, slots);
    const std::int64_t width = slots * (recipe.prepared ? recipe.prepared->slots().results : 1);
    const View at_ends =
        graph_.add_with_width(std::move(recipe), shape, std::move(arguments), width, static_cast<double>(windows.step));
    return sample(graph_.blamed(at_ends), {windows.step}, windows.phase);
  }

  View built_in_aggregate(NodeId call, View argument) {
    const auto aggregate = static_cast<Aggregate>(plan_.integer(call, Key::aggregate));
    const WindowEnds windows = windows_of(call);
    if (!plan_.has(call, Key::rows))
      return fold_with(graph_, aggregate, argument, [&](Aggregate each, View term) {
        return summarise({nullptr, each, windows, plan_.integer(call, Key::origin)}, term.shape, {term});
      });
    const bool is_floating_sum =
        !is_exact(argument.shape.type) && (aggregate == Aggregate::sum || aggregate == Aggregate::avg);
    if (windows.step == 1 || !is_floating_sum)
      return sample(window(graph_, aggregate, argument, windows.width), {windows.step}, windows.phase);
    if (!graph_.is_constant(argument)) argument.offset += windows.phase;
    return graph_.add(recipe::Window{aggregate, windows.width, windows.step}, argument.shape, {argument});
  }

  /// Whether each block of an aggregate is one row of wide columns that have been laid end to end, as for ACROSS.
  bool folds_whole_rows(NodeId call, std::span<const View> arguments) const {
    const std::int64_t step = plan_.integer(call, Key::step, 1);
    const auto is_flattened = [&](const View& argument) {
      const Column& column = graph_[argument];
      return column.is<recipe::Flatten>() && column.operands.size() == 1 && column.operands[0].width == step &&
             argument.offset == 0 && argument.shape == column.shape;
    };
    return !plan_.has(call, Key::rows) && plan_.integer(call, Key::origin) % step == 0 &&
           std::ranges::all_of(arguments, is_flattened);
  }

  View across(NodeId call, std::vector<View> arguments) {
    std::vector<Shape> shapes;
    for (View& argument : arguments) shapes.push_back((argument = graph_[argument].operands[0]).shape);
    if (plan_.has(call, Key::aggregate))
      return fold_with(graph_, static_cast<Aggregate>(plan_.integer(call, Key::aggregate)), arguments[0],
                       [&](Aggregate each, View term) {
                         return graph_.blamed(
                             graph_.add_with_width(recipe::Across{nullptr, each}, term.shape, {term}, 1));
                       });
    const auto [function, overload, shape, prepared] = calls_.resolve(plan_, call, shapes);
    for (std::size_t at = 0; at < arguments.size(); ++at)
      arguments[at] = convert(graph_, arguments[at], {Type{overload.parameters[at]}, shapes[at].length});
    return graph_.add_with_width(recipe::Across{prepared, {}}, shape, std::move(arguments), prepared->slots().results);
  }

  /// Equal conditions give one gate, which is how gate_columns() knows them.
  View gate(View condition) {
    const auto [known, is_new] = gates_.try_emplace(condition.column);
    if (is_new) known->second = convert(graph_, truth(graph_, condition.shifted(-condition.offset)), {Type::byte});
    return graph_.is_constant(known->second) ? known->second : known->second.shifted(condition.offset);
  }

  View gather(NodeId node, std::span<const View> operands) {
    recipe::Gather recipe{nullptr, std::nullopt, std::nullopt, bounds_of(node)};
    if (plan_.has(node, Key::step))
      recipe.blocks = Ratio{plan_.integer(node, Key::step), plan_.integer(node, Key::divisor, 1)};
    const auto add = [&](Shape shape, std::vector<View> arguments) {
      const std::int64_t width = widest(arguments);
      for (View& argument : arguments) argument = graph_.spread(argument, width);
      for (const View condition : operands.first(2)) arguments.push_back(gate(condition));
      return graph_.blamed(
          graph_.add_with_width(recipe, shape, std::move(arguments), width * plan_.integer(node, Key::count, 1)));
    };
    if (plan_.has(node, Key::aggregate)) {
      return fold_with(graph_, static_cast<Aggregate>(plan_.integer(node, Key::aggregate)), operands[2],
                       [&](Aggregate each, View term) {
                         recipe.aggregate = each;
                         return add(term.shape, {term});
                       });
    }
    if (!plan_.has(node, Key::name)) return add(operands[2].shape, {operands[2]});

    std::vector<Shape> shapes;
    for (const View& operand : operands) shapes.push_back(operand.shape);
    const auto [function, overload, shape, prepared] = calls_.resolve(plan_, node, shapes);
    recipe.prepared = prepared;
    std::vector<View> arguments;
    for (const View& operand : operands.subspan(2))
      arguments.push_back(
          convert(graph_, operand, {Type{overload.parameters[arguments.size()]}, operand.shape.length}));
    return add(shape, std::move(arguments));
  }

  View call(NodeId node, std::vector<View> arguments) {
    std::vector<Shape> shapes;
    for (const View& argument : arguments) shapes.push_back(argument.shape);
    const auto [function, overload, shape, prepared] = calls_.resolve(plan_, node, shapes);
    const bool is_operator = plan_.kind(node) == Kind::operate;
    for (std::size_t at = 0; at < arguments.size(); ++at)
      arguments[at] =
          convert(graph_, arguments[at], {Type{overload.parameters[is_operator ? 0 : at]}, shapes[at].length});

    const std::int64_t origin = plan_.integer(node, Key::origin);
    if (function.results > 1 && function.form != host::Form::aggregate) {
      const std::int64_t slots = arguments.empty() ? 1 : widest(arguments);
      for (View& argument : arguments) argument = graph_.spread(argument, slots);
      const Recipe recipe = function.form == host::Form::scalar ? Recipe(recipe::Call{&function, &overload, prepared})
                                                                : recur(node, prepared);
      return graph_.add_with_width(recipe, shape, std::move(arguments), slots * function.results);
    }
    switch (plan_.kind(node)) {
    case Kind::recurrence_call: return graph_.add(recur(node, prepared), shape, std::move(arguments));
    case Kind::aggregate_call: return summarise({prepared, {}, windows_of(node), origin}, shape, std::move(arguments));
    case Kind::operate: return operate(node, prepared, std::move(arguments));
    default:
      if (const auto values = prepared ? std::nullopt : constants(graph_, arguments))
        return graph_.constant(host::call_once(function, overload, *values), shape, widest(arguments));
      return graph_.derive(recipe::Call{&function, &overload, prepared}, shape, std::move(arguments));
    }
  }

  recipe::Recur recur(NodeId node, const Prepared& prepared) const {
    return {prepared,
            plan_.integer(node, Key::origin),
            {plan_.integer(node, Key::frame), plan_.integer(node, Key::warm_up), plan_.integer(node, Key::fading)}};
  }

  View operate(NodeId node, const Prepared& prepared, std::vector<View> operands) {
    const recipe::Operate recipe{prepared, host::reach_of(plan_, node, *prepared), bounds_of(node),
                                 plan_.integer(node, Key::step, 1), plan_.integer(node, Key::phase)};
    if (!plan_.has(node, Key::count)) return graph_.add(recipe, {Type::float64}, std::move(operands));
    if (widest(operands) > 1 || prepared->slots().takes_all) operands = {graph_.stack(std::move(operands))};
    return graph_.add_with_width(recipe, {Type::float64}, std::move(operands), plan_.integer(node, Key::count));
  }

  const plan::Plan& plan_;
  const plan::Plan& streams_;
  plan::Layouts layouts_{streams_};
  host::ColumnCalls& calls_;
  Graph& graph_;
  /// By position in the plan of columns.
  std::vector<View> views_;
  /// Where each slot of a source's record begins, and where the last ends.
  std::map<NodeId, std::vector<std::int64_t>> slot_bytes_;
  /// By the column of their condition.
  std::map<ColumnId, View> gates_;
  std::vector<Term> stack_;
};

Profiler::Work work_of(const plan::Plan& columns, NodeId top) {
  const Location location = columns.location(top);
  if (columns.kind(top) == Kind::sink)
    return {columns.has(top, Key::rule) ? "test the rules of" : "make the records of",
            std::string(columns.text(top, Key::stream)), location};
  const NodeId operation = plan::operation_of(columns, top);
  if (columns.kind(operation) == Kind::load)
    return {"read", std::string(columns.text(operation, Key::stream)), location};
  return {"compute", {}, location};
}

} // namespace

Graph select_kernels(const plan::Plan& columns, const plan::Plan& streams, host::ColumnCalls& calls,
                     Profiler* profiler) {
  Graph graph;
  Selection selection(columns, streams, calls, graph);
  for (const NodeId top : columns.operands(columns.root()).subspan(1)) {
    if (profiler != nullptr) graph.time = profiler->counter_for(work_of(columns, top));
    if (columns.kind(top) == Kind::column)
      selection.add_column(top);
    else
      selection.add_sink(top);
  }
  return graph;
}

} // namespace rql::engine
