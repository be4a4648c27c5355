// Has each function that takes settings check them, now that the types of its arguments and the rate of its stream are
// known. A refusal is shown at the setting that the function blames. Changes nothing.
#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include <rql/pass.hpp>

namespace {

using namespace rql;

struct Typed {
  Shape shape;
  /// Whether it holds the aggregate of a block, which makes a call around it see the slower rate.
  bool has_block = false;
};

/// All that a function's answer depends on.
struct Site {
  Fraction interval, block;
  std::string_view stream;
  std::string_view function = {};
  std::int64_t rows = 0, width = 0;
  std::vector<Type> arguments = {};
  std::vector<std::size_t> settings = {};

  auto operator<=>(const Site&) const = default;
};

class Checker {
public:
  explicit Checker(Plan plan) : plan_(plan) {}

  bool takes_settings(Expr node) const {
    const Kind kind = node.kind();
    return (kind == Kind::call || kind == Kind::recurrence_call || kind == Kind::aggregate_call ||
            kind == Kind::across_call) &&
           node.has(Key::name) && plan_.form(node.name()).takes_settings;
  }

  void check(Stream stream) {
    const From from = stream.from();
    // What a function is told, and whether a filter may stand here, depend on the clauses and not just on the rate.
    const bool has_clause = from.is(Kind::where) ||
                            (from.is(Kind::every) && from.operand_count() + from.has(Key::whole) > 1) ||
                            (from.input().is(Kind::substrate) && from.input().from().is(Kind::where));
    const Fraction interval = stream.interval();
    const Fraction block = from.is(Kind::every) ? interval / from.input().interval() : 1;
    for (const Expr expression : stream.expressions()) {
      const bool in_rule = expression.parent().is(Kind::rule);
      fold<Typed>(expression, [&](Expr node, std::span<const Typed> operands) {
        shapes_.resize(operands.size());
        std::ranges::transform(operands, shapes_.begin(), &Typed::shape);
        const bool has_block = std::ranges::any_of(operands, &Typed::has_block);
        if (takes_settings(node))
          check_once(node, {interval, in_rule || has_block ? Fraction(1) : block, has_clause ? stream.name() : ""});
        return Typed{node.result_shape(shapes_).shape,
                     has_block || (node.is(Kind::aggregate_call) && !node.has(Key::rows))};
      });
    }
  }

private:
  /// Checking may mean reading a file or designing a filter, and a wildcard or a generator repeats one call many times.
  void check_once(Expr call, Site site) {
    site.function = call.name();
    site.rows = call.find<std::int64_t>(Key::rows).value_or(0);
    site.width = call.find<std::int64_t>(Key::width).value_or(0);
    for (std::size_t at = 0; at < shapes_.size(); ++at) {
      const Expr operand = call.operand(at);
      if (operand.is(Kind::setting))
        site.settings.push_back(number_of(operand));
      else
        site.arguments.push_back(shapes_[at].type);
    }
    if (checked_.insert(std::move(site)).second) call.check_call(shapes_);
  }

  /// Equal settings get the same number.
  std::size_t number_of(Expr setting) { return settings_.emplace(setting, settings_.size()).first->second; }

  Plan plan_;
  std::vector<Shape> shapes_;
  std::set<Site> checked_;
  std::unordered_map<Node, std::size_t, SameTree, SameTree> settings_;
};

void check_settings(Plan plan) {
  Checker checker(plan);
  std::unordered_set<Stream> done;
  for (const Kind kind : {Kind::recurrence_call, Kind::aggregate_call, Kind::across_call, Kind::call})
    for (const Expr call : plan.expressions(kind))
      if (checker.takes_settings(call) && done.insert(Stream::holding(call)).second)
        checker.check(Stream::holding(call));
}

} // namespace

RQL_PASS(.name = "checkCallSettings", .summary = "Has each function check its settings.",
         .needs = {property::settings_read, property::durations_resolved, property::shapes, property::conditions_typed},
         .establishes = {property::settings_checked}, .run = check_settings, .level = 3, .takes_like_fields = true)
