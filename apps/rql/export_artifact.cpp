#include "apps/rql/export_artifact.hpp"

#include <deque>
#include <future>

#include <fmt/core.h>

#include "apps/common/console.hpp"
#include "apps/common/stop_signals.hpp"
#include "core/base/cores.hpp"

namespace rql::cli {
namespace {

/// A copy of some records, which another thread prepares while the next are read.
struct ExportBlock {
  explicit ExportBlock(const value::Schema& schema) : copy(schema), draft(schema) {}

  input::Batch copy;
  value::Records records;
  run::Export::Draft draft;
  /// Last, so that its thread is joined first.
  std::future<void> prepared;
};

} // namespace

run::StreamFacts facts_of(const storage::Artifact& artifact, const ArtifactOptions& options, bool needs_interval) {
  const std::optional<Fraction> interval = options.interval(artifact);
  if (!interval && needs_interval)
    throw Error(Fault::run, fmt::format("the files of '{}' do not tell its interval", artifact.stream()), {},
                {"give it, as in --interval 1/360"});
  return {artifact.stream(), artifact.schema(), interval.value_or(1)};
}

void export_artifact(const pipeline::Deployment& deployment, storage::Artifact& artifact,
                     const ArtifactOptions& options, const run::Shaping& shaping, const std::string& path) {
  if (artifact.uses(path))
    throw Error(Fault::run, fmt::format("the export would replace '{}', a file of the stream", path));
  run::Control control;
  const StopSignals signals(control);
  run::Export file(deployment, path, facts_of(artifact, options, true), shaping, report);

  // The blocks are used in turn, so the next to be filled is the oldest that is still at work.
  std::deque<ExportBlock> blocks;
  while (std::ssize(blocks) < std::min<std::int64_t>(usable_cores() + 1, 8)) blocks.emplace_back(artifact.schema());
  std::size_t turn = 0;
  const auto free_block = [&]() -> ExportBlock& {
    ExportBlock& block = blocks[turn++ % blocks.size()];
    if (control.is_stopped()) throw Error(Fault::run, "the export was interrupted, so it wrote nothing");
    if (!block.prepared.valid()) return block;
    block.prepared.get();
    file.take(block.records, block.draft);
    return block;
  };
  artifact.read(options.range(artifact), [&](const value::Records& records) {
    ExportBlock& block = free_block();
    block.copy.clear();
    block.copy.append(records);
    block.records = block.copy.view(options.origin_in_time(artifact) + records.first);
    block.prepared = std::async([&file, &block] { file.prepare(block.records, block.draft); });
  });
  for (std::size_t i = 0; i < blocks.size(); ++i) free_block();
  file.finish();
  file.commit();
}

} // namespace rql::cli
