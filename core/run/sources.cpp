#include "core/run/sources.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/cores.hpp"
#include "core/base/remedy.hpp"
#include "core/host/artifact_reader.hpp"
#include "core/input/live.hpp"
#include "core/plan/streams.hpp"
#include "core/run/earlier_feeds.hpp"

namespace rql::run {
namespace {

using plan::NodeId;

/// What one read copies for the engine, which is small enough to stay in the cache while the engine takes it apart.
constexpr std::size_t read_bytes = 128 << 10;

input::AtEnd at_end(const plan::Plan& plan, NodeId source, const Options& options) {
  const bool is_oneshot = plan.has(source, Key::oneshot);
  if (options.ending == Ending::limit) return is_oneshot ? input::AtEnd::nulls : input::AtEnd::wrap;
  if (options.ending != Ending::input || !options.paced || is_oneshot) return input::AtEnd::stop;
  // By the clock, the time in which a FIFO has no writer is a gap, and another writer may come.
  const std::string path = host::declaration_of(plan, source).path;
  return input::is_live(path) && !input::is_standard_input(path) ? input::AtEnd::wrap : input::AtEnd::stop;
}

/// Points an error that has no place of its own at the declaration.
[[noreturn]] void rethrow_at(const Error& error, const plan::Plan& plan, NodeId source) {
  std::vector<Diagnostic> diagnostics = error.diagnostics();
  if (diagnostics[0].place.file.empty()) {
    diagnostics[0].place = plan.source().place(plan.location(source));
    if (error.fault() == Fault::io && !plan.text(source, Key::path).starts_with('/'))
      diagnostics[0].help.emplace_back("a relative path starts at the working directory, not at the plan's");
  }
  throw Error(error.fault(), std::move(diagnostics));
}

} // namespace

std::vector<NodeId> declarations(const plan::Plan& plan) {
  std::vector<NodeId> sources;
  for (const NodeId node : plan.operands(plan.root()))
    if (plan.kind(node) == Kind::source) sources.push_back(node);
  return sources;
}

NodeId first_live_source(const plan::Plan& plan) {
  for (const NodeId source : declarations(plan))
    if (input::is_live(host::declaration_of(plan, source).path)) return source;
  return NodeId::none;
}

Sources::Sources(const plan::Plan& plan, const host::Readers& readers, const Options& options,
                 std::span<const Target> targets, const Report& report) {
  for (const NodeId source : plan.operands(plan.root())) {
    const engine::StreamId stream = plan.position(source);
    if (plan.kind(source) != Kind::source) continue;
    try {
      open(plan, source, readers, options, find_target(targets, stream) != nullptr, report);
    } catch (const Error& error) {
      rethrow_at(error, plan, source);
    }
  }
  if (options.ending == Ending::input) repeat_single_records(plan);
}

void Sources::open(const plan::Plan& plan, NodeId source, const host::Readers& readers, const Options& options,
                   bool is_target, const Report& report) {
  host::Declaration declaration = host::declaration_of(plan, source);
  // RetractorDB reads a stored stream as it reads any file of bare records.
  if (options.storing && options.storing->layout == storage::Layout::classic &&
      readers.choose(declaration) == &host::artifact_reader() && declaration.format().empty())
    declaration.with.push_back({"format", "binary"});
  std::unique_ptr<input::Source> supplied = options.supply ? options.supply(declaration) : nullptr;
  const bool is_supplied = supplied != nullptr;
  if (!is_supplied && !plan.has(source, Key::path))
    throw Error(Fault::plan,
                fmt::format("'{}' has no FILE, and no records were given for it", abridged(declaration.stream)), {},
                {"add FILE 'PATH' to the declaration"},
                {{Request::source_file, "or run it with {}", abridged(declaration.stream)}});
  if (is_held(plan, source) && !is_target && !is_supplied) {
    input::check_kind(declaration);
    const input::File must_exist(declaration.path);
    return;
  }
  Profiler* const profiler = options.tuning.profiler;
  Profiler::Counter* const time =
      profiler != nullptr ? profiler->counter_for({"read", declaration.stream, plan.location(source)}) : nullptr;
  const Stopwatch stopwatch(time);
  Entry& entry = entries_.emplace_back(std::move(declaration), at_end(plan, source, options), options.on_bad_value,
                                       readers, report, threads_for(options.threads), std::move(supplied));
  entry.stream = plan.position(source);
  entry.time = time;
  entry.is_supplied = is_supplied;
  entry.consumed = is_target || !plan.readers(source).empty();
  if (options.earlier_feeds != nullptr)
    if (const input::Feed* const feed = options.earlier_feeds->find(entry.declaration().path)) entry.go_on_from(*feed);
}

void Sources::repeat_single_records(const plan::Plan& plan) {
  const auto has_more = [](Entry& entry) {
    return entry.source().is_sequential() || entry.source().may_grow() || entry.source().reach(2).count > 1;
  };
  if (std::none_of(begin(), end(), has_more)) return;
  for (Entry& entry : entries_)
    if (entry.only_record() && !plan.has(plan.operands(plan.root())[entry.stream], Key::oneshot)) entry.repeat();
  refuse_whole_of_constants(plan);
}

/// A constant has no end, so EVERY ALL would never give its record.
void Sources::refuse_whole_of_constants(const plan::Plan& plan) const {
  if (!plan.has_any(Kind::every)) return;
  const std::span<const NodeId> streams = plan.operands(plan.root());
  // By stream: a constant source that it is made of, if it is made of nothing else.
  std::vector<const Entry*> made_of(streams.size());
  for (const Entry& entry : entries_)
    if (entry.is_constant()) made_of[entry.stream] = &entry;
  const auto constant_behind = [&](NodeId read) { return made_of[plan.position(plan.referent(read))]; };
  for (const NodeId stream : streams) {
    if (!plan::is_computed(plan, stream) || !std::ranges::all_of(plan::reads(plan, stream), constant_behind)) continue;
    const Entry* const source = made_of[plan.position(stream)] = constant_behind(plan::reads(plan, stream).front());
    if (const NodeId from = plan::from(plan, stream); plan.has(from, Key::whole))
      throw Error(Fault::plan,
                  fmt::format("'{}' has one record, so it is a constant, and EVERY ALL never comes to its end",
                              abridged(source->declaration().stream)),
                  plan.source().place(plan.location(from)), {"to read its record just once, declare it ONESHOT"});
  }
}

std::vector<engine::ConstantSource> Sources::constants() const {
  std::vector<engine::ConstantSource> constants;
  for (const Entry& entry : entries_)
    if (entry.is_constant()) constants.push_back({entry.stream, entry.only_record()->view(0)});
  return constants;
}

const Sources::Entry* Sources::find(engine::StreamId source) const {
  const auto entry = std::ranges::lower_bound(entries_, source, {}, &Entry::stream);
  return entry != entries_.end() && entry->stream == source ? &*entry : nullptr;
}

bool Sources::has_live() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) { return entry.source().live() != nullptr; });
}

bool Sources::has_sequential() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) { return entry.source().is_sequential(); });
}

void Sources::finish(bool check_ends) {
  for (Entry& entry : entries_) {
    entry.bad_values().settle(engine::endless);
    if (const input::Live* live = entry.source().live()) live->raise_fault();
    if (check_ends) entry.source().check_end();
  }
}

value::Columns Sources::Cursors::read(engine::StreamId source, engine::Range range) {
  const auto entry = std::ranges::lower_bound(sources_.entries_, source, {}, &Entry::stream);
  std::unique_ptr<input::Cursor>& cursor = cursors_[entry - sources_.begin()];
  if (!cursor) cursor = entry->source().cursor();
  const std::size_t most = std::max<std::size_t>(1, read_bytes / value::record_bytes(entry->declaration().schema));
  return cursor->view(range.first, range.size(), most);
}

} // namespace rql::run
