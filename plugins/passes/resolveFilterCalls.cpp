// Rewrites filtfilt(f) and steady(f), where f is a chain of calls that state that they are linear filters, over some x.
//
//     filtfilt(f(x))   becomes   if(NOT isnull(x), filtfilt(ffill(x), taps, sections))
//     steady(f(x))     becomes   f(x - steady(x, 1)) + steady(x, gain)
//
// An operator sees only so far back, and the value that stands for a NULL may lie further, so ffill() brings it along.
// steady(x, g) is g times the first value of x, and `gain` is that of f at 0 Hz.
#include <cmath>
#include <numeric>

#include <rql/pass.hpp>

namespace {

using namespace rql;

struct Chain {
  Expr input;

  bool has_filter = false;
  /// Those of all its filters together.
  std::vector<double> taps = {1};
  std::vector<double> sections = {};
};

std::vector<double> convolved(const std::vector<double>& a, const std::vector<double>& b) {
  std::vector<double> product(a.size() + b.size() - 1);
  for (std::size_t i = 0; i < a.size(); ++i)
    for (std::size_t j = 0; j < b.size(); ++j) product[i + j] += a[i] * b[j];
  return product;
}

/// The nested linear filters in a call's argument. The chain stops at a filter that the query gave by the name of an
/// earlier item, since that name stands for the filtered values.
Chain chain_in(Expr call) {
  Chain chain{call.operand(0)};
  while (chain.input.is(Kind::recurrence_call) && !chain.input.has(Key::named)) {
    const Facts facts = chain.input.facts();
    if (facts.sections.empty() && facts.taps.empty()) break;
    if (!facts.taps.empty()) chain.taps = convolved(chain.taps, facts.taps);
    chain.sections.insert(chain.sections.begin(), facts.sections.begin(), facts.sections.end());
    chain.input = chain.input.operand(0);
    chain.has_filter = true;
  }
  return chain;
}

/// A call of the bundled function, even if a site's plugin has taken its name.
Expr bundled_call(Plan plan, Kind kind, std::string_view name, const std::vector<Node>& operands, Expr like) {
  return Node::create(kind, operands, like).set(Key::name, plan.callee(format("rql.{}", name)).name).as<Expr>();
}

void run_both_ways(Plan plan, Expr call, const Chain& chain) {
  std::vector<Node> operands{bundled_call(plan, Kind::recurrence_call, "ffill", {chain.input.clone()}, call),
                             Expr::setting(chain.taps)};
  if (!chain.sections.empty()) operands.push_back(Expr::setting(chain.sections));
  const Expr exists =
      Expr::unary(Kind::logical_not, bundled_call(plan, Kind::call, "isnull", {chain.input.clone()}, call));
  const Expr filtered = bundled_call(plan, Kind::recurrence_call, "filtfilt", operands, call);
  call.replace_with(bundled_call(plan, Kind::call, "if", {exists, filtered}, call));
}

void start_steadily(Plan plan, Expr call, const Chain& chain) {
  double gain = std::accumulate(chain.taps.begin(), chain.taps.end(), 0.0);
  for (auto c = chain.sections.begin(); c != chain.sections.end(); c += 6)
    gain *= (c[0] + c[1] + c[2]) / (c[3] + c[4] + c[5]);
  if (!std::isfinite(gain)) {
    error(call, "Stream '{}' calls '{}' on a filter that never settles", Stream::holding(call).name(), call.name());
    return;
  }
  const auto level = [&](double factor) {
    return bundled_call(plan, Kind::recurrence_call, "steady", {chain.input.clone(), Expr::setting(factor)}, call);
  };
  const Expr settled = level(gain);
  chain.input.replace_with(Expr::binary(Kind::subtract, chain.input.clone(), level(1)));
  call.replace_with(Expr::binary(Kind::add, call.operand(0).clone(), settled));
}

void refuse(Expr call) {
  // A filter whose settings are wrong states nothing, and its own message is the better one.
  if (const Expr argument = call.operand(0); argument.is(Kind::recurrence_call))
    if (!argument.check_call(std::vector<Shape>(argument.operand_count(), {Type::float64}))) return;
  error(call, "Stream '{}' calls '{}' on something that is not a linear filter", Stream::holding(call).name(),
        call.name())
      .help("write the filter inside it, as in {}(lowpass(x, 10))", call.name());
}

void resolve_filter_calls(Plan plan) {
  for (const Expr call : plan.expressions(Kind::recurrence_call)) {
    const std::string_view name = call.name();
    const bool is_steady = name.ends_with("steady") && name == plan.callee("rql.steady").name;
    const bool is_filtfilt = name.ends_with("filtfilt") && name == plan.callee("rql.filtfilt").name;
    if (!is_steady && !is_filtfilt) continue;
    const Chain chain = chain_in(call);
    const bool has_settings = call.operand_count() > 1;
    // That is the form which this pass writes.
    if (has_settings && !chain.has_filter) continue;
    if (has_settings)
      error(call.operand(1), "Stream '{}' gives '{}' more than a filter", Stream::holding(call).name(), name);
    else if (!chain.has_filter)
      refuse(call);
    else if (is_steady)
      start_steadily(plan, call, chain);
    else
      run_both_ways(plan, call, chain);
  }
}

} // namespace

RQL_PASS(.name = "resolveFilterCalls", .summary = "Gives filtfilt and steady the coefficients of the filters in them.",
         .needs = {property::settings_read, property::durations_resolved}, .run = resolve_filter_calls, .level = 3,
         .takes_like_fields = true)
