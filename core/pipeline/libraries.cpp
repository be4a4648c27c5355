#include "core/pipeline/libraries.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include <sys/stat.h>

#include <fmt/core.h>
#include <sha2.h>

#include "core/host/python.hpp"
#include "core/pipeline/installation.hpp"

namespace rql::pipeline {
namespace {

std::string stamp_of(const std::string& path) {
  struct stat file{};
  if (::stat(path.c_str(), &file) != 0) return "absent";
  return fmt::format("{} {} {} {}.{}", file.st_dev, file.st_ino, file.st_size, file.st_ctim.tv_sec,
                     file.st_ctim.tv_nsec);
}

void check_pin(const LibraryEntry& entry, const std::string& digest) {
  if (!entry.sha256 || digest == entry.sha256->text) return;
  std::vector<std::string> help{digest.empty() ? "it cannot be read" : "its SHA-256 is " + digest};
  if (!digest.empty() && entry.path.ends_with(".py") && digest != sha256_of(entry.path))
    help.emplace_back("that covers the modules of its own folder or package that it imports");
  throw Error(Fault::configuration,
              fmt::format("the plugin '{}' is not the file that 'sha256' pins, so it was not loaded", entry.path),
              entry.sha256->place, std::move(help));
}

/// The digest of a user's file of Python covers the modules that it imports from beside it, which only Python can find.
bool covers_imports(const std::string& path, bool is_bundled) { return !is_bundled && path.ends_with(".py"); }

/// Asked for a path that it has loaded before, the system's loader gives the old code without a look at the file. So
/// the process remembers the digest of each path. It is empty for a bundled library that nobody has pinned.
host::Library load_unless_replaced(const std::string& path, const Place& mention, const std::string& digest) {
  static auto& digests = *new std::map<std::string, std::string>;
  const std::string absolute = std::filesystem::absolute(path);
  if (const auto earlier = digests.find(absolute);
      !digest.empty() && earlier != digests.end() && earlier->second != digest)
    throw Error(
        Fault::configuration,
        fmt::format("the plugin '{}' has changed since this process loaded it, and the old code would run", path),
        mention, {"start a new process, or give the new library another name"});
  host::Library library = host::load_library(path, mention);
  if (!digest.empty()) digests.emplace(absolute, digest);
  return library;
}

} // namespace

std::string sha256_of(const std::string& path) {
  std::array<char, SHA256_DIGEST_STRING_LENGTH> digest{};
  return SHA256File(path.c_str(), digest.data()) != nullptr ? digest.data() : "";
}

void Libraries::admit(const LibraryEntry& entry) {
  check(entry);
  if (!entry.is_bundled && host::is_in_python(entry.path)) load(entry);
}

void Libraries::check(const LibraryEntry& entry) {
  const std::scoped_lock lock(host::loading_mutex());
  const auto [found, is_new] = facts_.try_emplace(entry.path, Facts{std::filesystem::absolute(entry.path)});
  Facts& facts = found->second;
  facts.is_bundled |= entry.is_bundled;
  if (is_new && !entry.is_bundled) host::require_library_file(entry.path, entry.mention);
  if (facts.stamp.empty() && (entry.sha256 || !entry.is_bundled)) facts.stamp = stamp_of(facts.absolute);
  if (!facts.digest.empty())
    check_pin(entry, facts.digest);
  else if (entry.sha256 && !covers_imports(entry.path, entry.is_bundled))
    check_pin(entry, sha256_of(facts.absolute));
}

const host::Library& Libraries::load(const LibraryEntry& entry) {
  check(entry);
  std::unique_lock lock(host::loading_mutex());
  Facts& facts = facts_.at(entry.path);
  if (facts.library) return *facts.library;
  const bool has_moved = !host::is_python_object(entry.path) && std::filesystem::absolute(entry.path) != facts.absolute;
  const std::string& path = has_moved ? facts.absolute : entry.path;
  if (host::is_in_python(path)) {
    // Python is never called under the lock, so another thread may have finished first.
    lock.unlock();
    if (entry.sha256 && covers_imports(path, entry.is_bundled))
      if (const std::optional<std::string> digest = host::digest_in_python(path)) check_pin(entry, *digest);
    host::Library library = host::load_library(path, entry.mention);
    check_pin(entry, library.digest);
    lock.lock();
    if (facts.library) return *facts.library;
    facts.digest = library.digest;
    facts.library = std::move(library);
  } else {
    const std::string digest = facts.stamp.empty() ? "" : sha256_of(facts.absolute);
    facts.library = load_unless_replaced(path, entry.mention, digest);
    facts.digest = digest;
  }
  facts.library->path = entry.path;
  return *facts.library;
}

bool Libraries::is_bundled(const std::string& path) const {
  const std::scoped_lock lock(host::loading_mutex());
  return facts_.at(path).is_bundled;
}

std::string Libraries::version_of(const std::string& path) const {
  const std::scoped_lock lock(host::loading_mutex());
  const Facts& facts = facts_.at(path);
  if (facts.is_bundled) return std::string(release());
  return facts.library ? facts.library->version : "";
}

std::string Libraries::digest_of(const std::string& path) const {
  const std::scoped_lock lock(host::loading_mutex());
  const Facts& facts = facts_.at(path);
  return facts.digest.empty() ? sha256_of(facts.absolute) : facts.digest;
}

bool Libraries::are_unchanged() const {
  std::unique_lock lock(host::loading_mutex());
  std::map<std::string, std::string> in_python;
  for (const auto& [path, facts] : facts_) {
    if (!facts.stamp.empty() && facts.stamp != stamp_of(facts.absolute)) return false;
    if (covers_imports(path, facts.is_bundled)) in_python.emplace(facts.absolute, facts.digest);
  }
  lock.unlock();
  return std::ranges::all_of(in_python,
                             [](const auto& each) { return host::digest_in_python(each.first) == each.second; });
}

} // namespace rql::pipeline
