// A regular file that a reader takes bytes from, at any offset.
#pragma once

#include <cerrno>
#include <cstring>
#include <span>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <rql/source_file.hpp>

namespace rql {

class BinaryFile {
public:
  /// Throws SourceError, as does reading. `mention` is the place that names the file, if that is in another.
  explicit BinaryFile(std::string path, const FilePosition& mention = {})
      : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)) {
    struct stat status{};
    const bool is_open = descriptor_ >= 0 && ::fstat(descriptor_, &status) == 0;
    size_ = status.st_size;
    if (is_open && S_ISREG(status.st_mode)) return;
    const std::string reason = is_open ? "it is not a regular file" : std::strerror(errno);
    if (descriptor_ >= 0) ::close(descriptor_);
    throw SourceError(format("cannot read '{}': {}", path_, reason), mention);
  }
  BinaryFile(const BinaryFile&) = delete;
  BinaryFile& operator=(const BinaryFile&) = delete;
  ~BinaryFile() { ::close(descriptor_); }

  const std::string& path() const { return path_; }
  /// As it was when the file was opened.
  std::int64_t size() const { return size_; }

  /// Fills the whole buffer.
  void read(std::int64_t offset, std::span<char> buffer) const {
    while (!buffer.empty()) {
      const ssize_t count = ::pread(descriptor_, buffer.data(), buffer.size(), offset);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0)
        throw SourceError(count < 0 ? format("cannot read the file: {}", std::strerror(errno))
                                    : "the file became shorter while it was being read",
                          {.file = path_});
      offset += count;
      buffer = buffer.subspan(count);
    }
  }

  /// So many bytes, or as many as there are.
  std::string text(std::int64_t offset, std::int64_t length) const {
    std::string bytes(static_cast<std::size_t>(std::max<std::int64_t>(0, std::min(length, size_ - offset))), '\0');
    read(offset, bytes);
    return bytes;
  }

private:
  std::string path_;
  int descriptor_;
  std::int64_t size_ = 0;
};

/// The unsigned number in the first bytes, the lowest first.
template <int size>
std::uint32_t little_endian(const char* bytes) {
  std::uint32_t number = 0;
  for (int i = 0; i < size; ++i) number |= std::uint32_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  return number;
}

/// The two's complement number in the lowest bits.
template <int bits>
std::int32_t with_sign(std::uint32_t raw) {
  return static_cast<std::int32_t>(raw << (32 - bits)) >> (32 - bits);
}

} // namespace rql
