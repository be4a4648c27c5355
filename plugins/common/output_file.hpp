// The file of a writer that must go back to what it has written, such as a header.
#pragma once

#include <cerrno>
#include <cstdint>
#include <string>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

namespace rql {

/// Every member throws if the system refuses, as on a full disk.
class OutputFile {
public:
  explicit OutputFile(const std::string& path) : descriptor_(::open(path.c_str(), O_RDWR | O_CLOEXEC)) {
    if (descriptor_ < 0) fail(errno);
  }
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  std::int64_t size() const { return size_; }

  void append(std::string_view bytes) { write(size_, bytes); }

  void write(std::int64_t offset, std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), offset);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) fail(count < 0 ? errno : EIO);
      offset += count;
      bytes.remove_prefix(static_cast<std::size_t>(count));
    }
    size_ = std::max(size_, offset);
  }

  /// Bytes that have been written.
  std::string read(std::int64_t offset, std::size_t size) const {
    std::string bytes(size, '\0');
    if (const ssize_t count = ::pread(descriptor_, bytes.data(), size, offset); count != std::ssize(bytes))
      fail(count < 0 ? errno : EIO);
    return bytes;
  }

  /// A network file system may report a failed write only now.
  void close() {
    if (::close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  }

private:
  [[noreturn]] static void fail(int error) {
    throw std::system_error(error, std::generic_category(), "cannot write the file");
  }

  int descriptor_;
  std::int64_t size_ = 0;
};

/// Adds a number as it lies in memory, which is little-endian.
void append_bytes(std::string& bytes, auto value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof value); }

} // namespace rql
