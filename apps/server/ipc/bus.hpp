// The list of a user's running instances, by which clients find them and by which they keep out of each other's way.
//
// Each instance has an entry in the private directory, and holds a lock on it. The kernel drops that lock however the
// process ends, so an entry without one is a leftover, which the next instance to start removes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <sys/un.h>

#include "apps/server/ipc/instance_lock.hpp"
#include "core/base/diagnostic.hpp"
#include "core/storage/file.hpp"

namespace rql::ipc {

/// The directory of a user's sockets and entries, $TMPDIR/rql-UID, which nobody else can enter.
class PrivateDirectory {
public:
  enum class Need { if_present, create };

  /// Throws an Error if something else has its name, or if others could get in.
  explicit PrivateDirectory(Need need);

  explicit operator bool() const { return static_cast<bool>(handle_); }
  const storage::File& handle() const { return handle_; }
  std::string path(const std::string& name = {}) const { return storage::joined(path_, name); }

  /// The address of a socket in here. It is good for as long as this object lasts.
  sockaddr_un address(const std::string& name) const;

private:
  std::string path_;
  storage::File handle_;
};

/// What an instance has that no other may. Paths are absolute.
struct Claims {
  std::vector<std::string> streams = {};
  std::vector<std::string> files = {};
  std::vector<std::string> counters = {};

  void add(const Claims& more);
};

struct Instance {
  /// Either may be empty. Instances on different buses may serve streams of one name.
  std::string name = {};
  std::string bus = {};
  /// The letters that `xqry -b` shows, of which S marks a service.
  std::string modes = {};
  std::string plan_path = {};
  Claims claims = {};
  std::int64_t pid = 0;
  /// Its name in the private directory; empty until the instance answers.
  std::string socket = {};

  /// "instance 'x'" or "the unnamed instance".
  std::string title() const;
};

/// $RDB_NAMESPACE.
std::string current_bus();

/// Those of every bus, by bus and then by name.
std::vector<Instance> live_instances();
/// How an instance without a name is listed and chosen.
inline constexpr std::string_view unnamed = "(unnamed)";

/// Those that a client may mean: the one of that name, or of the bus's; failing the latter, all on the bus. Throws a
/// Failure if there is none.
std::vector<Instance> answering_instances(const std::optional<std::string>& name);
/// For a message.
std::string titles(const std::vector<Instance>& instances);

/// Deletes the entries and sockets of dead instances.
void sweep_bus();

/// Another instance is in the way.
class Conflict : public Error {
public:
  enum class Over { name, stream, file, service };

  Conflict(Over over, std::string message, std::vector<std::string> help = {})
      : Error(Fault::run, std::move(message), {}, std::move(help)), over_(over) {}
  Over over() const { return over_; }

private:
  Over over_;
};

/// Throws a Conflict if a live instance writes one of these files or counters.
void check_files_are_free(const Claims& claims);

/// This process's instance lock and its entry.
class Registration {
public:
  /// Throws a Conflict, or an Error if the files cannot be made.
  Registration(Instance instance, const std::string& lock_directory);
  Registration(const Registration&) = delete;
  ~Registration();

  /// Where the instance is to listen.
  sockaddr_un address() const { return directory_.address(stem_ + socket_suffix); }
  /// Says that it does, and which plan it has.
  void announce(std::string plan_path);

  const Claims& claims() const { return instance_.claims; }
  /// Replaces them, or throws a Conflict and leaves them as they are.
  void claim(Claims claims);

  static constexpr const char* socket_suffix = ".socket";

private:
  void write_entry(const Instance& instance);

  PrivateDirectory directory_{PrivateDirectory::Need::create};
  Instance instance_;
  std::string stem_;
  std::optional<InstanceLock> lock_;
  storage::File entry_;
};

} // namespace rql::ipc
