// The file xretractor_service[.NAME].lock, by which scripts tell that an instance runs. Only a locked one means
// anything.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/storage/file.hpp"

namespace rql::ipc {

/// Whether it is [a-z][a-z0-9_-]{0,31}.
bool is_instance_name(std::string_view name);
/// Throws Error(Fault::usage) if it is not.
void check_instance_name(std::string_view name);

/// "xretractor_service", with ".NAME" unless the name is empty.
std::string service_name(const std::string& instance);
/// An empty directory stands for the temporary one, here and below.
std::string lock_path(const std::string& directory, const std::string& instance);
/// Every instance lock that is there, held or not.
std::vector<std::string> lock_paths(const std::string& directory);

/// Whether some process has an exclusive flock on the file.
bool is_held(const std::string& path);
/// The process that a lock file names.
std::optional<std::int64_t> pid_in(const std::string& path);

class InstanceLock {
public:
  /// None if it is held. Throws an Error if the file cannot be made.
  static std::optional<InstanceLock> take(const std::string& path);

  InstanceLock(InstanceLock&&) noexcept = default;
  InstanceLock& operator=(InstanceLock&&) noexcept = default;
  /// Deletes the file.
  ~InstanceLock();

  /// Fills in the file. Scripts take its first line as the sign that commands will be answered.
  void announce(const std::string& plan_path) const;

private:
  explicit InstanceLock(storage::File file) : file_(std::move(file)) {}

  storage::File file_;
};

/// Deletes the locks that nobody holds, and gives their number.
std::int64_t remove_unheld_locks(const std::string& directory);

} // namespace rql::ipc
