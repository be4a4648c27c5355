// One run's hold on its stored files, from the checks at the start to the commit.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>

#include "core/storage/dump_writer.hpp"
#include "core/storage/earlier_results.hpp"
#include "core/storage/flusher.hpp"
#include "core/storage/rotation.hpp"

namespace rql::storage {

/// Outputs and dumps are named by their positions in the Setup. A failed write throws an Error with Fault::io.
/// Without a commit, staged files are discarded and files written in place stay as they are.
class Session {
public:
  /// Locks the outputs, finishes what a killed run left, checks the existing files and creates the new ones.
  /// A refusal has Fault::plan.
  Session(Setup given, Report to);
  Session(const Session&) = delete;

  /// Tells a run in place the clock time of its stream time 0. Only the first call counts, and the first write or the
  /// commit makes one.
  void begin(std::chrono::system_clock::time_point time);

  /// Notes in the label of a live run that the records from this index on come after a pause, and when the first came.
  /// The sender may have given that record a date. It follows begin().
  void begin_stretch(std::size_t i, std::int64_t index, std::chrono::system_clock::time_point time,
                     const std::optional<Time>& date);

  /// Stores records straight from the caller's memory. Each call is a system call, so hand over 64 KiB or more at a
  /// time. When staged, any threads may write disjoint stretches in any order; in place, records must come in order.
  /// Does nothing for an output in memory.
  void write(std::size_t output, const value::Records& records);

  /// Shows a dump rule the next records of its stream, in order, with the ascending indexes of those on which it fired.
  /// If there are any, `past` holds the records just before, and whatever a dump needs before those is zeros.
  void dump(std::size_t rule, const value::Records& past, const value::Records& records,
            std::span<const std::int64_t> firings);

  /// The clean end: publishes what was staged, and archives under ROTATION. The stretches written must leave no gap.
  void commit();

  Totals totals(std::size_t output) const;
  /// What to add to the index that a record has in this run, to get the one that it has in an artifact that is appended
  /// to.
  std::int64_t index_offset(std::size_t output) const;
  /// Where the data is after the commit, for the user: "out/x", "x.old3" or "x_segment_*".
  std::string location(std::size_t output) const;
  /// The run's number, under ROTATION.
  std::optional<std::int64_t> archive_number() const;

private:
  struct Stream {
    /// None for an output in memory.
    std::unique_ptr<ArtifactWriter> writer;
    std::int64_t index_offset = 0;
    /// Where the label holds the clock time of this run's stretch; 0 if it does not. Writing over it takes no time.
    std::int64_t clock_at = 0;
  };

  bool is_in_place() const { return setup_.publishing == Publishing::in_place; }
  bool is_labelled(const Output& output) const { return setup_.writes_labels() && output.profile != Profile::memory; }
  void begin_now() {
    if (is_in_place() && !begun_) begin(std::chrono::system_clock::now());
  }
  void start_transaction();
  void create_files();
  void create_descriptor(const std::string& stream, const Descriptor& descriptor, const std::string& data_file);
  void create_label(std::size_t i);
  void open_writers();
  std::optional<DumpNotes> dump_notes(const DumpRule& rule) const;
  void check_presence() const;
  void archive_own_files();
  Destination destination(const std::string& directory);
  Destination data_destination(std::size_t output);
  void publish();

  const Setup setup_;
  OutputClaims claims_;
  std::optional<Rotation> rotation_;
  std::vector<Stream> streams_;
  std::deque<DumpWriter> dumps_;
  Report report_;
  std::optional<EarlierResults> earlier_;
  std::optional<Transaction> transaction_;
  bool begun_ = false;
  std::atomic<bool> writers_are_open_ = false;
  /// Last, because its thread looks at the writers.
  std::optional<Flusher> flusher_;
};

/// Makes the checks with which a Session starts, but for the locks, and changes no file.
void check_setup(Setup setup);

} // namespace rql::storage
