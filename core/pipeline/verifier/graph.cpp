#include "core/pipeline/verifier/graph.hpp"

#include <algorithm>

#include "core/plan/compare.hpp"
#include "core/plan/streams.hpp"

namespace rql::pipeline::verifier {
namespace {

struct Visit {
  NodeId stream;
  std::size_t reads_followed = 0;
};

[[noreturn]] void fail_on_cycle(const plan::Plan& plan, std::span<const Visit> path, NodeId start) {
  constexpr std::size_t most_shown = 12;
  path = path.subspan(std::ranges::find(path, start, &Visit::stream) - path.begin());
  std::string steps;
  for (const Visit& visit : path.first(std::min(path.size(), most_shown)))
    steps += abridged(plan::name(plan, visit.stream)) + " -> ";
  fail(plan, start, always, "there is a cycle: {}{}{}", steps, path.size() > most_shown ? "... -> " : "",
       abridged(plan::name(plan, start)));
}

} // namespace

void check_reads(const plan::Plan& plan, NodeId stream) {
  for (const NodeId read : plan::reads(plan, stream))
    if (plan.referent(read) == NodeId::none)
      fail(plan, read, always, "there is a dangling reference: FROM reads '{}', which is not defined in the plan",
           abridged(plan.text(read, Key::stream)));
}

void check_twins(const plan::Plan& plan, NodeId stream) {
  // Comparing each with the first is enough, and stays linear however many there are.
  const std::span<const NodeId> twins = plan.twins(stream);
  for (const NodeId other : stream == twins.front() ? twins.subspan(1) : twins.first(1))
    if (plan.kind(stream) != Kind::substrate || plan.kind(other) != Kind::substrate ||
        !plan::equal(plan, plan::from(plan, stream), plan::from(plan, other)))
      fail(plan, stream, holds::names_unambiguous, "the name denotes two different programs");
}

void check_acyclic(const plan::Plan& plan) {
  enum class State : std::uint8_t { unseen, on_path, done };
  const std::span<const NodeId> tops = plan.operands(plan.root());
  std::vector<State> states(tops.size());
  std::vector<Visit> path;
  const auto enter = [&](NodeId stream) {
    State& state = states[plan.rough_position(stream)];
    if (state == State::on_path) fail_on_cycle(plan, path, stream);
    if (state == State::done) return;
    state = State::on_path;
    path.push_back({stream});
  };
  for (const NodeId top : tops) {
    if (is_stream(plan.kind(top))) enter(top);
    while (!path.empty()) {
      Visit& visit = path.back();
      if (const std::span<const NodeId> reads = plan::reads(plan, visit.stream); visit.reads_followed < reads.size()) {
        enter(plan.referent(reads[visit.reads_followed++]));
      } else {
        states[plan.rough_position(visit.stream)] = State::done;
        path.pop_back();
      }
    }
  }
}

void check_sorted(const plan::Plan& plan) {
  for (const NodeId top : plan.operands(plan.root())) {
    if (!is_stream(plan.kind(top))) continue;
    if (plan.twins(top).size() > 1) fail(plan, top, holds::sorted, "the name is borne by another stream too");
    for (const NodeId read : plan::reads(plan, top))
      if (plan.position(plan.referent(read)) >= plan.position(top))
        fail(plan, read, holds::sorted, "FROM reads '{}', which comes later in the plan",
             abridged(plan.text(read, Key::stream)));
  }
}

} // namespace rql::pipeline::verifier
