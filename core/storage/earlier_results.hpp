// What earlier runs left under the names that this one writes: whether it may go, and what becomes of it.
//
// A stream's earlier files are deleted, unless the run appends to them or they are a recording. Those are archived.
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
  struct Stream {
    /// Its data, segment, index and correction files.
    std::vector<FileLocation> files = {};
    /// Those of a recording that had another FILE.
    std::vector<FileLocation> former_files = {};
    /// As found, or as far as the descriptor and the extended attributes tell.
    std::optional<Label> label = {};
    bool has_label_file = false;
    /// Present if the run appends to it.
    std::optional<Contents> continued = {};
    bool has_data = false;
    bool is_archived = false;
    std::optional<Access> access = {};

    bool is_recording() const { return label && label->is_recording(); }
  };

  /// Changes nothing. Throws if the run may not replace or continue what is there.
  EarlierResults(const Setup& setup, const OutputClaims& claims, const Report& report);

  const Stream& operator[](std::size_t output) const { return streams_[output]; }
  /// Whether starting the run deletes or archives any records.
  bool are_displaced() const;
  /// The number of the run's first dump for a rule: under --append, the one after the latest that is there.
  std::int64_t next_dump(const DumpRule& rule) const;
  std::optional<Access> dump_access(const DumpRule& rule) const;

  /// Deletes and archives. Under ROTATION, `leftover_suffix` is for what an unfinished run left.
  void clear(Transaction& transaction, const std::string& leftover_suffix) const;
  /// Tells of the recordings that have been archived.
  std::vector<Diagnostic> notes() const;

private:
  void examine(std::size_t output);
  void check_schemas() const;
  void check_can_append(std::size_t output) const;
  bool label_names_data(const Label& label, std::size_t output) const;
  void check_is_no_other_recording(std::size_t output) const;
  void check_is_artifact(std::size_t output) const;
  Contents contents_to_continue(std::size_t output, const Report& report) const;
  void choose_archive();
  void label_archive(Transaction& transaction, const Label& label, const std::string& suffix,
                     const std::optional<Access>& access) const;
  void label_old_archives(Transaction& transaction) const;
  void clear_dumps(Transaction& transaction) const;
  std::string home_path(const std::string& name) const { return joined(setup_.directory, name); }

  const Setup& setup_;
  const OutputClaims& claims_;
  std::vector<Stream> streams_;
  std::string archive_suffix_;
  /// By the stem of a rule's files.
  std::map<std::string, Access> dump_access_;
};

} // namespace rql::storage
