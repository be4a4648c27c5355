// The inside of an Evaluator: it decides which values of each column are computed when, and which are kept.
// machine.cpp explains how, with an example.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "core/engine/batch_runner.hpp"
#include "core/engine/operations/outlets.hpp"

namespace rql::engine {

class Machine {
public:
  /// Where a stream's results lie in the list that evaluate() fills.
  struct Places {
    std::size_t records = 0;
    std::vector<std::size_t> rules;
  };

  /// One thread's part in the work.
  class Thread final : public Relay::Member {
  public:
    explicit Thread(Machine& machine) : machine_(machine) {}

  private:
    Relay::Progress& plan(std::int64_t batches_after) override;
    void run(Relay::Leg& leg) override { runner_->run(leg); }

    Machine& machine_;
    /// Made when it first gets a batch.
    BatchRunner* runner_ = nullptr;
  };

  Machine(const Lowered& lowered, RecordSupplier& supplier);
  /// One to go on with after TooShortAWarmUp.
  std::shared_ptr<Machine> looking_further_back() const;

  /// These are as in Evaluator.
  void note_ends(std::span<const std::int64_t> ends);
  void evaluate(Thread& thread, std::span<const Range> ranges, std::vector<Outcome>& outcomes);
  std::vector<std::int64_t> catch_up(Thread& thread, std::span<const std::int64_t> next,
                                     std::span<const std::int64_t> available);
  bool help(Thread& thread) { return relay_.help(thread); }
  std::vector<StreamId> overflowed() const;

  const Places& places(StreamId stream) const { return places_.at(stream); }

private:
  /// After a jump, a recurrence whose past fades is to begin so many frames before the one that is wanted.
  void look_back(std::int64_t frames);
  void add_outlet(Task& task, StreamId stream);
  void start_outlets(std::span<const Range> ranges, std::vector<Outcome>& outcomes);
  void find_due(std::span<const std::int64_t> available);
  void move(Task& task, std::int64_t index);
  void work(Thread& thread);
  std::int64_t find_work();
  void plan_batch(std::int64_t batches_after);
  void take_steps(std::vector<Step>& steps);

  const Lowered& lowered_;
  RecordSupplier& supplier_;
  std::int64_t frames_back_ = 0;
  Relay relay_;
  std::deque<BatchRunner> runners_;
  std::vector<Task> tasks_;
  std::vector<Task::Edge> edges_;
  std::vector<Task*> outlets_;
  /// The columns whose operands end with a stream, and by stream its final end. Both are empty if there are none.
  std::vector<Task*> bounded_;
  std::vector<std::int64_t> final_ends_;
  std::unordered_map<StreamId, Places> places_;
  /// Whether catch_up() has said which outputs have ended. They may then lag one another by any amount.
  bool knows_ends_ = false;
};

} // namespace rql::engine
