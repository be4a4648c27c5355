// A declaration's file, opened as the kind of source that its path calls for.
#pragma once

#include "core/input/port.hpp"
#include "core/input/sources.hpp"

namespace rql::input {

/// Whether it is a text source: its format says so, or no reader claims its path and that has ".txt" somewhere.
bool is_text(const host::Declaration& declaration, const host::Readers& readers);

/// Throws Error(Fault::plan) if the path leads to another kind of file than BINFILE, TEXTFILE or DEVICE says.
void check_kind(const host::Declaration& declaration);

class DeclaredSource {
public:
  /// Reads the supplied records if there are any, and otherwise the file. Throws Error(Fault::io) if that cannot be
  /// opened.
  DeclaredSource(host::Declaration declaration, AtEnd at_end, OnBadValue on_bad_value, const host::Readers& readers,
                 const Report& report, std::size_t threads = 1, std::unique_ptr<Source> supplied = nullptr);

  const host::Declaration& declaration() const { return reading_.declaration; }
  /// Those that a reader uses besides the declared one.
  const std::vector<std::string>& other_files() const { return other_files_; }
  Source& source() const { return *source_; }
  BadValues& bad_values() { return bad_values_; }

  const host::Timing& timing() const { return timing_; }
  /// Gives its records other indices. It comes before any is read for the run.
  void place(const Placement& placement);
  /// The index of its file's first record.
  std::int64_t shift() const { return shift_; }

  /// Of a live source: as Live::hand_over(), but by the run's index, and with the start that the rest of it has.
  std::shared_ptr<Feed> hand_over(std::int64_t first_unused);
  /// Takes that start, unless the declaration states another than it did then. It comes before place().
  void go_on_from(const Feed& earlier);
  bool has_carried_start() const { return has_carried_start_; }

  /// The index at which its file ends, once that end has been met.
  std::optional<std::int64_t> file_length() const;
  /// The record of a file that has exactly one.
  const std::optional<Batch>& only_record() const { return only_record_; }
  /// Whether that record follows itself for ever.
  bool is_constant() const { return only_record_ && repeats_; }
  /// Makes a source that would stop after its only record repeat it instead.
  void repeat();

private:
  std::unique_ptr<Source> open(const host::Readers& readers);

  BadValues bad_values_;
  Reading reading_;
  std::vector<std::string> other_files_;
  host::Timing timing_;
  bool has_carried_start_ = false;
  std::int64_t shift_ = 0;
  /// Kept open for a reader that opens it by its path.
  std::optional<File> device_;
  std::optional<Port> port_;
  std::unique_ptr<Source> source_;
  std::optional<Batch> only_record_;
  bool repeats_;
};

} // namespace rql::input
