// Changes to many files that take effect all together or not at all, whenever the process is killed.
//
// New files are made in a staging directory, .rql-ID, inside the directory where they belong. The journal,
// .rql-ID.journal in the storage directory, lists those directories, and at the end the renames and removals and a
// commit mark. Before the mark nothing else is touched. After it, anyone can finish the work, any number of times.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/storage/file.hpp"

namespace rql::storage {

class Transaction {
public:
  /// `home` is the storage directory. A durable one survives a power cut as well, at the cost of waiting for the disk.
  Transaction(std::string home, bool durable);
  /// Without a commit, discards what was staged.
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  /// The directory whose files will replace those of the same names in `directory`.
  std::string staging(const std::string& directory);
  /// Has no effect on a file that a staged one replaces.
  void remove(const std::string& directory, const std::string& name);
  /// No file may be called `to`.
  void rename(const std::string& directory, const std::string& from, const std::string& to);

  bool is_durable() const { return durable_; }
  void commit();

private:
  const std::string& enter(const std::string& directory);
  void append(const std::string& entries);

  std::string home_;
  bool durable_;
  std::string id_;
  File journal_;
  /// What the journal holds, and the entries that will go into it with the commit mark.
  std::string written_;
  std::string pending_;
  /// The paths from `home_` of the directories entered.
  std::map<std::string, std::string> directories_;
  std::vector<std::pair<std::string, std::string>> removals_;
  bool committed_ = false;
};

/// Finishes the committed transactions of killed runs in a storage directory, and discards their other ones.
void recover(const std::string& home);

/// The names that `directory` will have once the transactions committed in `home` are finished, each with the path at
/// which that file lies now. Changes nothing.
std::map<std::string, std::string> published_files(const std::string& home, const std::string& directory);

} // namespace rql::storage
