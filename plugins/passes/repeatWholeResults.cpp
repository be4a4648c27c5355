// In a join, the one record of EVERY ALL is a constant. This pass says so in the plan:
//
//     a + peak        becomes        a + repeat(peak, a)
//
// The repeat takes its interval and its timing from `a`, so the join does too. Of two such records the first stays as
// it is, and the join has one record as well. Operators that work along time have no use for one record, and are
// refused.
#include <unordered_set>

#include <rql/order.hpp>
#include <rql/pass.hpp>

namespace {

using namespace rql;

void repeat(From whole, From pace) {
  whole.replace_with(Node::create(Kind::repeat, {whole.clone(), pace.clone()}, whole));
}

/// Whether a FROM gives one record, if these streams do.
bool rewrite(From top, const std::unordered_set<Stream>& single_streams) {
  std::unordered_set<Node> single;
  for (const From part : top.walk<From>()) {
    if (part.is(Kind::repeat)) continue;
    if (part.is(Kind::read)) {
      if (single_streams.contains(part.stream())) single.insert(part);
      continue;
    }
    const bool is_left_single = part.operand_count() > 0 && single.contains(part.operand(0));
    const bool is_right_single = part.operand_count() > 1 && single.contains(part.operand(1));
    const bool works_within_a_record = part.is(Kind::reduce) || part.is(Kind::operator_call) || part.is(Kind::where);
    if (part.is(Kind::join)) {
      if (is_right_single) repeat(part.operand(1), part.operand(0));
      if (is_left_single && !is_right_single) repeat(part.operand(0), part.operand(1));
      if (is_left_single && is_right_single) single.insert(part);
    } else if (is_left_single ? works_within_a_record : !is_right_single && part.has(Key::whole)) {
      single.insert(part);
    } else if (is_left_single || is_right_single) {
      error(part, "Stream '{}' works along time on the result of EVERY ALL, which is one record",
            Stream::holding(part).name())
          .help("select from that record, or join it with + to a stream that goes on");
    }
  }
  return single.contains(top);
}

void repeat_whole_results(Plan plan) {
  if (std::ranges::none_of(plan.root().walk(Kind::every), [](Node every) { return every.has(Key::whole); })) return;
  std::unordered_set<Stream> single;
  for (const Stream stream : producers_first(plan))
    if (!stream.is(Kind::source) && rewrite(stream.from(), single)) single.insert(stream);
}

} // namespace

RQL_PASS(.name = "repeatWholeResults", .summary = "Makes the record of EVERY ALL a constant wherever it is joined.",
         .needs = {property::whole_from, property::generators_expanded}, .run = repeat_whole_results, .level = 3)
