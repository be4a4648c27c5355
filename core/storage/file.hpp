// The system calls on files that storage needs. A failure is an Error that names the file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rql::storage {

/// What makes a file the same one under any of its names.
struct FileId {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  friend auto operator<=>(const FileId&, const FileId&) = default;
};

/// Who may use a file.
struct Access {
  std::uint32_t mode = 0;
  std::uint32_t group = 0;
};

struct FileStatus {
  FileId id;
  std::int64_t size = 0;
  bool regular = false;
  bool directory = false;
  /// False once the last name of an open file has been removed.
  bool linked = false;
  Access access = {};
  /// In nanoseconds.
  std::int64_t modified = 0;
};

class File {
public:
  File() = default;
  /// Takes the flags of open(2). Messages call the file `shown`, if that is given.
  File(const std::string& path, int flags, const std::string& shown = {});
  /// Takes over a descriptor, or -1.
  File(int handle, std::string_view shown) : handle_(handle), name_(shown) {}
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  /// A file that is not open, with errno set, where the constructor would throw.
  static File attempt(const std::string& path, int flags, const std::string& shown = {});
  /// Refuses anything but a regular file, so that no FIFO can make a reader wait.
  static File to_read(const std::string& path);

  explicit operator bool() const { return handle_ >= 0; }
  int handle() const { return handle_; }
  const std::string& name() const { return name_; }
  FileStatus status() const;

  void write_at(std::int64_t offset, const void* bytes, std::size_t size) const;
  void write_at(std::int64_t offset, std::string_view text) const { write_at(offset, text.data(), text.size()); }
  /// Gives the number of bytes read, which is short only at the end of the file.
  std::size_t read_at(std::int64_t offset, void* bytes, std::size_t size) const;
  std::string read_all(std::int64_t most_bytes) const;
  void resize(std::int64_t size) const;
  /// Sets room aside, if the file system can, and leaves the size as it is. A resize() gives back what lies beyond.
  void reserve(std::int64_t offset, std::int64_t size) const;
  /// Has the system begin to write the file to the disk, and does not wait for that.
  void start_flush() const;
  /// As far as the file system can. The owner may always read and write.
  void allow(Access access) const;

  /// Reports the failed writes that some file systems hold back until now.
  void close();

private:
  int handle_ = -1;
  std::string name_;
};

/// An empty directory is the working directory, and an absolute name stands alone.
std::string joined(std::string_view directory, std::string_view name);
/// The directory and the last name of a path.
std::pair<std::string, std::string> split_path(std::string_view path);

/// $TMPDIR, or else /tmp.
std::string temporary_directory();

/// Follows symbolic links.
std::optional<FileStatus> status_of(const std::string& path);
/// Sorted. A missing directory has no names.
std::vector<std::string> names_in(const std::string& directory);

/// Waits until a file's contents, or a directory's names, are on the disk. A file that has gone is no error.
void flush_to_disk(const std::string& path);
/// The same for everything on the file system that holds a path.
void flush_file_system(const std::string& path);

/// A file that is already gone is no error.
void remove_file(const std::string& path);
void rename_file(const std::string& from, const std::string& to);

} // namespace rql::storage
