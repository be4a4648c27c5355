// All the sources of a plan, opened as the run's ending requires.
#pragma once

#include <deque>

#include "core/engine/record_supplier.hpp"
#include "core/input/declared_source.hpp"
#include "core/run/options.hpp"
#include "core/run/targets.hpp"

namespace rql::run {

class Sources {
public:
  struct Entry : input::DeclaredSource {
    using DeclaredSource::DeclaredSource;

    engine::StreamId stream = 0;
    /// Whether its records come from the caller.
    bool is_supplied = false;
    /// Whether any stream has it in FROM, or it is a target.
    bool consumed = false;
    /// Where the time that it takes is added up; null unless the run is profiled.
    Profiler::Counter* time = nullptr;

    const Fraction& interval() const { return declaration().interval; }
  };

  Sources(const plan::Plan& plan, const host::Readers& readers, const Options& options, std::span<const Target> targets,
          const Report& report);

  /// In the plan's order, without the sources that are held for good.
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

  std::vector<engine::ConstantSource> constants() const;
  /// Null for one that is held for good.
  const Entry* find(engine::StreamId source) const;
  bool has_live() const;
  bool has_sequential() const;

  /// Reports what is still to be said of bad values and unfinished records, once nothing more will be read.
  void finish(bool check_ends);

  /// One thread's way into all the sources.
  class Cursors final : public engine::RecordSupplier {
  public:
    explicit Cursors(Sources& sources) : sources_(sources), cursors_(sources.entries_.size()) {}
    value::Columns read(engine::StreamId source, engine::Range range) override;

  private:
    Sources& sources_;
    std::vector<std::unique_ptr<input::Cursor>> cursors_;
  };

private:
  void open(const plan::Plan& plan, plan::NodeId source, const host::Readers& readers, const Options& options,
            bool is_target, const Report& report);
  void repeat_single_records(const plan::Plan& plan);
  void refuse_whole_of_constants(const plan::Plan& plan) const;

  std::deque<Entry> entries_;
};

/// The plan's declarations, in order.
std::vector<plan::NodeId> declarations(const plan::Plan& plan);

/// A declaration whose file is a FIFO or a device, or none.
plan::NodeId first_live_source(const plan::Plan& plan);

} // namespace rql::run
