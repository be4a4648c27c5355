#include "core/run/disposal.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace rql::run {
namespace {

/// A last record or two may be needed by nothing, such as those that do not fill a block. The source was still read to
/// its end if some stream ended only because it did.
bool ended_a_stream(const Computation& computation, const Sources::Entry& source) {
  if (!computation.scheduler.is_finished()) return false;
  std::vector<std::int64_t> lengths(computation.extent.ends()->size(), engine::endless);
  for (const Sources::Entry* entry : computation.extent.followed())
    if (entry != &source) lengths[entry->stream] = entry->file_length().value_or(engine::endless);
  const std::vector<std::int64_t> otherwise = computation.program.ends(lengths);
  return std::ranges::any_of(computation.targets, [&](const Target& target) {
    const std::int64_t end = (*computation.extent.ends())[target.stream];
    return target.subscriptions > 0 && end < otherwise[target.stream] &&
           end <= target.emitted_by(computation.scheduler.now());
  });
}

bool was_read_to_its_end(const Computation& computation, const Sources::Entry& source, std::int64_t records_used) {
  if (!source.consumed) return false;
  const std::optional<std::int64_t> length = source.file_length();
  return length && (source.is_constant() || records_used >= *length || ended_a_stream(computation, source));
}

} // namespace

Disposal::Disposal(const plan::Plan& plan, const Options& options, const Report& report)
    : options_(options), report_(report) {
  for (const plan::NodeId source : declarations(plan)) {
    if (!plan.has(source, Key::disposable)) continue;
    std::string path(plan.text(source, Key::path));
    if (const auto status = storage::status_of(path); status && status->regular && !input::is_standard_input(path))
      files_.push_back({plan.position(source), std::move(path), *status});
  }
}

void Disposal::commit(Summary& summary) {
  if (files_.empty() || (summary.cut_short && !options_.stopping_is_normal)) return;
  const Computation& computation = *computation_;
  const std::vector<engine::Range> used = computation.records_used();
  for (const auto& [stream, path, before] : files_) {
    const std::optional<storage::FileStatus> now = storage::status_of(path);
    const Sources::Entry* const source = computation.sources.find(stream);
    if (!now || (source != nullptr && source->is_supplied)) continue;
    const char* obstacle = nullptr;
    if (source == nullptr || !was_read_to_its_end(computation, *source, used[stream].empty() ? 0 : used[stream].end))
      obstacle = "the run did not read it to its end";
    if (now->id != before.id || now->size != before.size || now->modified != before.modified)
      obstacle = "it has changed since the run opened it";
    if (obstacle == nullptr) {
      storage::remove_file(path);
    } else {
      report_({.severity = Severity::note,
               .message = fmt::format("the DISPOSABLE source '{}' was not deleted, because {}", path, obstacle)});
    }
  }
}

bool has_disposable_source(const plan::Plan& plan) {
  return std::ranges::any_of(declarations(plan),
                             [&](plan::NodeId source) { return plan.has(source, Key::disposable); });
}

} // namespace rql::run
