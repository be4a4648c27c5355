// What earlier runs left under the names that this one writes: whether it may go, and what becomes of it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/storage/artifact_writer.hpp"
#include "core/storage/journal.hpp"
#include "core/storage/label.hpp"
#include "core/storage/output_claims.hpp"

namespace rql::storage {

/// The label of an output that has no records yet.
Label new_label(const Output& output, const std::string& about);

class EarlierResults {
public:
  /// The rows and the entries of the table that opens earlier_results.cpp.
  enum class State { empty, derived, misfit, recording, misfit_recording, foreign };
  enum class Fate { replace, archive, extend, refuse };

  struct Stream {
    /// The data, segment, index and correction files that the run would write over.
    std::vector<FileLocation> files = {};
    /// Those of a recording that had another FILE, or of a stream that is now in memory.
    std::vector<FileLocation> former_files = {};
    /// As found, or as far as the descriptor and the extended attributes tell.
    std::optional<Label> label = {};
    std::optional<Access> access = {};
    State state = State::empty;
    Fate fate = Fate::replace;
    /// Present if the fate is to extend it.
    std::optional<Contents> continued = {};
  };

  /// Changes nothing. Throws if the run may not replace or continue what is there.
  EarlierResults(const Setup& setup, const OutputClaims& claims, const Report& report);

  const Stream& operator[](std::size_t output) const { return streams_[output]; }
  /// Whether starting the run deletes or archives any records.
  bool are_displaced() const;
  /// The number of the run's first dump for a rule: when appending, the one after the latest that is there.
  std::int64_t next_dump(const DumpRule& rule) const;
  std::optional<Access> dump_access(const DumpRule& rule) const;

  /// Deletes and archives. Under ROTATION, `leftover_suffix` is for what an unfinished run left.
  void clear(Transaction& transaction, const std::string& leftover_suffix) const;
  /// Tells of what has been archived.
  std::vector<Diagnostic> notes() const;

private:
  struct Finding {
    State state;
    /// What to say if the run is refused for it.
    Diagnostic objection = {};
  };
  struct Dump {
    std::string name;
    /// Empty if it is deleted.
    std::string suffix;
  };

  Finding examine(std::size_t output);
  std::optional<Diagnostic> read_description(std::size_t output);
  bool is_recording(const Stream& stream);
  std::optional<Diagnostic> misfit(std::size_t output, bool has_data) const;
  bool label_names_data(const Label& label, std::size_t output) const;
  std::optional<Diagnostic> other_recording(std::size_t output) const;
  std::optional<Diagnostic> other_file(std::size_t output) const;
  Contents contents_to_continue(std::size_t output, const Report& report) const;
  void choose_archive();
  void judge_dumps();
  void label_archive(Transaction& transaction, const Label& label, const std::string& suffix,
                     const std::optional<Access>& access) const;
  void label_old_archives(Transaction& transaction) const;
  std::string home_path(const std::string& name) const { return joined(setup_.directory, name); }

  const Setup& setup_;
  const OutputClaims& claims_;
  std::vector<Stream> streams_;
  /// Those that do not stay where they are.
  std::vector<Dump> dumps_;
  /// Empty unless some stream is archived.
  std::string archive_suffix_;
  /// By the stem of a rule's files.
  std::map<std::string, Access> dump_access_;
  /// Looked up at most once.
  std::optional<bool> has_declared_device_;
};

} // namespace rql::storage
