// The sink that does what rules say. The engine finds their firings by the batch; here they act as in a
// record-by-record run.
#pragma once

#include "core/input/record_queue.hpp"
#include "core/run/storing.hpp"

namespace rql::run {

class ActionSink final : public Sink {
public:
  /// Keeps references to all its arguments but `options`. Throws Error if the plan runs commands without leave.
  ActionSink(const plan::Plan& plan, const Options& options, const StorageSink& storage, const Report& report,
             Control& control);

  bool runs_commands() const { return runs_commands_; }

  std::vector<Subscription> subscriptions() const override;
  std::string_view activity() const override { return "act on the rules of"; }
  void open(const Computation& computation) override;
  bool needs_order() const override { return !rules_.empty(); }
  /// For a plan without commands.
  void take(const Results& results, std::any& draft) override;
  void commit(Summary& summary) override;

  /// For a plan with commands. The other sinks get the results through `emit`, piece by piece, so that a command finds
  /// everything that came before its firing stored and printed, and nothing that comes after. A stop skips the rest,
  /// unless it cannot be read again.
  void take_in_pieces(const Results& results, const std::function<void(const Results&)>& emit);

private:
  struct Rule {
    const Target* target;
    plan::NodeId node;
    /// Its position among its stream's rules, and among the session's dumps if it is one.
    std::size_t position;
    std::optional<std::size_t> dump;
    /// The first record that it has not been shown.
    std::int64_t next;
    /// The first record on which it may fire.
    std::int64_t armed = 0;
    std::int64_t firings = 0;
    /// Of the records that its command or its dumps get.
    value::Schema schema = {};
    /// The latest records that it was shown, if its dumps reach back.
    std::unique_ptr<input::RecordQueue> history = {};
  };
  struct Command {
    Fraction time;
    const Rule* rule;
    std::int64_t index;
  };

  std::vector<Command> commands_in(const Results& results) const;
  void show(Rule& rule, const Results& results, std::int64_t end);
  void dump(Rule& rule, const value::Records& records, std::span<const std::int64_t> firings);
  void execute(const Command& command, const Results& results) const;

  const plan::Plan& plan_;
  const StorageSink& storage_;
  const Report& report_;
  Control& control_;
  /// Those of all sinks.
  std::span<const Target> targets_;
  /// In the order in which they act within a tick.
  std::vector<Rule> rules_;
  bool runs_commands_ = false;
  bool outlasts_stop_ = false;
  bool joins_;
  /// A command must then not take the source's data.
  bool reads_standard_input_ = false;
};

} // namespace rql::run
