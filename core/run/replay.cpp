#include "core/run/replay.hpp"

#include "core/input/record_queue.hpp"
#include "core/input/sources.hpp"
#include "core/run/run.hpp"
#include "core/storage/sparse.hpp"

namespace rql::run {
namespace {

/// A sparse stream keeps its field of indices until it reaches the sink.
value::Schema schema_in_run(const storage::Artifact& artifact) {
  return artifact.is_sparse() ? artifact.schema() : artifact.shown_schema();
}

/// All threads read through the one Artifact, so they see the same files, whatever a run does to those meanwhile.
class StoredSource final : public input::SequentialSource {
public:
  StoredSource(storage::Artifact& artifact, storage::Positions range)
      : SequentialSource(schema_in_run(artifact), artifact.stream()), artifact_(artifact), range_(range) {}

private:
  Flow fetch(std::size_t most, input::Batch& batch) override {
    const std::int64_t begin = range_.begin + next();
    const std::int64_t end = std::min(range_.end, begin + static_cast<std::int64_t>(most));
    const auto append = [&](const value::Records& records) { batch.append(records); };
    artifact_.is_sparse() ? artifact_.read({begin, end}, append) : artifact_.read_shown({begin, end}, append);
    return end == range_.end ? Flow::ended : Flow::flowing;
  }

  storage::Artifact& artifact_;
  storage::Positions range_;
};

/// The sink of the plan's one stream.
struct ReplaySink : Sink {
  explicit ReplaySink(storage::Artifact& read) : artifact(read) {}

  void open(const Computation& computation) override { target = &computation.target(stream); }

  /// A sparse stream's records lose their first field, and bear its indices, counted from `origin`.
  value::Records shown(const Results& results, storage::IndexField& field, std::int64_t origin) const {
    value::Records records = results.own_records(*target);
    if (!artifact.is_sparse()) return records;
    records = field.remove(records, artifact.timing()->first);
    records.first = origin;
    return records;
  }

  storage::Artifact& artifact;
  plan::NodeId stream = plan::NodeId::none;
  const Target* target = nullptr;
};

struct OutputSink final : ReplaySink {
  struct Draft {
    explicit Draft(const value::Schema& schema) : field(schema), output(schema) {}

    storage::IndexField field;
    Output::Draft output;
    value::Records records;
  };

  OutputSink(storage::Artifact& read, std::int64_t first_index, Output& to, std::function<void()> before_batch)
      : ReplaySink(read), origin(first_index), output(to), on_batch(std::move(before_batch)) {}

  std::vector<Subscription> subscriptions() const override { return {{stream}}; }

  void prepare(const Results& results, std::any& kept) override {
    Draft& draft = kept.has_value() ? std::any_cast<Draft&>(kept) : kept.emplace<Draft>(artifact.shown_schema());
    if (on_batch) on_batch();
    draft.records = shown(results, draft.field, origin);
    if (!output.is_open()) output.open(draft.records);
    output.prepare(draft.records, draft.output);
  }

  void take(const Results& /*results*/, std::any& kept) override {
    auto& draft = std::any_cast<Draft&>(kept);
    output.take(draft.records, draft.output);
  }

  std::int64_t origin;
  Output& output;
  std::function<void()> on_batch;
};

/// The engine serves the receiver itself, unless each record must first be parted from its index.
struct ReceiverSink final : ReplaySink {
  ReceiverSink(storage::Artifact& read, value::ColumnReceiver& to)
      : ReplaySink(read), receiver(to), field(read.shown_schema()) {}

  std::vector<Subscription> subscriptions() const override {
    return {
        {.stream = stream, .records = artifact.is_sparse(), .receiver = artifact.is_sparse() ? nullptr : &receiver}};
  }

  void take(const Results& results, std::any& /*draft*/) override {
    if (!artifact.is_sparse()) return;
    const value::Records records = shown(results, field, 0);
    for (std::size_t each = 0; each < records.count; ++each) indices.push_back(records.index(each));
    receiver.put(value::Records{results.own(*target).first, records.count, records.bytes, records.valid});
  }

  value::ColumnReceiver& receiver;
  storage::IndexField field;
  std::vector<std::int64_t> indices;
};

/// The first record of the range has the index `first` in the run.
void run_over(storage::Positions range, std::int64_t first, ReplaySink& sink) {
  storage::Artifact& artifact = sink.artifact;
  plan::Plan plan(SourceText{artifact.stream(), ""});
  // The sink knows the true interval. With 1, a record's index is its time in the run.
  sink.stream = plan.append(plan.root(), host::declare_source(plan, "stored", schema_in_run(artifact), 1));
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

} // namespace

void replay(storage::Artifact& artifact, storage::Positions range, std::int64_t origin, Output& output,
            const std::function<void()>& on_batch) {
  OutputSink sink(artifact, origin, output, on_batch);
  for (const storage::Positions part : artifact.stored_in(range))
    run_over(part, (artifact.is_sparse() ? 0 : origin) + part.begin, sink);
  if (!output.is_open()) output.open();
}

std::vector<std::int64_t> replay(storage::Artifact& artifact, std::int64_t first, value::ColumnReceiver& receiver) {
  ReceiverSink sink(artifact, receiver);
  const std::vector<storage::Positions> parts = artifact.stored_in(artifact.positions());
  const bool lacks_segment = !parts.empty() && parts.back().begin != artifact.positions().begin;
  for (const storage::Positions part : parts) {
    run_over(part, first, sink);
    first += part.size();
    for (std::int64_t at = part.begin; lacks_segment && !artifact.is_sparse() && at < part.end; ++at)
      sink.indices.push_back(at);
  }
  return std::move(sink.indices);
}

} // namespace rql::run
