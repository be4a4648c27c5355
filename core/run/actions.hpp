// What rules do. The engine finds their firings by the block; here they act as in a record-by-record run.
#pragma once

#include "core/run/run.hpp"
#include "core/run/targets.hpp"
#include "core/storage/session.hpp"

namespace rql::run {

class Actions {
public:
  /// Without a session, rules only count their firings and tell the observer.
  Actions(const plan::Plan& plan, const std::vector<Target>& targets, const Observer& observer,
          storage::Session* session, const Report& report);

  bool any() const { return !rules_.empty(); }
  bool runs_commands() const { return runs_commands_; }

  /// Takes results in time order. `emit` gets them piece by piece, so that a command finds everything that came before
  /// its firing stored and printed, and nothing that comes after. Commands are skipped once `stop` says so.
  void take(const Results& results, const std::function<void(const Results&)>& emit, const std::function<bool()>& stop);

  std::vector<Summary::Count> firing_counts() const;

private:
  struct Rule {
    const Target* target;
    plan::NodeId node;
    /// Its position among its stream's rules, and among the session's dumps if it is one.
    std::size_t position;
    std::optional<std::size_t> dump;
    /// The first record that it has not been shown.
    std::int64_t next;
    std::int64_t firings = 0;
  };
  struct Command {
    Fraction time;
    const Rule* rule;
    std::int64_t index;
  };

  std::vector<Command> commands_in(const Results& results) const;
  void show(Rule& rule, const Results& results, std::int64_t end);
  void execute(const Command& command) const;

  const plan::Plan& plan_;
  const std::vector<Target>& targets_;
  const Observer& observer_;
  storage::Session* session_;
  const Report& report_;
  /// In the order in which they act within a tick.
  std::vector<Rule> rules_;
  bool runs_commands_ = false;
};

} // namespace rql::run
