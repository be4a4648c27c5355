#include "core/storage/journal.hpp"

#include <cerrno>
#include <chrono>
#include <filesystem>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/base/limits.hpp"
#include "core/base/log.hpp"
#include "core/storage/names.hpp"

namespace rql::storage {
namespace {

constexpr const char* journal_suffix = ".journal";
/// How long a run waits for another to finish publishing.
constexpr std::chrono::seconds patience{30};

/// An entry is four words, each ended by a zero byte, which no path can hold.
std::string entry(std::string_view action, std::string_view directory = {}, std::string_view name = {},
                  std::string_view new_name = {}) {
  return fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}", '\0', action, directory, name, new_name);
}

/// What a transaction does in one directory.
struct Changes {
  std::string directory;
  std::string staging;
  std::vector<std::pair<std::string, std::string>> renames = {};
  std::vector<std::string> removals = {};
};

struct Journal {
  std::string path;
  std::map<std::string, Changes> changes = {};
  bool committed = false;
};

bool take_entry(std::string_view& text, std::string (&words)[4]) {
  for (std::string& word : words) {
    const std::size_t end = text.find('\0');
    if (end == std::string_view::npos) return false;
    word = text.substr(0, end);
    text.remove_prefix(end + 1);
  }
  return true;
}

Journal parse_journal(const std::string& home, const std::string& id, std::string_view text) {
  Journal journal{joined(home, id + journal_suffix)};
  for (std::string words[4]; take_entry(text, words);) {
    const auto& [action, directory, name, new_name] = words;
    const auto changes = journal.changes.find(directory);
    const bool local = changes != journal.changes.end() && (name + new_name).find('/') == std::string::npos;
    if (action == "stage") {
      journal.changes[directory] = {joined(home, directory), joined(joined(home, directory), id)};
    } else if (action == "rename" && local) {
      changes->second.renames.emplace_back(name, new_name);
    } else if (action == "remove" && local) {
      changes->second.removals.push_back(name);
    } else if (action == "commit") {
      journal.committed = true;
    } else {
      throw Error(Fault::io, fmt::format("the journal '{}' is damaged, or from a later release", journal.path), {},
                  {fmt::format("move it away; the files that it was to publish are in '{}'", joined(home, id))});
    }
  }
  // A staging directory goes last, so without it nothing is left to do there. This also keeps a journal that came
  // with somebody's data away from directories that no run has prepared.
  std::erase_if(journal.changes, [](const auto& item) {
    struct stat status{};
    return ::lstat(item.second.staging.c_str(), &status) != 0 || !S_ISDIR(status.st_mode);
  });
  return journal;
}

void publish(const Changes& changes) {
  const auto path = [&](const std::string& name) { return joined(changes.directory, name); };
  for (const auto& [from, to] : changes.renames)
    if (!status_of(path(to)) && status_of(path(from))) rename_file(path(from), path(to));
  for (const std::string& name : changes.removals) remove_file(path(name));
  for (const std::string& name : names_in(changes.staging)) {
    // Renaming over a file would make ext4 write the new one out to the disk first.
    remove_file(path(name));
    rename_file(joined(changes.staging, name), path(name));
  }
}

void flush_staged(const std::string& directory, const std::string& id) {
  // Past this many files, one wait for the whole file system is shorter than a wait for each.
  constexpr std::size_t most_flushed_singly = 256;
  const std::string staging = joined(directory, id);
  const std::vector<std::string> names = names_in(staging);
  if (names.size() > most_flushed_singly) return flush_file_system(staging);
  for (const std::string& name : names) flush_to_disk(joined(staging, name));
  for (const std::string& path : {staging, directory}) flush_to_disk(path);
}

/// What `publish` does to the names of a directory.
void foresee(const Changes& changes, std::map<std::string, std::string>& files) {
  for (const auto& [from, to] : changes.renames)
    if (!files.contains(to) && files.contains(from)) files[to] = std::move(files.extract(from).mapped());
  for (const std::string& name : changes.removals) files.erase(name);
  for (const std::string& name : names_in(changes.staging)) files[name] = joined(changes.staging, name);
}

/// Publishes or discards, and leaves no trace of the transaction.
void settle(const Journal& journal, bool durable) {
  for (const auto& [_, changes] : journal.changes) {
    try {
      if (journal.committed) publish(changes);
      if (journal.committed && durable) flush_to_disk(changes.directory);
    } catch (const Error& error) {
      throw Error(Fault::io, error.what(), {},
                  {fmt::format("the results that are not yet in place are safe in '{}'", changes.staging),
                   fmt::format("the next run will try again to move them, unless you delete '{}'", journal.path)});
    }
    for (const std::string& name : names_in(changes.staging)) remove_file(joined(changes.staging, name));
    if (::rmdir(changes.staging.c_str()) != 0 && errno != ENOENT) throw io_error("remove", changes.staging);
  }
  remove_file(journal.path);
}

std::vector<std::string> transactions_in(const std::string& home) {
  std::vector<std::string> ids;
  for (const std::string& name : names_in(home))
    if (name.starts_with(private_prefix) && name.ends_with(journal_suffix))
      ids.push_back(name.substr(0, name.rfind(journal_suffix)));
  return ids;
}

/// A journal that has gone meanwhile is an empty one.
Journal read_journal(const std::string& home, const std::string& id) {
  const File file = File::attempt(joined(home, id + journal_suffix), O_RDONLY);
  if (!file && errno != ENOENT) throw io_error("read", file.name());
  return parse_journal(home, id, file ? file.read_all(limits::plan_bytes) : "");
}

/// Whoever works on a transaction holds the lock on its journal.
bool take_over(const File& journal) {
  if (::flock(journal.handle(), LOCK_EX | LOCK_NB) == 0) return journal.status().linked;
  if (errno != EWOULDBLOCK) throw io_error("lock", journal.name());
  return false;
}

/// False if the transaction is committed and somebody else is still publishing it.
bool try_to_recover(const std::string& home, const std::string& id) {
  const File file = File::attempt(joined(home, id + journal_suffix), O_RDWR);
  const bool ours = file && take_over(file);
  const Journal journal = read_journal(home, id);
  if (ours) settle(journal, true);
  return ours || !journal.committed;
}

} // namespace

Transaction::Transaction(std::string home, bool durable) : home_(std::move(home)), durable_(durable) {
  // Until it is locked, another run may take a new journal for a leftover and remove it.
  do {
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    id_ = fmt::format("{}{:016x}-{}", private_prefix, now, ::getpid());
    journal_ = File::attempt(joined(home_, id_ + journal_suffix), O_RDWR | O_CREAT | O_EXCL);
    if (!journal_) throw io_error("write in", home_.empty() ? "." : home_);
  } while (!take_over(journal_));
}

Transaction::~Transaction() {
  try {
    if (!committed_) settle(parse_journal(home_, id_, written_), false);
  } catch (const Error& error) {
    log::debug("left for the next run to clear: {}", error.what());
  }
  // A forked process may still have it open.
  ::flock(journal_.handle(), LOCK_UN);
}

void Transaction::append(const std::string& entries) {
  journal_.write_at(static_cast<std::int64_t>(written_.size()), entries);
  written_ += entries;
}

const std::string& Transaction::enter(const std::string& directory) {
  if (const auto known = directories_.find(directory); known != directories_.end()) return known->second;
  // A relative path still holds after the whole tree has been moved.
  const auto real = [](const std::string& path) { return std::filesystem::canonical(joined(path, ".")); };
  const std::string route = directory == home_ ? "" : real(directory).lexically_relative(real(home_)).string();
  append(entry("stage", route));
  if (::mkdir(joined(directory, id_).c_str(), 0777) != 0)
    throw io_error("write in", directory.empty() ? "." : directory);
  return directories_[directory] = route;
}

std::string Transaction::staging(const std::string& directory) {
  enter(directory);
  return joined(directory, id_);
}

void Transaction::remove(const std::string& directory, const std::string& name) {
  removals_.emplace_back(directory, name);
}

void Transaction::rename(const std::string& directory, const std::string& from, const std::string& to) {
  pending_ += entry("rename", enter(directory), from, to);
}

void Transaction::commit() {
  for (const auto& [directory, name] : removals_)
    if (!status_of(joined(staging(directory), name))) pending_ += entry("remove", enter(directory), name);
  for (const auto& [directory, _] : directories_) {
    if (!status_of(joined(directory, id_)))
      throw Error(Fault::io,
                  fmt::format("'{}' was deleted or moved while the run was writing in it", joined(directory, id_)));
    if (durable_) flush_staged(directory, id_);
  }
  append(pending_ + entry("commit"));
  committed_ = true;
  if (durable_)
    for (const std::string& path : {joined(home_, id_ + journal_suffix), home_}) flush_to_disk(path);
  settle(parse_journal(home_, id_, written_), durable_);
}

void recover(const std::string& home) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (const std::string& id : transactions_in(home)) {
    while (!try_to_recover(home, id)) {
      if (std::chrono::steady_clock::now() > deadline)
        throw Error(Fault::plan, fmt::format("another run has not finished publishing '{}'", joined(home, id)));
      ::usleep(2000);
    }
  }
}

std::map<std::string, std::string> published_files(const std::string& home, const std::string& directory) {
  std::map<std::string, std::string> files;
  for (const std::string& name : names_in(directory)) files.emplace_hint(files.end(), name, joined(directory, name));
  const auto here = status_of(directory);
  for (const std::string& id : transactions_in(home)) {
    const Journal journal = read_journal(home, id);
    if (!journal.committed || !here) continue;
    for (const auto& [_, changes] : journal.changes)
      if (const auto there = status_of(changes.directory); there && there->id == here->id) foresee(changes, files);
  }
  return files;
}

} // namespace rql::storage
