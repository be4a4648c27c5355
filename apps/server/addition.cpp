#include "apps/server/addition.hpp"

#include <algorithm>

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <fmt/core.h>

#include "apps/server/ipc/limits.hpp"
#include "apps/server/statements.hpp"
#include "core/pipeline/compile.hpp"
#include "core/plan/streams.hpp"

namespace rql::server {
namespace {

using plan::NodeId;

/// Of one operand's records, which are kept for an addition while another operand holds it up.
constexpr std::size_t most_bytes_behind = std::size_t{64} << 20;

[[noreturn]] void refuse_addition(std::string reason, std::vector<std::string> help = {}) {
  throw Error(Fault::plan, std::move(reason), {}, std::move(help));
}

/// The rules that were there before are the business of the runs that have them.
void erase_older_rules(plan::Plan& plan, NodeId stream, std::size_t statement_offset) {
  const std::span<const NodeId> rules = plan::rules(plan, stream);
  for (const NodeId rule : std::vector(rules.begin(), rules.end()))
    if (plan.location(rule).offset < statement_offset) plan.erase(rule);
}

void check_is_unchanged(const plan::Plan& plan, NodeId stream, const ServedStream& running) {
  const auto same_layout = [](const value::Field& a, const value::Field& b) {
    return a.shape == b.shape && a.count == b.count;
  };
  if (plan.fraction(stream, Key::interval) != running.interval() ||
      !std::ranges::equal(plan::schema(plan, stream), plan::schema(running.run.plan(), running.node), same_layout))
    refuse_addition(
        fmt::format("with the statement, the running stream '{}' would have other fields or another interval",
                    abridged(running.name())));
}

void check_dumps_fit(const plan::Plan& plan, NodeId stream, const ServedStream& running) {
  const std::int64_t capacity = std::max<std::int64_t>(1, running.run.plan().integer(running.node, Key::capacity));
  if (run::profile(running.run.plan(), running.node) != Profile::memory) return;
  for (const NodeId rule : plan::rules(plan, stream))
    if (const std::int64_t needed = 1 - plan.integer(plan::RuleView(plan, rule).action, Key::start); needed > capacity)
      refuse_addition(fmt::format("the dump needs a capacity of {} records, but the memory stream '{}' has {}", needed,
                                  abridged(running.name()), capacity),
                      {fmt::format("give the stream RETENTION {} in the plan", needed)});
}

/// What one reader takes from such a file, another does not get. Devices such as /dev/zero have enough for all.
std::optional<std::pair<dev_t, ino_t>> identity_if_consumable(const std::string& path) {
  constexpr unsigned memory_devices = 1;
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode)) return std::nullopt;
  if (!S_ISCHR(status.st_mode)) return std::pair(status.st_dev, status.st_ino);
  if (major(status.st_rdev) == memory_devices) return std::nullopt;
  return std::pair(status.st_rdev, ino_t{0});
}

void check_source_is_harmless(const plan::Plan& plan, NodeId source, const host::Readers& readers) {
  const host::Declaration declaration = host::declaration_of(plan, source);
  const auto identity = identity_if_consumable(declaration.path);
  if (!identity) return;
  for (const NodeId other : run::declarations(plan))
    if (other != source && identity_if_consumable(host::declaration_of(plan, other).path) == identity)
      refuse_addition(fmt::format("'{}' can be read only once, and it is the source of '{}'", declaration.path,
                                  abridged(plan::name(plan, other))));
  if (const host::Reader* reader = readers.choose(declaration); reader != nullptr && !reader->takes_live_bytes())
    refuse_addition(fmt::format("reading '{}' in this format could make the whole run wait", declaration.path));
}

/// Readers come after what they read, so one pass from the end finds all that the new streams and rules need.
void divide(Extension& extension, plan::Plan& plan, std::size_t statement_offset, const host::Readers& readers,
            const Catalog& catalog) {
  const std::span<const NodeId> top = plan.operands(plan.root());
  const std::vector nodes(top.begin(), top.end());
  std::vector<bool> is_read(nodes.size());
  extension.foreign.assign(nodes.size(), true);
  for (std::size_t position = nodes.size(); position-- > 0;) {
    const NodeId node = nodes[position];
    if (!is_stream(plan.kind(node))) continue;
    if (ServedStream* const running = catalog.find(plan::name(plan, node))) {
      erase_older_rules(plan, node, statement_offset);
      if (plan::rules(plan, node).empty() && !is_read[position]) continue;
      check_is_unchanged(plan, node, *running);
      check_dumps_fit(plan, node, *running);
      if (running->is_held()) check_source_is_harmless(plan, node, readers);
      extension.operands.emplace_back(node, running);
    } else if (plan.kind(node) != Kind::substrate || is_read[position]) {
      extension.foreign[position] = false;
      if (plan.kind(node) == Kind::source) check_source_is_harmless(plan, node, readers);
      for (const NodeId read : plan::reads(plan, node)) is_read[plan.position(plan.referent(read))] = true;
    }
  }
}

/// A single tick of a much faster stream would hold up the run before its cost could be seen.
void check_rates(const plan::Plan& plan, const std::vector<bool>& foreign) {
  const auto streams = plan.operands(plan.root());
  Fraction shortest(1, ipc::limits::added_hertz);
  for (const NodeId node : streams)
    if (is_stream(plan.kind(node)) && foreign[plan.position(node)])
      shortest = std::min(shortest, plan.fraction(node, Key::interval));
  for (const NodeId node : streams)
    if (is_stream(plan.kind(node)) && plan.fraction(node, Key::interval) < shortest)
      refuse_addition(fmt::format("stream '{}' has an interval of {} s; the least that can be added is {} s",
                                  abridged(plan::name(plan, node)), plan.fraction(node, Key::interval).to_string(),
                                  shortest.to_string()));
}

} // namespace

Extension compile_extension(const pipeline::Deployment& deployment, SourceText so_far, const std::string& statement,
                            const syntax::Overrides& overrides, const Catalog& catalog) {
  so_far.text += statement_separator;
  const std::size_t offset = so_far.text.size();
  const std::int64_t lines_before = so_far.place({static_cast<std::uint32_t>(offset), 0}).line - 1;
  so_far.text += statement;

  Extension extension;
  const auto note = [&](const Diagnostic& each) {
    if (each.place.line > lines_before) extension.warnings.push_back(each.message);
  };
  std::shared_ptr<plan::Plan> plan;
  try {
    plan = std::make_shared<plan::Plan>(pipeline::compile(deployment, std::move(so_far), note, overrides));
  } catch (const Error& error) {
    refuse_addition(compile_failure(error, lines_before));
  }
  divide(extension, *plan, offset, deployment.readers(), catalog);
  if (const auto added = static_cast<std::size_t>(std::ranges::count(extension.foreign, false));
      added > ipc::limits::added_streams)
    refuse_addition(fmt::format("the statement makes {} streams; the limit is {}", added, ipc::limits::added_streams));
  check_rates(*plan, extension.foreign);
  extension.plan = std::move(plan);
  return extension;
}

Supply Supply::of(plan::NodeId stream, ServedStream& served) {
  if (served.run.is_abandoned()) refuse_addition(fmt::format("'{}' has just been dropped", abridged(served.name())));
  return {stream, &served, served.history().first(), served.history().reader()};
}

Addition::Addition(const std::shared_ptr<const plan::Plan>& plan, const Services& services, run::Options options,
                   std::vector<Supply> supplies, run::Control& control, Fraction start)
    : supplies_(std::move(supplies)),
      ends_with_source_(options.ending == run::Ending::first_source && supplies_.empty()),
      served_(plan, services, with_supplies(std::move(options), *plan), control, start) {}

run::Options Addition::with_supplies(run::Options options, const plan::Plan& plan) {
  options.on_poll = [this] { budget_.check(); };
  for (const Supply& supply : supplies_) options.joining->supplied[plan.position(supply.stream)] = supply.first;
  options.supply = [this, &plan](const host::Declaration& declaration) -> std::unique_ptr<input::Source> {
    const auto supply = std::ranges::find(supplies_, plan.find(declaration.stream), &Supply::stream);
    return supply == supplies_.end() ? nullptr : std::move(supply->records);
  };
  return options;
}

std::vector<Fraction> Addition::intervals() {
  std::vector<Fraction> all;
  for (const run::Target& target : served_.run().computation().targets) all.push_back(target.interval);
  return all;
}

void Addition::advance_to(const Fraction& time) {
  const plan::Plan& plan = served_.plan();
  run::Run& run = served_.run();
  Fraction reachable = time - served_.start();
  for (const Supply& supply : supplies_) {
    if (supply.served->run.is_abandoned())
      throw Error(Fault::run, fmt::format("it reads '{}', which has been dropped", abridged(supply.served->name())));
    const History& history = supply.served->history();
    const std::int64_t missing_at = history.end() + 1 + plan.integer(supply.stream, Key::tail);
    const Fraction due = missing_at * plan.fraction(supply.stream, Key::interval);
    if (due <= reachable && history.end() < history.last_end())
      reachable = run.computation().extent.ticks().last_before(due);
  }
  run.advance_to(reachable);
  if (run.now() + served_.start() >= time) return;

  for (const Supply& supply : supplies_) {
    const History& history = supply.served->history();
    const std::int64_t behind =
        history.end() - run::ticks_until(run.now(), plan.fraction(supply.stream, Key::interval));
    if (behind > 0 && behind * history.record_bytes() > most_bytes_behind)
      throw Error(Fault::run, fmt::format("it has fallen more than {} MiB behind '{}'", most_bytes_behind >> 20,
                                          abridged(supply.served->name())));
  }
}

std::optional<Fraction> Addition::end_after(const Fraction& time, const Fraction& stride) {
  if (!ends_with_source_) return std::nullopt;
  run::Extent& extent = served_.run().computation().extent;
  // A stride starts at the next tick, at the latest.
  extent.foresee(time - served_.start() + extent.ticks().longest() + stride);
  return extent.stop() ? std::optional(*extent.stop() + served_.start()) : std::nullopt;
}

} // namespace rql::server
