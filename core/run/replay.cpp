#include "core/run/replay.hpp"

#include "core/input/sources.hpp"
#include "core/input/spool.hpp"
#include "core/run/run.hpp"

namespace rql::run {
namespace {

/// All threads read through the one Artifact, so they see the same files, whatever a run does to those meanwhile.
class StoredSource final : public input::Spool {
public:
  StoredSource(storage::Artifact& artifact, storage::Positions range)
      : Spool(artifact.schema(), artifact.stream()), artifact_(artifact), range_(range) {}

private:
  Flow fetch(std::size_t most, input::Batch& batch) override {
    const std::int64_t begin = range_.begin + next();
    const std::int64_t end = std::min(range_.end, begin + static_cast<std::int64_t>(most));
    artifact_.read({begin, end}, [&](const value::Records& records) { batch.append(records); });
    return end == range_.end ? Flow::ended : Flow::flowing;
  }

  storage::Artifact& artifact_;
  storage::Positions range_;
};

/// The plan's one stream goes either to an output or to a receiver.
struct ReplaySink final : Sink {
  std::vector<Subscription> subscriptions() const override {
    return {{.stream = stream, .records = output != nullptr, .receiver = receiver}};
  }
  void open(const Computation& computation) override { target = &computation.target(stream); }

  void prepare(const Results& results, std::any& draft) override {
    if (output == nullptr) return;
    if (!draft.has_value()) draft.emplace<Output::Draft>(output->stream().schema);
    prepare_records(results.own_records(*target), std::any_cast<Output::Draft&>(draft));
  }

  void prepare_records(const value::Records& records, Output::Draft& draft) const {
    if (on_block) on_block();
    if (!output->is_open()) output->open(records);
    output->prepare(records, draft);
  }

  void take(const Results& results, std::any& draft) override {
    if (output != nullptr) output->take(results.own_records(*target), std::any_cast<Output::Draft&>(draft));
  }

  Output* output = nullptr;
  std::function<void()> on_block;
  value::ColumnReceiver* receiver = nullptr;
  plan::NodeId stream = plan::NodeId::none;
  const Target* target = nullptr;
};

void run_over(storage::Artifact& artifact, storage::Positions range, std::int64_t origin, ReplaySink& sink) {
  const std::int64_t first = origin + range.begin;
  plan::Plan plan(SourceText{artifact.stream(), ""});
  // The sink knows the true interval. With 1, a record's index is its time in the run.
  sink.stream = plan.append(plan.root(), host::declare_source(plan, "stored", artifact.schema(), 1));
  plan.set(sink.stream, Key::origin, first);

  Options options{.sinks = {&sink}};
  options.supply = [&](const host::Declaration&) {
    return input::placed(std::make_unique<StoredSource>(artifact, range), {.shift = first, .origin = first});
  };
  const pipeline::Deployment no_plugins = pipeline::Deployment::empty();
  Control control;
  Run run(plan, no_plugins, options, [](const Diagnostic&) {}, control);
  run.computation().scheduler.skip_to(first);
  run.computation().extent.stop_at(first + range.size());
  run.proceed();
}

/// A sparse stream's records are few, and each must first be parted from the field that holds its index.
void pass_on_sparse(storage::Artifact& artifact, storage::Positions range, std::int64_t origin, ReplaySink& sink) {
  Output::Draft draft(artifact.shown_schema());
  artifact.read_shown(range, [&](value::Records records) {
    records.first += origin;
    sink.prepare_records(records, draft);
    sink.output->take(records, draft);
  });
}

} // namespace

void replay(storage::Artifact& artifact, storage::Positions range, std::int64_t origin, Output& output,
            const std::function<void()>& on_block) {
  ReplaySink sink;
  sink.output = &output;
  sink.on_block = on_block;
  for (const storage::Positions stored : artifact.stored_in(range))
    (artifact.is_sparse() ? pass_on_sparse : run_over)(artifact, stored, origin, sink);
  if (!output.is_open()) output.open();
}

void replay(storage::Artifact& artifact, storage::Positions range, std::int64_t origin,
            value::ColumnReceiver& receiver) {
  ReplaySink sink;
  sink.receiver = &receiver;
  run_over(artifact, range, origin, sink);
}

} // namespace rql::run
