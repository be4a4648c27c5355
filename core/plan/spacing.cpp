#include "core/plan/spacing.hpp"

#include "core/plan/streams.hpp"

namespace rql::plan {

std::vector<Spacing> spacings(const Plan& plan) {
  const std::span<const NodeId> streams = plan.operands(plan.root());
  std::vector<Spacing> all(streams.size(), Spacing::dense);
  if (!plan.has_any(Kind::where) && !plan.has_any(Kind::every)) return all;
  // Like the blocks themselves, the condition of a WHILE covers all indices, so that a run can bridge a gap.
  std::vector<bool> tells_runs(streams.size());
  for (const NodeId stream : streams)
    if (is_computed(plan, stream) && plan.has(from(plan, stream), Key::runs))
      tells_runs[plan.position(plan.referent(reads(plan, stream)[1]))] = true;
  for (const NodeId stream : streams) {
    if (!is_computed(plan, stream)) continue;
    const NodeId clause = from(plan, stream);
    const auto of = [&](NodeId read) { return all[plan.position(plan.referent(read))]; };
    const std::span<const NodeId> operands = reads(plan, stream);
    Spacing& own = all[plan.position(stream)];
    if (plan.has(clause, Key::whole) || std::ranges::count(operands, Spacing::single, of) != 0)
      own = plan.kind(clause) == Kind::repeat && of(operands[1]) != Spacing::single ? Spacing::dense : Spacing::single;
    else if (plan.kind(clause) == Kind::where || plan.has(clause, Key::runs))
      own = Spacing::sparse;
    else if (plan.kind(clause) == Kind::read && !tells_runs[plan.position(stream)])
      own = of(clause);
  }
  return all;
}

// A WHERE under EVERY, or under aggregates, has moved into a substrate, which no other stream reads.
bool has_where(const Plan& plan, NodeId stream) {
  const Kind kind = plan.kind(from(plan, stream));
  if (kind != Kind::read && kind != Kind::every) return kind == Kind::where;
  const NodeId input = plan.referent(reads(plan, stream)[0]);
  return input != NodeId::none && plan.kind(input) == Kind::substrate && plan.kind(from(plan, input)) == Kind::where;
}

} // namespace rql::plan
