#include "apps/server/ipc/bus.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <tuple>
#include <unordered_set>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/core.h>

#include "apps/server/ipc/message.hpp"
#include "core/base/diagnostic.hpp"
#include "core/base/limits.hpp"

namespace rql::ipc {
namespace {

constexpr const char* entry_suffix = ".entry";
constexpr const char* draft_suffix = ".draft";

/// Lets one process at a time look at the entries and change its own. Those who only read need no turn.
class Turn {
public:
  explicit Turn(const PrivateDirectory& directory) : handle_(directory.handle().handle()) {
    // A process that was suspended during its turn must not hold up the others for good.
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
    while (::flock(handle_, LOCK_EX | LOCK_NB) != 0) {
      if (std::chrono::steady_clock::now() > deadline) throw io_error("lock", directory.path());
      ::usleep(500);
    }
  }
  Turn(const Turn&) = delete;
  ~Turn() { ::flock(handle_, LOCK_UN); }

private:
  int handle_;
};

std::string entry_text(const Instance& instance) {
  std::string text = encoded({"instance",
                              {instance.name, instance.bus, instance.modes, instance.plan_path,
                               std::to_string(instance.pid), instance.socket}});
  for (const std::string& each : instance.claims.streams) text += encoded({"stream", {each}});
  for (const std::string& each : instance.claims.files) text += encoded({"file", {each}});
  for (const std::string& each : instance.claims.counters) text += encoded({"counter", {each}});
  return text;
}

Instance instance_in(std::string_view text) {
  Instance instance;
  while (const std::optional<Message> line = take_message(text, text.size())) {
    if (line->word == "instance")
      instance = {line->part(0), line->part(1), line->part(2), line->part(3), {}, line->number(4), line->part(5)};
    if (line->word == "stream") instance.claims.streams.push_back(line->part(0));
    if (line->word == "file") instance.claims.files.push_back(line->part(0));
    if (line->word == "counter") instance.claims.counters.push_back(line->part(0));
  }
  return instance;
}

std::optional<Instance> read_entry(const std::string& path) {
  for (;;) {
    const storage::File file = storage::File::attempt(path, O_RDONLY);
    if (!file) return std::nullopt;
    if (::flock(file.handle(), LOCK_SH | LOCK_NB) != 0) return instance_in(file.read_all(rql::limits::run_bytes));
    // Unless it has just been replaced, its instance is dead.
    if (file.status().linked) return std::nullopt;
  }
}

std::vector<Instance> instances_in(const PrivateDirectory& directory, const std::string& except = {}) {
  std::vector<Instance> instances;
  for (const std::string& name : storage::names_in(directory.path()))
    if (name.ends_with(entry_suffix) && name != except + entry_suffix)
      if (std::optional<Instance> instance = read_entry(directory.path(name)))
        instances.push_back(std::move(*instance));
  std::ranges::sort(instances, {}, [](const Instance& each) { return std::tie(each.bus, each.name); });
  return instances;
}

void sweep(const PrivateDirectory& directory) {
  for (const std::string& name : storage::names_in(directory.path()))
    if (name.ends_with(entry_suffix) || name.ends_with(draft_suffix) || name.ends_with(Registration::socket_suffix))
      if (!is_held(directory.path(name.substr(0, name.rfind('.')) + entry_suffix)))
        storage::remove_file(directory.path(name));
}

std::string owner(const Instance& instance) { return fmt::format("{} (pid {})", instance.title(), instance.pid); }

bool is_service(const Instance& instance) { return instance.modes.find('S') != std::string::npos; }

std::vector<std::string> advice_on(const Instance& running) {
  if (!is_service(running)) return {};
  return {"restarting a systemd unit is not supported; 'xqry --reset FILE' gives the service another plan"};
}

Conflict already_running(const Instance& instance, std::optional<std::int64_t> pid) {
  return {Conflict::Over::name,
          fmt::format("{} is already running{}", instance.title(), pid ? fmt::format(" (pid {})", *pid) : ""),
          advice_on(instance)};
}

const std::string* first_shared(const std::vector<std::string>& ours, const std::vector<std::string>& theirs) {
  const std::unordered_set<std::string_view> taken(theirs.begin(), theirs.end());
  const auto shared = std::ranges::find_if(ours, [&](const std::string& each) { return taken.contains(each); });
  return shared == ours.end() ? nullptr : &*shared;
}

/// A file is the same file on any bus.
void check_files(const Claims& claims, const std::vector<Instance>& others) {
  for (const Instance& other : others) {
    if (const std::string* file = first_shared(claims.files, other.claims.files))
      throw Conflict(Conflict::Over::file,
                     fmt::format("storage file '{}' is already written by {}", *file, owner(other)));
    if (const std::string* counter = first_shared(claims.counters, other.claims.counters))
      throw Conflict(Conflict::Over::file,
                     fmt::format("rotation counter file '{}' is already used by {}", *counter, owner(other)));
  }
}

void check_claims(const Instance& instance, const std::vector<Instance>& others) {
  for (const Instance& other : others)
    if (other.bus == instance.bus)
      if (const std::string* stream = first_shared(instance.claims.streams, other.claims.streams))
        throw Conflict(Conflict::Over::stream,
                       fmt::format("stream '{}' is already served by {}", abridged(*stream), owner(other)));
  check_files(instance.claims, others);
}

} // namespace

PrivateDirectory::PrivateDirectory(Need need)
    : path_(storage::joined(storage::temporary_directory(), fmt::format("rql-{}", ::geteuid()))) {
  if (need == Need::create && ::mkdir(path_.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw io_error("create", path_);
  handle_ = storage::File::attempt(path_, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (!handle_ && errno == ENOENT && need == Need::if_present) return;
  struct stat status{};
  if (!handle_ || ::fstat(handle_.handle(), &status) != 0) throw io_error("open", path_);
  if (status.st_uid != ::geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    throw Error(Fault::io, fmt::format("'{}' is for this user's sockets, but another user could enter it", path_), {},
                {"remove it, or set TMPDIR to a directory of your own"});
}

sockaddr_un PrivateDirectory::address(const std::string& name) const {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  std::string whole = path(name);
  // An address has room for only 107 bytes, but the open directory has a short name too.
  if (whole.size() >= sizeof address.sun_path) whole = fmt::format("/proc/self/fd/{}/{}", handle_.handle(), name);
  whole.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

void Claims::add(const Claims& more) {
  for (const auto list : {&Claims::streams, &Claims::files, &Claims::counters}) {
    const std::unordered_set<std::string> known((this->*list).begin(), (this->*list).end());
    for (const std::string& each : more.*list)
      if (!known.contains(each)) (this->*list).push_back(each);
  }
}

std::string Instance::title() const {
  return name.empty() ? "the unnamed instance" : fmt::format("instance '{}'", name);
}

std::string current_bus() {
  const char* const name = std::getenv("RDB_NAMESPACE");
  return name != nullptr ? name : "";
}

std::vector<Instance> live_instances() {
  const PrivateDirectory directory(PrivateDirectory::Need::if_present);
  return directory ? instances_in(directory) : std::vector<Instance>();
}

std::vector<Instance> answering_instances(const std::optional<std::string>& name) {
  const std::string bus = current_bus();
  std::vector<Instance> instances = live_instances();
  std::erase_if(instances, [](const Instance& each) { return each.socket.empty(); });
  if (const std::string wanted = name.value_or(bus); !wanted.empty()) {
    const auto is_wanted = [&](const Instance& each) {
      return wanted == unnamed ? each.name.empty() && each.bus == bus : each.name == wanted;
    };
    if (const auto found = std::ranges::find_if(instances, is_wanted); found != instances.end()) return {*found};
    if (name) throw Failure(Problem::no_server, fmt::format("instance '{}' is not running", abridged(wanted)));
  }
  std::erase_if(instances, [&](const Instance& each) { return each.bus != bus; });
  if (instances.empty()) throw Failure(Problem::no_server, "no xretractor instance is running");
  return instances;
}

std::string titles(const std::vector<Instance>& instances) {
  std::string text;
  for (const Instance& instance : instances) text += (text.empty() ? "" : ", ") + instance.title();
  return text;
}

void sweep_bus() {
  if (const PrivateDirectory directory(PrivateDirectory::Need::if_present); directory) {
    const Turn turn(directory);
    sweep(directory);
  }
}

void check_files_are_free(const Claims& claims) { check_files(claims, live_instances()); }

// Containers may share the directory and yet give out the same process numbers, so the time is part of the name.
Registration::Registration(Instance instance, const std::string& lock_directory)
    : instance_(std::move(instance)),
      stem_(fmt::format("{}-{:x}", ::getpid(),
                        static_cast<std::uint32_t>(std::chrono::steady_clock::now().time_since_epoch().count()))) {
  instance_.pid = ::getpid();
  const Turn turn(directory_);
  sweep(directory_);
  const std::vector<Instance> others = instances_in(directory_);
  for (const Instance& other : others)
    if (other.name == instance_.name) throw already_running(other, other.pid);
  const std::string path = lock_path(lock_directory, instance_.name);
  lock_ = InstanceLock::take(path);
  if (!lock_) throw already_running(instance_, pid_in(path));

  check_claims(instance_, others);
  for (const Instance& other : others)
    if (other.bus == instance_.bus && is_service(other) && is_service(instance_))
      throw Conflict(Conflict::Over::service,
                     fmt::format("only one service instance is allowed, and {} is one", owner(other)),
                     advice_on(other));
  write_entry(instance_);
}

Registration::~Registration() {
  for (const char* suffix : {entry_suffix, socket_suffix}) ::unlink(directory_.path(stem_ + suffix).c_str());
}

void Registration::announce(std::string plan_path) {
  instance_.plan_path = std::move(plan_path);
  instance_.socket = stem_ + socket_suffix;
  {
    const Turn turn(directory_);
    write_entry(instance_);
  }
  lock_->announce(instance_.plan_path);
}

void Registration::claim(Claims claims) {
  Instance changed = instance_;
  changed.claims = std::move(claims);
  const Turn turn(directory_);
  check_claims(changed, instances_in(directory_, stem_));
  write_entry(changed);
  instance_ = std::move(changed);
}

/// The new entry is locked and whole before it takes the old one's name, so a reader always finds one or the other.
void Registration::write_entry(const Instance& instance) {
  const std::string draft = directory_.path(stem_ + draft_suffix);
  storage::File file(draft, O_WRONLY | O_CREAT | O_TRUNC);
  if (::flock(file.handle(), LOCK_EX | LOCK_NB) != 0) throw io_error("lock", draft);
  file.write_at(0, entry_text(instance));
  storage::rename_file(draft, directory_.path(stem_ + entry_suffix));
  entry_ = std::move(file);
}

} // namespace rql::ipc
