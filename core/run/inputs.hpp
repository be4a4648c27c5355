// All the sources of a plan, opened as the run's ending requires.
#pragma once

#include <deque>

#include "core/engine/input.hpp"
#include "core/input/input.hpp"
#include "core/run/options.hpp"

namespace rql::run {

class Inputs {
public:
  struct Entry : input::Input {
    using Input::Input;

    engine::StreamId stream = 0;
    /// Whether any stream has it in FROM, or it is printed.
    bool consumed = false;

    const Fraction& interval() const { return declaration().interval; }
  };

  Inputs(const plan::Plan& plan, const host::Readers& readers, const Options& options, const Report& report);

  /// In the plan's order, without the sources that are held for good.
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

  std::vector<engine::ConstantSource> constants() const;
  bool has_live() const;
  bool has_sequential() const;

  /// Reports what is still to be said of bad values and unfinished records, once nothing more will be read.
  void finish(bool check_ends);

  /// One thread's way into all the sources.
  class Cursors final : public engine::Input {
  public:
    explicit Cursors(Inputs& inputs) : inputs_(inputs), cursors_(inputs.entries_.size()) {}
    value::Records read(engine::StreamId source, engine::Range range) override;

  private:
    Inputs& inputs_;
    std::vector<std::unique_ptr<input::Cursor>> cursors_;
  };

private:
  void open(const plan::Plan& plan, plan::NodeId source, const host::Readers& readers, const Options& options,
            const Report& report);
  void repeat_single_records(const plan::Plan& plan);

  std::deque<Entry> entries_;
};

/// The plan's declarations, in order.
std::vector<plan::NodeId> declarations(const plan::Plan& plan);

/// A declaration whose file is a FIFO or a device, or none.
plan::NodeId first_live_source(const plan::Plan& plan);

} // namespace rql::run
