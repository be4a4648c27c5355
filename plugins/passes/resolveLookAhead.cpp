// Works out which records a call reads, if it may look ahead: an aggregate over `a TO b`, or an operator that is called
// on an expression. They are its `earliest` and its `latest`, from which the host tells how long its stream must wait.
//
// An offset that is a duration need not be a whole number of records: the window holds the records that lie within it.
#include <algorithm>
#include <limits>
#include <unordered_set>

#include <rql/pass.hpp>

namespace {

using namespace rql;

bool is_operator(Plan plan, Expr node) {
  return node.is(Kind::recurrence_call) && plan.form(node.name()).kind == Kind::operator_call;
}

/// In records of this interval.
Fraction offset_of(Expr call, Key key, const Fraction& interval) {
  const auto records = call.find<std::int64_t>(key);
  return records ? Fraction(*records) : call.get<Fraction>(key) / interval;
}

void resolve_window(Expr call, const Fraction& interval) {
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  const Fraction::Term earliest = offset_of(call, Key::earliest, interval).ceil();
  const Fraction::Term latest = offset_of(call, Key::latest, interval).floor();
  const std::string_view stream = Stream::holding(call).name();
  if (earliest > latest) {
    error(call, "Stream '{}' has a window that holds no record", stream)
        .help("the earlier offset comes first, as in mean(x : -2 TO 2), and the records are {} s apart",
              interval.to_double());
  } else if (std::max({-earliest, latest, latest - earliest + 1}) > most) {
    error(call, "Stream '{}' has a window that reaches further than the limit of {} records", stream, most);
  } else {
    call.set(Key::earliest, static_cast<std::int64_t>(earliest))
        .set(Key::latest, static_cast<std::int64_t>(latest))
        .set(Key::rows, static_cast<std::int64_t>(latest - earliest + 1));
  }
}

/// Under EVERY, a call around the aggregate of a block counts in blocks.
void resolve_in(Plan plan, Stream stream) {
  const Fraction input = stream.from().is(Kind::every) ? stream.from().input().interval() : stream.interval();
  for (const Expr expression : stream.expressions())
    fold<int>(expression, [&](Expr node, std::span<const int> blocks_within) {
      const bool has_blocks = std::ranges::count(blocks_within, 1) != 0;
      if (node.is(Kind::aggregate_call) && node.has(Key::latest)) {
        resolve_window(node, has_blocks ? stream.interval() : input);
      } else if (is_operator(plan, node) && expression.parent().is(Kind::rule)) {
        error(node, "Stream '{}' calls the operator '{}' in a RULE condition", stream.name(), node.name())
            .help("compute it in a SELECT, and attach the rule to that stream");
      } else if (is_operator(plan, node)) {
        constexpr Shape argument[] = {{Type::float64}};
        node.check_call(argument);
      }
      return has_blocks || (node.is(Kind::aggregate_call) && !node.has(Key::rows)) ? 1 : 0;
    });
}

void resolve_look_ahead(Plan plan) {
  std::unordered_set<Stream> done;
  for (const Kind kind : {Kind::aggregate_call, Kind::recurrence_call})
    for (const Expr call : plan.expressions(kind))
      if ((call.has(Key::latest) || is_operator(plan, call)) && done.insert(Stream::holding(call)).second)
        resolve_in(plan, Stream::holding(call));
}

} // namespace

RQL_PASS(.name = "resolveLookAhead", .summary = "Finds the records that a call reads, if it may look ahead.",
         .needs = {property::settings_read, property::durations_resolved}, .run = resolve_look_ahead, .level = 3,
         .takes_like_fields = true)
