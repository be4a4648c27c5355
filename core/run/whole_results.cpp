#include "core/run/whole_results.hpp"

#include <ranges>

#include <fmt/core.h>

#include "core/plan/streams.hpp"
#include "core/run/run.hpp"

namespace rql::run {
namespace {

using plan::NodeId;

/// The streams with a `repeat` that the targets read. Those that only such a stream needs are left to the earlier run.
std::vector<NodeId> needed_repeats(const plan::Plan& plan, std::span<const Target> targets) {
  if (!plan.has_any(Kind::repeat)) return {};
  const std::span<const NodeId> streams = plan.operands(plan.root());
  std::vector<bool> is_needed(streams.size());
  for (const Target& target : targets) is_needed[target.stream] = true;
  std::vector<NodeId> repeats;
  for (const NodeId stream : streams | std::views::reverse) {
    if (!is_needed[plan.position(stream)] || !plan::is_computed(plan, stream)) continue;
    const bool is_repeat = plan.kind(plan::from(plan, stream)) == Kind::repeat;
    if (is_repeat) repeats.push_back(stream);
    for (const NodeId read : plan::reads(plan, stream).subspan(is_repeat ? 1 : 0))
      is_needed[plan.position(plan.referent(read))] = true;
  }
  return repeats;
}

} // namespace

class WholeResults::Collector final : public Sink {
public:
  explicit Collector(std::deque<Result>& results) : results_(results) {}

  std::vector<Subscription> subscriptions() const override {
    std::vector<Subscription> all;
    for (const Result& result : results_) all.push_back({result.whole});
    return all;
  }
  void open(const Computation& computation) override { targets_ = computation.targets_of(*this); }
  void take(const Results& results, std::any& /*draft*/) override {
    for (std::size_t each = 0; each < targets_.size(); ++each)
      if (const value::Records records = results.own_records(*targets_[each]); records.count > 0)
        results_[each].record.append(records);
  }

private:
  std::deque<Result>& results_;
  std::vector<const Target*> targets_;
};

WholeResults::WholeResults(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options,
                           std::span<const Target> targets, const Sources& sources, Control& control) {
  for (const NodeId repeat : needed_repeats(plan, targets))
    results_.push_back({repeat, plan.referent(plan::reads(plan, repeat)[0]), plan.position(repeat),
                        input::Batch(plan::schema(plan, repeat))});
  if (results_.empty()) return;

  for (const Sources::Entry& entry : sources)
    if (entry.is_supplied ? entry.source().may_grow() || entry.source().is_sequential()
                          : input::is_live(entry.declaration().path))
      throw Error(Fault::plan,
                  fmt::format("joining the result of EVERY ALL reads the sources twice, but '{}' is live",
                              abridged(entry.declaration().stream)),
                  plan.source().place(plan.location(plan::from(plan, results_.front().repeat))),
                  {"use a window or a block instead, as in maximum(x : 10s), or record the source first"});

  Collector collector(results_);
  const Options earlier{.on_bad_value = options.on_bad_value,
                        .threads = options.threads,
                        .tuning = options.tuning,
                        .share_unit = options.share_unit,
                        .supply = options.supply,
                        .sinks = {&collector},
                        .on_poll = options.on_poll};
  // Whatever it would remark on the plan and the sources, this run remarks too.
  if (run(plan, deployment, earlier, [](const Diagnostic&) {}, control).cut_short)
    throw Error(Fault::run, "the run was interrupted");
  for (Result& result : results_)
    if (result.record.size() == 0) result.record.append_nulls(1);
}

std::vector<engine::ConstantSource> WholeResults::after(std::vector<engine::ConstantSource> constants) const {
  for (const Result& result : results_) constants.push_back({result.stream, result.record.view(0)});
  return constants;
}

} // namespace rql::run
