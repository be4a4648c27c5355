#include "core/run/actions.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fmt/core.h>

#include "core/plan/streams.hpp"

namespace rql::run {
namespace {

/// Runs a shell command and says how it failed; empty if it did not. Unlike std::system it leaves signals to the run.
std::string run_in_shell(std::string command) {
  posix_spawnattr_t attributes;
  sigset_t ignored_by_storage;
  ::sigemptyset(&ignored_by_storage);
  ::sigaddset(&ignored_by_storage, SIGXFSZ);
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigdefault(&attributes, &ignored_by_storage);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  std::string shell = "sh";
  std::string flag = "-c";
  char* const arguments[] = {shell.data(), flag.data(), command.data(), nullptr};
  pid_t child = 0;
  const int error = ::posix_spawn(&child, "/bin/sh", nullptr, &attributes, arguments, environ);
  ::posix_spawnattr_destroy(&attributes);
  if (error != 0) return fmt::format("could not be started: {}", std::strerror(error));

  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status)) return fmt::format("was ended by signal {}", WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? "" : fmt::format("failed with exit code {}", WEXITSTATUS(status));
}

} // namespace

Actions::Actions(const plan::Plan& plan, const std::vector<Target>& targets, const Observer& observer,
                 storage::Session* session, const Report& report)
    : plan_(plan), targets_(targets), observer_(observer), session_(session), report_(report) {
  std::size_t dumps = 0;
  for (const Target& target : targets) {
    if (!target.rules) continue;
    for (const plan::NodeId node : plan::rules(plan, target.node)) {
      Rule& rule = rules_.emplace_back(Rule{&target, node, plan.position(node), {}, target.computed.first});
      if (plan.kind(plan.operands(node)[1]) == Kind::dump) rule.dump = dumps++;
      runs_commands_ |= session != nullptr && !rule.dump;
    }
  }
}

std::vector<Actions::Command> Actions::commands_in(const Results& results) const {
  std::vector<Command> commands;
  for (const Rule& rule : rules_)
    if (runs_commands_ && !rule.dump)
      for (const std::int64_t index : results.firings(*rule.target, rule.position, results.ranges[rule.target->stream]))
        commands.push_back({rule.target->emission_time(index), &rule, index});
  std::ranges::stable_sort(commands, [](const Command& a, const Command& b) { return a.time < b.time; });
  return commands;
}

void Actions::take(const Results& results, const std::function<void(const Results&)>& emit,
                   const std::function<bool()>& stop) {
  std::vector<engine::Range> piece(results.ranges.begin(), results.ranges.end());
  for (engine::Range& range : piece) range.end = range.first;
  // The end of a target's records up to the tick at this time, which are the rest if there is no time.
  const auto end_at = [&](const Target& target, const Fraction* time, bool with_slot) {
    const engine::Range all = results.ranges[target.stream];
    if (time == nullptr || all.empty()) return all.end;
    const std::int64_t end = target.emitted_by(*time);
    return std::clamp(!with_slot && target.emission_time(end - 1) == *time ? end - 1 : end, all.first, all.end);
  };
  // Within the tick, goes as far as one rule.
  const auto advance = [&](const Fraction* time, const Rule* last) {
    for (const Target& target : targets_)
      piece[target.stream] = {piece[target.stream].end, end_at(target, time, !last || &target <= last->target)};
    emit({results.evaluator, piece});
    for (Rule& rule : rules_) show(rule, results, end_at(*rule.target, time, !last || &rule <= last));
  };

  const Command* previous = nullptr;
  for (const std::vector<Command> commands = commands_in(results); const Command& command : commands) {
    if (previous != nullptr && previous->time != command.time && stop()) return advance(&previous->time, nullptr);
    advance(&command.time, command.rule);
    execute(command);
    previous = &command;
  }
  advance(nullptr, nullptr);
}

void Actions::show(Rule& rule, const Results& results, std::int64_t end) {
  const Target& target = *rule.target;
  const engine::Range range = overlap({rule.next, end}, results.ranges[target.stream]);
  if (range.empty()) return;
  rule.next = end;
  const std::span<const std::int64_t> firings = results.firings(target, rule.position, range);
  rule.firings += std::ssize(firings);
  if (rule.dump && session_ != nullptr) session_->dump(*rule.dump, results.records(target, range), firings);
  if (observer_.on_firing)
    for (const std::int64_t index : firings) observer_.on_firing(target.name, plan::name(plan_, rule.node), index);
}

void Actions::execute(const Command& command) const {
  const plan::NodeId action = plan_.operands(command.rule->node)[1];
  const std::string failure = run_in_shell(std::string(plan_.text(action, Key::value)));
  if (failure.empty()) return;
  report_(
      {Severity::warning, plan_.source().place(plan_.location(action)),
       fmt::format("the command of rule '{}' {}, at record {} of '{}'", abridged(plan::name(plan_, command.rule->node)),
                   failure, command.index, abridged(command.rule->target->name))});
}

std::vector<Summary::Count> Actions::firing_counts() const {
  std::vector<Summary::Count> counts;
  counts.reserve(rules_.size());
  for (const Rule& rule : rules_)
    counts.push_back({fmt::format("{} on {}", plan::name(plan_, rule.node), rule.target->name), rule.firings});
  return counts;
}

} // namespace rql::run
