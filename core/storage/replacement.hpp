// A file that appears whole or not at all. It is written under a hidden name beside its destination.
#pragma once

#include "core/storage/file.hpp"

namespace rql::storage {

class Replacement {
public:
  /// Throws Error, as do the other members. A symbolic link is followed, and stays.
  explicit Replacement(const std::string& destination);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  /// Without a commit, it removes the draft.
  ~Replacement();

  const std::string& draft_path() const { return draft_path_; }

  void append(std::string_view bytes);
  /// Reports the failed writes that some file systems hold back until a file is closed.
  void check() const;
  void commit();

private:
  std::string destination_;
  std::string draft_path_;
  File draft_;
  std::int64_t size_ = 0;
};

/// Whether two paths name one file, or would if it were made.
bool is_same_place(const std::string& a, const std::string& b);

} // namespace rql::storage
