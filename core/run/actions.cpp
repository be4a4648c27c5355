#include "core/run/actions.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fmt/core.h>

#include "core/base/remedy.hpp"
#include "core/plan/streams.hpp"
#include "core/present/printable.hpp"
#include "core/run/targets.hpp"
#include "core/storage/sparse.hpp"

namespace rql::run {
namespace {

/// How far the stream's dumps reach from a firing; empty if it has none.
engine::Range dump_reach(const plan::Plan& plan, plan::NodeId stream) {
  engine::Range reach;
  for (const plan::NodeId rule : plan::rules(plan, stream))
    if (const plan::NodeId action = plan::RuleView(plan, rule).action; plan.kind(action) == Kind::dump)
      reach = hull(hull(reach, {0, 1}), {plan.integer(action, Key::start), plan.integer(action, Key::stop)});
  return reach;
}

/// It reaches a command in its environment, so no value can become part of the command's text.
struct Firing {
  std::string_view rule;
  std::string_view stream;
  std::int64_t index = 0;
  double seconds = 0;
  const value::Schema& schema;
  /// The one record.
  value::Records record;
};

constexpr std::string_view field_prefix = "RQL_FIELD_";
/// The system refuses to start a command whose environment is too large.
constexpr std::size_t most_fields_given = 1024;
constexpr std::size_t most_bytes_given = std::size_t{64} << 10;

std::vector<std::string> variables_of(const Firing& firing) {
  std::vector<std::string> variables{
      fmt::format("RQL_RULE={}", firing.rule), fmt::format("RQL_STREAM={}", firing.stream),
      fmt::format("RQL_INDEX={}", firing.index), fmt::format("RQL_TIME={}", firing.seconds)};
  const std::byte* bytes = firing.record.bytes;
  std::size_t room = most_bytes_given;
  for (std::size_t slot = 0; slot < std::min(firing.schema.size(), most_fields_given); ++slot) {
    const value::Field& field = firing.schema[slot];
    const bool is_null = firing.record.valid != nullptr && firing.record.valid[slot] == 0;
    const std::string text = is_null ? "" : present::decimal_text(value::load(bytes, field.shape));
    bytes += field.shape.bytes();
    if (field.name.size() + text.size() > room) continue;
    room -= field.name.size() + text.size();
    std::string name = field.name;
    std::ranges::replace(name, '$', '_');
    variables.push_back(fmt::format("{}{}={}", field_prefix, name, text));
    variables.push_back(fmt::format("{}{}={}", field_prefix, slot, text));
  }
  return variables;
}

/// Leaves out what another run has told this one, if this one is itself a rule's command.
std::vector<char*> environment_with(std::vector<std::string>& variables) {
  std::vector<char*> environment;
  for (char** inherited = environ; inherited != nullptr && *inherited != nullptr; ++inherited) {
    const auto is_named = [&](std::string_view start) { return std::string_view(*inherited).starts_with(start); };
    if (std::ranges::none_of(
            std::array<std::string_view, 5>{"RQL_RULE=", "RQL_STREAM=", "RQL_INDEX=", "RQL_TIME=", field_prefix},
            is_named))
      environment.push_back(*inherited);
  }
  for (std::string& variable : variables) environment.push_back(variable.data());
  environment.push_back(nullptr);
  return environment;
}

/// Runs `/bin/sh -c command`, waits, and says how it failed; empty if it did not. Unlike std::system it leaves signals
/// to the run. Without `shares_input` its standard input is empty.
std::string run_in_shell(std::string command, const Firing& firing, bool shares_input) {
  std::vector<std::string> variables = variables_of(firing);
  const std::vector<char*> environment = environment_with(variables);
  std::string shell = "sh";
  std::string flag = "-c";
  char* const arguments[] = {shell.data(), flag.data(), command.data(), nullptr};

  posix_spawnattr_t attributes;
  sigset_t perhaps_ignored;
  ::sigemptyset(&perhaps_ignored);
  ::sigaddset(&perhaps_ignored, SIGXFSZ);
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigdefault(&attributes, &perhaps_ignored);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  if (!shares_input) ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t child = 0;
  const int error = ::posix_spawn(&child, "/bin/sh", &files, &attributes, arguments, environment.data());
  ::posix_spawn_file_actions_destroy(&files);
  ::posix_spawnattr_destroy(&attributes);
  if (error != 0) return fmt::format("could not be started: {}", std::strerror(error));

  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status)) return fmt::format("was ended by signal {}", WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? "" : fmt::format("failed with exit code {}", WEXITSTATUS(status));
}

} // namespace

ActionSink::ActionSink(const plan::Plan& plan, const Options& options, const StorageSink& storage, const Report& report,
                       Control& control)
    : plan_(plan), storage_(storage), report_(report), control_(control), joins_(options.storing->beside) {
  const plan::NodeId rule = first_system_rule(plan);
  runs_commands_ = rule != plan::NodeId::none;
  if (runs_commands_ && !options.storing->allow_system)
    throw Error(Fault::plan,
                fmt::format("rule '{}' runs a shell command with DO SYSTEM", abridged(plan::name(plan, rule))),
                plan.source().place(plan.location(plan::RuleView(plan, rule).action)), {},
                {{Request::allow_system, "if you trust the plan, add {}"}});
}

std::vector<Subscription> ActionSink::subscriptions() const {
  std::vector<Subscription> all;
  for (const plan::NodeId node : plan_.operands(plan_.root())) {
    if (!is_stream(plan_.kind(node)) || plan::rules(plan_, node).empty()) continue;
    all.push_back({.stream = node, .firings = true, .around_firings = dump_reach(plan_, node)});
  }
  return all;
}

void ActionSink::open(const Computation& computation) {
  targets_ = computation.targets;
  outlasts_stop_ = computation.scheduler.outlasts_stop();
  reads_standard_input_ = std::ranges::any_of(computation.sources, [](const Sources::Entry& entry) {
    return input::is_standard_input(entry.declaration().path);
  });
  std::size_t dumps = 0;
  for (const Target* target : computation.targets_of(*this))
    for (const plan::NodeId node : plan::rules(plan_, target->node)) {
      Rule& rule = rules_.emplace_back(Rule{target, node, plan_.position(node), {}, target->computed.first});
      if (plan_.kind(plan::RuleView(plan_, node).action) == Kind::dump) rule.dump = dumps++;
      // A rule that joins a run waits until its dumps can reach back without holding anything older than itself.
      if (joins_) rule.armed = rule.next - target->around_firings.first;
      rule.schema = plan::schema(plan_, target->node);
      if (rule.dump && target->is_sparse()) rule.schema = storage::with_index_field(std::move(rule.schema));
    }
}

void ActionSink::take(const Results& results, std::any& /*draft*/) {
  for (Rule& rule : rules_) show(rule, results, results.ranges[rule.target->stream].end);
}

std::vector<ActionSink::Command> ActionSink::commands_in(const Results& results) const {
  std::vector<Command> commands;
  for (const Rule& rule : rules_)
    if (!rule.dump)
      for (const std::int64_t index : results.firings(*rule.target, rule.position, results.ranges[rule.target->stream]))
        commands.push_back({rule.target->emission_time(index), &rule, index});
  std::ranges::stable_sort(commands, [](const Command& a, const Command& b) { return a.time < b.time; });
  return commands;
}

void ActionSink::take_in_pieces(const Results& results, const std::function<void(const Results&)>& emit) {
  std::vector<engine::Range> piece(results.ranges.begin(), results.ranges.end());
  for (engine::Range& range : piece) range.end = range.first;
  // The end of a target's records up to the tick at this time, which are the rest if there is no time.
  const auto end_at = [&](const Target& target, const Fraction* time, bool with_tick) {
    const engine::Range all = results.ranges[target.stream];
    if (time == nullptr || all.empty()) return all.end;
    const std::int64_t end = target.emitted_by(*time);
    return std::clamp(!with_tick && target.emission_time(end - 1) == *time ? end - 1 : end, all.first, all.end);
  };
  // Within the tick, goes as far as one rule.
  const auto advance = [&](const Fraction* time, const Rule* last) {
    for (const Target& target : targets_)
      piece[target.stream] = {piece[target.stream].end, end_at(target, time, !last || &target <= last->target)};
    emit({results.evaluator, piece, results.ends, time != nullptr ? *time : results.time});
    for (Rule& rule : rules_) show(rule, results, end_at(*rule.target, time, !last || &rule <= last));
  };

  const Command* previous = nullptr;
  for (const std::vector<Command> commands = commands_in(results); const Command& command : commands) {
    if (previous != nullptr && previous->time != command.time && !outlasts_stop_ && control_.must_end())
      return advance(&previous->time, nullptr);
    advance(&command.time, command.rule);
    execute(command, results);
    previous = &command;
  }
  advance(nullptr, nullptr);
}

void ActionSink::show(Rule& rule, const Results& results, std::int64_t end) {
  const Target& target = *rule.target;
  const engine::Range range = overlap({rule.next, end}, results.ranges[target.stream]);
  if (range.empty()) return;
  rule.next = end;
  const std::span<const std::int64_t> firings =
      results.firings(target, rule.position, overlap(range, {rule.armed, engine::endless}));
  rule.firings += std::ssize(firings);
  if (!rule.dump) return;
  const value::Records records = results.records(target, range);
  if (target.spacing == plan::Spacing::dense) return dump(rule, records, firings);
  if (target.is_sparse()) {
    // A dump covers a range of indices, so like any reader it gets NULLs between the records. It is read by the
    // stream's descriptor, and so has the field of indices too.
    const value::Schema own(rule.schema.begin() + 1, rule.schema.end());
    input::Batch room(own);
    value::Records filled = with_nulls_between(records, own, range, room);
    filled.first += target.index_offset;
    return dump(rule, storage::IndexField(own).add(filled, range.first), firings);
  }
  constexpr std::int64_t only_index[] = {0};
  if (records.count > 0) dump(rule, records, std::span(only_index, firings.size()));
}

void ActionSink::dump(Rule& rule, const value::Records& records, std::span<const std::int64_t> firings) {
  const std::int64_t start = plan_.integer(plan::RuleView(plan_, rule.node).action, Key::start);
  std::unique_ptr<input::Cursor> cursor;
  value::Records past{records.first};
  if (rule.history && !firings.empty() && firings.front() + start < records.first) {
    cursor = rule.history->cursor();
    past = cursor->read(rule.history->first(), rule.history->end() - rule.history->first());
  }
  storage_.session().dump(*rule.dump, past, records, firings);

  if (start >= 0) return;
  const std::size_t kept = std::min<std::size_t>(records.count, -start);
  const std::size_t skipped = records.count - kept;
  if (!rule.history || skipped > 0)
    rule.history =
        std::make_unique<input::RecordQueue>(rule.schema, records.first + static_cast<std::int64_t>(skipped));
  rule.history->append({0, kept, records.bytes + skipped * value::record_bytes(rule.schema),
                        records.valid != nullptr ? records.valid + skipped * value::slot_count(rule.schema) : nullptr});
  rule.history->release(rule.history->end() + start);
}

void ActionSink::execute(const Command& command, const Results& results) const {
  const plan::NodeId action = plan::RuleView(plan_, command.rule->node).action;
  const Target& target = *command.rule->target;
  const std::int64_t index = target.handed_as(command.index) + target.index_offset;
  const Firing firing{plan::name(plan_, command.rule->node),
                      target.name,
                      index,
                      (index * target.interval).to_double(),
                      command.rule->schema,
                      results.records(target, {command.index, command.index + 1})};
  const std::string failure = run_in_shell(std::string(plan_.text(action, Key::value)), firing, !reads_standard_input_);
  if (failure.empty()) return;
  report_({Severity::warning, plan_.source().place(plan_.location(action)),
           fmt::format("the command of rule '{}' {}, at record {} of '{}'", abridged(firing.rule), failure, index,
                       abridged(target.name))});
}

void ActionSink::commit(Summary& summary) {
  for (const Rule& rule : rules_)
    summary.firings.push_back({fmt::format("{} on {}", plan::name(plan_, rule.node), rule.target->name), rule.firings});
}

} // namespace rql::run
