#include "core/pipeline/libraries.hpp"

#include <array>

#include <fmt/core.h>
#include <sha2.h>

#include "core/base/limits.hpp"
#include "core/pipeline/installation.hpp"

namespace rql::pipeline {

std::string sha256_of(const std::string& path) {
  std::array<char, SHA256_DIGEST_STRING_LENGTH> digest{};
  return SHA256File(path.c_str(), digest.data()) != nullptr ? digest.data() : "";
}

std::string Libraries::read_reserved_names() {
  return SourceText::read(data_path("reserved-names.txt"), limits::manifest_bytes).text;
}

void Libraries::admit(const LibraryEntry& entry) {
  host::require_library_file(entry.path, entry.mention);
  if (entry.sha256)
    if (const std::string digest = sha256_of(entry.path); digest != entry.sha256->text)
      throw Error(Fault::configuration,
                  fmt::format("the plugin '{}' is not the file that 'sha256' pins, so it was not loaded", entry.path),
                  entry.sha256->place, {digest.empty() ? "it cannot be read" : "its SHA-256 is " + digest});
  const std::scoped_lock lock(mutex_);
  facts_[entry.path].is_bundled |= entry.is_bundled;
}

host::Library Libraries::load(const LibraryEntry& entry) {
  admit(entry);
  // A plugin's entry point may fill in static descriptors, whichever deployment calls it.
  static std::mutex loading;
  const std::scoped_lock one_at_a_time(loading);
  host::Library library = host::load_library(entry.path, entry.mention);
  const std::scoped_lock lock(mutex_);
  facts_[entry.path].version = library.version;
  return library;
}

Libraries::Facts Libraries::facts_of(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  const auto found = facts_.find(path);
  return found != facts_.end() ? found->second : Facts{};
}

bool Libraries::is_bundled(const std::string& path) const { return facts_of(path).is_bundled; }

std::string Libraries::version_of(const std::string& path) const {
  const Facts facts = facts_of(path);
  return facts.is_bundled ? std::string(release()) : facts.version;
}

bool Libraries::yields(const std::string& path, std::string_view kind, std::string_view name) const {
  return is_bundled(path) && reserved_names_.find(fmt::format("\n{} {}\n", kind, name)) == std::string::npos;
}

} // namespace rql::pipeline
