#include "core/run/exporting.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "core/base/remedy.hpp"
#include "core/host/names.hpp"
#include "core/plan/streams.hpp"
#include "core/run/replay.hpp"
#include "core/run/storing.hpp"
#include "core/storage/names.hpp"

namespace rql::run {
namespace {

bool takes_option(const host::Writer& writer, std::string_view name) {
  return std::ranges::any_of(host::items_of(writer.descriptor().options),
                             [&](const RqlOption* option) { return option->name != nullptr && option->name == name; });
}

/// An option goes to each writer that has it. One that none has goes to all, so that the first refuses it.
Shaping shaping_for(const ExportOrder& order, std::span<const ExportOrder> all, const host::Writers& writers,
                    Shaping shaping) {
  std::erase_if(shaping.writer_options, [&](const host::WrittenOption& option) {
    const auto takes_it = [&](const ExportOrder& each) { return takes_option(writers.choose(each.path), option.name); };
    return !takes_it(order) && std::ranges::any_of(all, takes_it);
  });
  return shaping;
}

/// Whether its artifact keeps every record of every run.
bool is_stored_whole(const plan::Plan& plan, plan::NodeId stream) {
  return plan.kind(stream) == Kind::query && profile(plan, stream) != Profile::memory &&
         plan.integer(stream, Key::segments) == 0;
}

/// Whether an export that is made anew from the stored stream can hold all that its file holds now.
bool can_be_written_afresh(const ExportOrder& order, const std::string& directory) {
  return storage::status_of(order.path).value_or(storage::FileStatus{}).size == 0 ||
         storage::status_of(storage::joined(directory, order.stream + storage::descriptor_suffix));
}

std::string directory_of(const Exporting& exporting, const plan::Plan& plan) {
  return storage_directory(plan, {.directory = exporting.directory});
}

std::string free_path(const std::filesystem::path& wanted) {
  std::filesystem::path path = wanted;
  for (int number = 2; storage::status_of(path); ++number)
    path.replace_filename(fmt::format("{}.{}{}", wanted.stem().string(), number, wanted.extension().string()));
  return path;
}

} // namespace

Exporting taken_over(Exporting exporting, const plan::Plan& plan, const Report& report) {
  exporting.takes_over = true;
  for (ExportOrder order : std::exchange(exporting.orders, {})) {
    const plan::NodeId stream = plan.find(order.stream);
    if (stream == plan::NodeId::none) {
      report({.severity = Severity::warning,
              .message = fmt::format("the new plan has no stream '{}' to export", abridged(order.stream))});
      continue;
    }
    if (!exporting.appends || !is_stored_whole(plan, stream) ||
        !can_be_written_afresh(order, directory_of(exporting, plan)))
      order.path = free_path(order.path);
    report({.severity = Severity::note,
            .message = fmt::format("the new plan's '{}' is exported to {}", abridged(order.stream), order.path)});
    exporting.orders.push_back(std::move(order));
  }
  return exporting;
}

ExportSink::ExportSink(const plan::Plan& plan, const pipeline::Deployment& deployment, const Exporting& exporting,
                       Report report)
    : exporting_(exporting), directory_(directory_of(exporting, plan)), report_(std::move(report)) {
  protect(plan.source().name, "the plan");
  for (const std::string& path : deployment.manifests()) protect(path, "a manifest");
  for (const plan::NodeId node : plan.operands(plan.root())) {
    const std::string_view path = plan.text(node, Key::path);
    const bool is_source = plan.kind(node) == Kind::source;
    if (!path.empty())
      protect(storage::joined(is_source ? "" : directory_, path),
              fmt::format("the {} of '{}'", is_source ? "source" : "FILE", abridged(plan::name(plan, node))));
  }
  for (const ExportOrder& order : exporting.orders) {
    for (const Export& earlier : exports_)
      if (storage::is_same_place(earlier.order.path, order.path))
        throw Error(Fault::usage, fmt::format("two exports would write '{}'", order.path));
    const plan::NodeId stream = stream_named(plan, order.stream, "export");
    subscriptions_.push_back({stream});
    auto output = std::make_shared<Output>(
        deployment.writers().choose(order.path), facts_of(plan, stream),
        shaping_for(order, exporting.orders, deployment.writers(), exporting.shaping), &deployment, report_);
    output->write_to(order.path);
    exports_.push_back({order, std::move(output), nullptr, exporting.appends && is_stored_whole(plan, stream)});
  }
}

void ExportSink::protect(const std::string& path, std::string_view role) const {
  for (const ExportOrder& order : exporting_.orders)
    if (storage::is_same_place(order.path, path))
      throw Error(Fault::run, fmt::format("the export would replace '{}', which is {}", order.path, role));
}

void ExportSink::open(const Computation& computation) {
  for (const Sources::Entry& entry : computation.sources)
    for (const std::string& path : entry.other_files())
      protect(path, fmt::format("a part of the source of '{}'", abridged(entry.declaration().stream)));
  std::int64_t all_subscriptions = 0;
  for (const Target& target : computation.targets) all_subscriptions += target.subscriptions;
  has_other_sinks_ = all_subscriptions > std::ssize(exports_);

  for (Export& each : exports_) {
    each.target = &computation.target(subscriptions_[&each - exports_.data()].stream);
    add_timing(each.output->stream(), *each.target, computation.extent);
    if (exporting_.takes_over) {
      attempt(each, [](Output& output) { output.open(); });
      continue;
    }
    each.output->open();
    const bool keeps_records = each.lacks_stored_records ? can_be_written_afresh(each.order, directory_)
                                                         : !exporting_.appends || each.output->continue_earlier_file();
    if (!keeps_records)
      throw Error(Fault::run,
                  fmt::format("cannot add to '{}', and replacing it would lose its records", each.order.path), {},
                  {each.lacks_stored_records
                       ? "the file is written afresh from the stored stream, and that is not there"
                       : "unless the stream is stored without RETENTION, only a text table with the same columns can "
                         "be added to",
                   "export this run under another name"});
  }
}

void ExportSink::attempt(Export& each, const std::function<void(Output&)>& step) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Output> output = each.output;
  lock.unlock();
  try {
    if (output) step(*output);
  } catch (const Error& error) {
    lock.lock();
    if (!each.output) return;
    const auto goes_on = [&](const Export& other) { return &other != &each && other.output != nullptr; };
    const bool has_more_to_do = has_other_sinks_ || std::ranges::any_of(exports_, goes_on);
    if (!exporting_.takes_over && !(exporting_.is_live && has_more_to_do)) throw;
    // Its draft goes at once, since the room may be what the recording needs.
    each.output.reset();
    Diagnostic failure = error.diagnostics().front();
    failure.help.emplace_back("the run goes on without this export");
    report_(failure);
  }
}

// The file is written afresh from the artifact, which suits every format, and also mends what a killed run left out.
void ExportSink::add_stored_records(Export& each) const {
  if (!each.lacks_stored_records) return;
  each.lacks_stored_records = false;
  const Target& target = *each.target;
  if (target.index_offset == 0) return;
  storage::Artifact artifact({storage::joined(directory_, target.name)}, report_);
  const std::int64_t own_first = target.origin + target.index_offset;
  if (Clock earlier = artifact.clock(); earlier && target.clock) {
    std::erase_if(earlier.stretches, [&](const ClockStretch& stretch) { return stretch.index >= own_first; });
    each.stored_stretches = earlier.stretches.size();
    each.output->stream().clock = &(each.clock = std::move(earlier));
    follow_clock(each);
  }
  const std::int64_t origin = artifact.timing().value_or(storage::Timing{}).first;
  // Where rules run commands, the artifact has some records of this run already.
  replay(artifact, {0, artifact.position_of(own_first - origin)}, origin, *each.output);
}

// Only a run on one thread adds to its clock as it goes, so where there are several, this only reads.
void ExportSink::follow_clock(Export& each) {
  const Clock& own = each.target->clock;
  const std::int64_t own_first = each.target->origin + each.target->index_offset;
  const std::int64_t last = std::max(own.stretches.back().index, own_first);
  std::vector<ClockStretch>& stretches = each.clock.stretches;
  if (stretches.size() > each.stored_stretches && stretches.back().index == last &&
      stretches.back().time == own.at(last))
    return;
  stretches.resize(each.stored_stretches);
  stretches.push_back({own_first, own.at(own_first)});
  for (const ClockStretch& stretch : own.stretches)
    if (stretch.index > own_first) stretches.push_back(stretch);
}

void ExportSink::prepare(const Results& results, std::any& draft) {
  Drafts& drafts = draft.has_value() ? std::any_cast<Drafts&>(draft) : draft.emplace<Drafts>();
  drafts.resize(exports_.size());
  for (std::size_t number = 0; number < exports_.size(); ++number)
    attempt(exports_[number], [&, &each = exports_[number]](Output& output) {
      if (!drafts[number]) drafts[number].emplace(output.stream().schema);
      add_stored_records(each);
      if (output.stream().clock == &each.clock) follow_clock(each);
      output.prepare(results.shown_records(*each.target), *drafts[number]);
    });
}

void ExportSink::take(const Results& results, std::any& draft) {
  has_results_ = true;
  is_intact_ = false;
  for (std::size_t number = 0; number < exports_.size(); ++number)
    attempt(exports_[number], [&, &each = exports_[number]](Output& output) {
      output.take(results.shown_records(*each.target), *std::any_cast<Drafts&>(draft)[number]);
    });
  is_intact_ = true;
}

void ExportSink::salvage(Summary& summary) {
  if (is_intact_) commit(summary);
}

void ExportSink::commit(Summary& summary) {
  is_intact_ = false;
  // A recording that never had any input leaves the export of an earlier one as it is.
  if (exporting_.is_live && !has_results_)
    std::erase_if(exports_, [](const Export& each) {
      return each.output && !each.lacks_stored_records && storage::status_of(each.order.path);
    });
  for (Export& each : exports_)
    attempt(each, [&](Output& output) {
      add_stored_records(each);
      output.finish();
    });
  for (Export& each : exports_)
    attempt(each, [&](Output& output) {
      output.commit();
      summary.exported.push_back({each.order.stream, output.records(), each.order.path});
    });
}

void ExportSink::raise_failure() const {
  for (const Export& each : exports_)
    if (!each.output)
      throw Error(Fault::io, fmt::format("the export of '{}' to '{}' failed", each.order.stream, each.order.path));
}

void warn_of_misleading_files(const plan::Plan& plan, const host::Writers& writers, const Report& report) {
  for (const plan::NodeId node : plan.operands(plan.root())) {
    const std::string_view path = plan.text(node, Key::path);
    if (plan.kind(node) != Kind::query || path.empty() || writers.find(path) == nullptr) continue;
    report({Severity::warning,
            plan.source().place(plan.location(node)),
            fmt::format("FILE only names the artifact, so '{}' will hold bare records, whatever its extension",
                        abridged(path)),
            {},
            {{Request::export_file, "for a file in that format, leave out FILE and run with {}",
              fmt::format("{}={}", plan::name(plan, node), path)}}});
  }
}

} // namespace rql::run
