#include "core/host/columns.hpp"

#include <numeric>
#include <stdexcept>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/host/shapes.hpp"
#include "core/plan/columns.hpp"
#include "core/plan/streams.hpp"

namespace rql::host {
namespace {

using plan::NodeId;

std::int64_t width_from(const plan::Plan& plan, NodeId node, std::span<const Row> operands) {
  std::int64_t widest = 1;
  std::int64_t all = 0;
  for (const Row& operand : operands) {
    widest = std::max(widest, operand.width);
    all += operand.width;
  }
  switch (plan.kind(node)) {
  case Kind::view: return plan::width_of(plan, node);
  case Kind::load: return plan::width_of(plan, plan::column_holding(plan, node));
  case Kind::stack: return all;
  case Kind::fold:
  case Kind::flatten: return 1;
  case Kind::operate:
    if (plan.has(node, Key::count)) return plan.integer(node, Key::count);
    [[fallthrough]];
  default:
    for (const Row& operand : operands)
      if (operand.width != 1 && operand.width != widest)
        throw std::invalid_argument(fmt::format("a '{}' node has operands of {} and {} slots",
                                                plan::name_of(plan.kind(node)), operand.width, widest));
    const Kind kind = plan.kind(node);
    const bool is_call = (kind >= Kind::call && kind <= Kind::aggregate_call) || kind == Kind::gather;
    return is_call ? widest * plan.integer(node, Key::count, 1) : widest;
  }
}

CallSite site_of(const plan::Plan& plan, NodeId call) {
  const bool gathers = plan.kind(call) == Kind::gather;
  const bool covers_blocks = gathers || (plan.kind(call) == Kind::aggregate_call && !plan.has(call, Key::rows));
  const Key width = gathers || plan.kind(call) == Kind::operate ? Key::width : covers_blocks ? Key::step : Key::rows;
  const NodeId timed = plan.has(call, Key::interval) ? call : plan::column_holding(plan, call);
  CallSite site{settings_of(plan, call), plan.fraction(timed, Key::interval), plan.integer(call, width), covers_blocks};
  describe_settings(plan, call, site);
  site.axis = plan.text(call, Key::along);
  return site;
}

} // namespace

Row row_of(const plan::Plan& plan, const Functions& functions, NodeId node, std::span<const Row> operands) {
  std::vector<Shape> shapes;
  for (const Row& operand : operands) shapes.push_back(operand.shape);
  plan::Layouts no_streams(plan);
  const value::Typing typing = result_shape(plan, no_streams, functions, node, shapes);
  if (!typing) throw std::invalid_argument(typing.refusal);
  if (typing.shape.type < Type::byte || typing.shape.type > Type::string)
    throw std::invalid_argument(fmt::format("a '{}' node has no type", plan::name_of(plan.kind(node))));
  return {typing.shape, width_from(plan, node, operands)};
}

Row row_of(const plan::Plan& plan, const Functions& functions, NodeId top) {
  std::vector<Row> stack;
  return fold_operations(plan, top, stack, [&](NodeId node, std::span<const Row> operands) {
    return row_of(plan, functions, node, operands);
  });
}

ColumnCalls::Call ColumnCalls::resolve(const plan::Plan& plan, NodeId call, std::span<const Shape> arguments) {
  const auto refuse = [&](NodeId at, const std::string& reason) {
    return Error(Fault::plan, reason.substr(0, reason.find('\n')), plan.source().place(plan.location(at)));
  };
  const bool is_operator = plan.kind(call) == Kind::operate;
  const bool gathers = plan.kind(call) == Kind::gather;
  if (gathers) arguments = arguments.subspan(2);
  const Function* const function = functions_.find(plan::name(plan, call));
  if (function == nullptr || kind_of_call(function->form) != (is_operator ? Kind::operator_call
                                                              : gathers   ? Kind::aggregate_call
                                                                          : plan.kind(call)))
    throw refuse(call, fmt::format("'{}' is not a known RQL function of this form", abridged(plan::name(plan, call))));

  constexpr Shape operand_of_operator[] = {{Type::float64}};
  const auto [overload, typing] =
      host::resolve(*function, is_operator ? operand_of_operator : arguments, plan.integer(call, Key::length));
  if (!typing) throw refuse(call, typing.refusal);
  if (function->results > 1 && plan.integer(call, Key::count) != function->results)
    throw refuse(call, fmt::format("'{}' gives several results, which it cannot do here", function->name));
  if (!function->has_life_cycle) return {*function, *overload, typing.shape, nullptr};

  CallSite site = site_of(plan, call);
  std::shared_ptr<const PreparedCall>& known = prepared_[{overload, site}];
  if (!known) {
    const Preparation preparation = prepare(plan, call, *function, *overload, std::move(site));
    if (!preparation.call) throw refuse(preparation.refused_at, preparation.refusal);
    known = preparation.call;
  }
  return {*function, *overload, typing.shape, known};
}

plan::Reach reach_of(const plan::Plan& plan, NodeId operate, const PreparedCall& prepared) {
  const PreparedCall::Operation& declared = prepared.operation();
  const Fraction ratio = declared.interval / prepared.site().interval;
  const auto stride = static_cast<std::int64_t>(ratio.numerator());
  const std::int64_t shift = plan.integer(operate, Key::phase) * stride;
  return {{stride * plan.integer(operate, Key::step, 1), static_cast<std::int64_t>(ratio.denominator())},
          declared.oldest + shift,
          declared.newest + shift};
}

} // namespace rql::host
