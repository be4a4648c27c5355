// A file, FIFO or device that is open for reading.
#pragma once

#include <span>

#include "core/storage/file.hpp"

namespace rql::input {

/// Whether the path leads to a file that can be read only once.
bool is_live(const std::string& path);
/// Whether it leads to a device such as /dev/zero, which has enough for any number of readers.
bool is_memory_device(const std::string& path);
inline bool is_standard_input(std::string_view path) { return path == "/dev/stdin" || path == "/dev/fd/0"; }

class File {
public:
  /// Never waits, not even for a FIFO's writer.
  explicit File(const std::string& path);

  const std::string& path() const { return file_.name(); }
  int descriptor() const { return file_.handle(); }
  /// Whether it is a FIFO, a socket or a character device, which can be read only once.
  bool is_live() const { return is_live_; }
  /// The size that it had when it was opened. What is appended later is not read.
  std::int64_t size() const { return size_; }

  /// Fills the whole buffer, from any thread.
  void read_at(std::int64_t offset, std::span<std::byte> buffer) const;
  /// Of a live file: how many bytes were there to read, 0 at the end of the data, or nothing if more may come.
  std::optional<std::size_t> read_ready(std::span<std::byte> buffer) const;

private:
  storage::File file_;
  bool is_live_ = false;
  /// Whether it is standard input itself, which others share and so must not be told never to wait.
  bool is_shared_ = false;
  bool is_terminal_ = false;
  std::int64_t size_ = 0;
};

} // namespace rql::input
