// The names that a run may write, who writes each, and what is there already.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "core/storage/journal.hpp"
#include "core/storage/setup.hpp"

namespace rql::storage {

struct Claim {
  enum class Use {
    data,              ///< Data, a segment, an index or corrections: what a new run deletes or archives.
    descriptor,        ///< That of a stream on disk.
    shared_descriptor, ///< That of a declaration or a memory stream, which runs may rewrite side by side.
    label,             ///< Needs no lock, since its descriptor has one.
    other,             ///< A dump, or the counter.
  };
  Use use = Use::other;
  /// For messages: "stream 'x'".
  std::string owner;
  /// For data, the stream's position in the Setup.
  std::size_t output = 0;
};

/// One directory in which the run writes.
struct Folder {
  std::string path;
  File handle;
  std::map<std::string, Claim> names = {};
  /// Names that go on with a number, by what precedes it.
  std::map<std::string, Claim, std::less<>> series = {};

  const Claim* claim_on(const std::string& name) const;
};

/// A file's place: a Folder's path, which is the same however the query spelt it, and a name.
struct FileLocation {
  std::string directory;
  std::string name;

  std::string path() const { return joined(directory, name); }
};

struct DataFile {
  FileLocation location;
  /// The stream's position in the Setup.
  std::size_t output = 0;
};

struct DumpFile {
  /// In the storage directory.
  std::string name;
  const DumpRule* rule = nullptr;
  /// Whether the rule, with the RETENTION that it has now, may write this name again.
  bool is_reused = false;
};

class OutputClaims {
public:
  /// Refuses a setup in which two owners would write one file.
  explicit OutputClaims(const Setup& setup);
  ~OutputClaims();

  /// Refuses to go on while another run has any of the names. The locks last as long as this object.
  void lock() const;
  /// Refuses to go on if a name belongs to an input, to something other than a regular file, or to a file that is
  /// spelt in another case.
  void check_replaceable() const;
  /// Refuses names that the file system takes for one, such as "v" and "V" on exFAT. Nothing may be staged yet.
  void check_distinct(Transaction& transaction) const;

  const FileLocation& data_location(std::size_t output) const { return data_locations_[output]; }
  const FileLocation& counter_location() const { return counter_location_; }

  /// The data, segment, index and correction files of disk streams that exist now.
  std::vector<DataFile> data_files() const;
  /// The archives of such files.
  std::vector<DataFile> archives() const;
  /// The files that have the names of the rules' dumps, with or without RETENTION.
  std::vector<DumpFile> dump_files() const;
  /// The data, segment, index and correction files under this path, of those that are neither inputs nor claimed.
  std::vector<FileLocation> unclaimed_files(const std::string& data_path) const;
  /// Whether an existing file is neither an input nor claimed.
  bool is_free(const FileLocation& location) const;

private:
  Folder& folder_at(const std::string& path);
  FileLocation locate(const std::string& path, const std::string& owner);
  void claim(const FileLocation& location, const Claim& claim);
  void claim_series(const FileLocation& prefix, const Claim& claim);
  void claim_output(const Output& output);
  void check_overlaps(const Folder& folder) const;
  const ProtectedFile* input_at(const std::string& path) const;

  const Setup& setup_;
  std::deque<Folder> folders_;
  std::map<std::string, Folder*> folder_by_spelling_;
  std::map<FileId, const ProtectedFile*> inputs_;
  std::vector<FileLocation> data_locations_;
  FileLocation counter_location_;
};

} // namespace rql::storage
