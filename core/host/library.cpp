#include "core/host/library.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include <link.h>
#include <pthread.h>

#include <boost/dll/shared_library.hpp>
#include <fmt/core.h>
#include <rql/abi/pass.h>

#include "core/base/log.hpp"
#include "core/host/least_sizes.hpp"
#include "core/host/names.hpp"
#include "core/host/pass_traits.hpp"
#include "core/host/plugin_call.hpp"
#include "core/host/python.hpp"
#include "core/host/reason.hpp"

namespace rql::host {
namespace {

constexpr const char* entry_point = "rql_plugin";

/// Thrown with the reason alone; load_library adds which file it concerns.
struct Refusal {
  std::string reason;
  std::vector<std::string> help = {};
};

Error to_error(const Refusal& refusal, const std::string& path, const Place& mention) {
  return {Fault::configuration, fmt::format("cannot load the plugin '{}': {}", abridged(path, 400), refusal.reason),
          mention, refusal.help};
}

/// The loader's own words, without Boost's framing of them or the path that they repeat.
std::string loader_message(std::string_view what, const std::string& path) {
  constexpr std::string_view opening = "dlerror system message: ";
  if (const std::size_t start = what.find(opening); start != std::string_view::npos) {
    what.remove_prefix(start + opening.size());
    what = what.substr(0, what.rfind("): "));
  }
  if (what.starts_with(path + ": ")) what.remove_prefix(path.size() + 2);
  return std::string(what);
}

/// The system's loader maps a half-copied library and dies of SIGBUS. A whole one ends with its table of sections.
void check_whole(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  ElfW(Ehdr) header{};
  if (!file || std::fread(&header, sizeof header, 1, file.get()) != 1) return;
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ehsize != sizeof header) return;
  const std::uintmax_t expected = header.e_shoff + std::uintmax_t{header.e_shnum} * header.e_shentsize;
  if (const std::uintmax_t size = std::filesystem::file_size(path); size < expected)
    throw Refusal{fmt::format("the file is cut short, at {} of {} bytes", size, expected)};
}

RqlEntryPoint open(const std::string& path) {
  check_whole(path);
  const std::scoped_lock lock(loading_mutex());
  // A plugin may leave handlers or threads behind, so its library is never closed, not even at exit.
  static auto& loaded = *new std::vector<boost::dll::shared_library>;
  const std::string absolute = std::filesystem::absolute(path).string();
  try {
    loaded.emplace_back(absolute, boost::dll::load_mode::rtld_now | boost::dll::load_mode::rtld_local);
  } catch (const std::system_error& error) {
    throw Refusal{
        fmt::format("it is no shared library that this machine can load ({})", loader_message(error.what(), absolute))};
  }
  if (!loaded.back().has(entry_point))
    throw Refusal{fmt::format("it has no entry point '{}'", entry_point),
                  {"a plugin uses RQL_PASS, RQL_FUNCTION or RQL_SOURCE; 'rql new' writes a working one"}};
  return &loaded.back().get<const RqlPlugin*()>(entry_point);
}

void check_version(std::string_view what, std::uint32_t needed, std::uint32_t offered) {
  if (needed <= offered) return;
  throw Refusal{fmt::format("it needs {} {}, and this release of rql has {} {}", what, needed, what, offered),
                {"upgrade rql, or build the plugin against this release's SDK"}};
}

void check_plugin(const RqlPlugin* plugin) {
  if (plugin == nullptr) throw Refusal{"its entry point gave no descriptor"};
  if (plugin->size < least_size::plugin) throw Refusal{"its descriptor is too short; begin it with RQL_PLUGIN_HEADER"};
  check_version("table version", plugin->table_version, RQL_TABLE_VERSION);
  check_version("vocabulary level", plugin->vocabulary_level, RQL_VOCABULARY_LEVEL);
  if (plugin->failure != nullptr) throw Refusal{fmt::format("it failed to start: {}", abridged(plugin->failure, 400))};
}

/// A descriptor has room for one of a kind, and for a list of more.
template <class T>
std::vector<const T*> gathered(const T* one, const T* const* more) {
  std::vector<const T*> all;
  if (one != nullptr) all.push_back(one);
  for (const T* each : items_of(more)) all.push_back(each);
  return all;
}

Library contents_of(const RqlPlugin& given, const std::string& path) {
  RqlPlugin plugin{};
  std::memcpy(&plugin, &given, std::min(given.size, sizeof plugin));
  Library library{.path = path,
                  .passes = gathered(plugin.pass, plugin.passes),
                  .functions = items_of(plugin.functions),
                  .sources = gathered(plugin.source, plugin.sources),
                  .writers = gathered(plugin.writer, plugin.writers),
                  .is_reentrant = plugin.table_version >= 3,
                  .version = plugin.version != nullptr ? plugin.version : ""};
  if (library.passes.empty() && library.functions.empty() && library.sources.empty() && library.writers.empty())
    throw Refusal{"it holds no pass, function or source reader, and no writer"};
  // Such a pass counts on meeting the plan before the passes that tell a filter's call from a pure function's.
  if (!library.passes.empty() && plugin.table_version < 2)
    throw Refusal{"its pass was built for release 1.0", {"rebuild it against this release's SDK"}};
  return library;
}

void check_pass(const RqlPass& pass) {
  if (pass.size < least_size::pass) throw Refusal{"its pass's descriptor is too short"};
  if (pass.name == nullptr || *pass.name == '\0') throw Refusal{"its pass has no name"};
  if (pass.run == nullptr) throw Refusal{"its pass has nothing to run"};
  if (pass.after != nullptr && pass.before != nullptr) throw Refusal{"its pass gives both 'after' and 'before'"};
  const PassTraits traits = traits_of(pass);
  for (const RqlMacro* macro : traits.macros)
    if (macro->size < offsetof(RqlMacro, takes_width) + sizeof macro->takes_width || macro->name == nullptr ||
        !is_name(macro->name))
      throw Refusal{"its pass has a macro whose name a query cannot call"};
  for (const RqlOption* attribute : traits.attributes) {
    if (attribute->size < least_size::option || attribute->name == nullptr ||
        std::strchr(attribute->name, '.') == nullptr)
      throw Refusal{"its pass has an attribute with no dot in its name", {"name it as in 'site.unit'"}};
    if (attribute->type == RQL_VALUE_NONE || attribute->type == RQL_VALUE_NODE || attribute->type > RQL_VALUE_FLAG)
      throw Refusal{fmt::format("its attribute '{}' has a type that WITH cannot give", attribute->name)};
  }
  for (const RqlOption* option : items_of(pass.options)) {
    if (option->size < least_size::option || option->name == nullptr) throw Refusal{"its pass has a malformed option"};
    if (option->type == RQL_VALUE_NONE || option->type == RQL_VALUE_NODE || option->type > RQL_VALUE_PATH)
      throw Refusal{fmt::format("its option '{}' has a type that a manifest cannot give", option->name)};
  }
}

const RqlPlugin* start(RqlEntryPoint entry) {
  try {
    return entry();
  } catch (...) {
    throw Refusal{"it failed to start: its entry point threw an exception"};
  }
}

Library checked_contents(const RqlPlugin* plugin, const std::string& path) {
  check_plugin(plugin);
  Library library = contents_of(*plugin, path);
  for (const RqlPass* pass : library.passes) check_pass(*pass);
  return library;
}

Library load_python(const std::string& path) {
  LoadedByPython loaded = load_in_python(path);
  if (loaded.plugin == nullptr) {
    Reason reason = reason_in(loaded.text);
    throw Refusal{std::move(reason.message), std::move(reason.advice)};
  }
  Library library = checked_contents(loaded.plugin, path);
  library.digest = std::move(loaded.text);
  return library;
}

} // namespace

std::recursive_mutex& loading_mutex() {
  static std::recursive_mutex mutex;
  // The child's thread has another id than the one that took the lock, so it cannot unlock it and starts afresh.
  [[maybe_unused]] static const int registered =
      ::pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { std::construct_at(&mutex); });
  return mutex;
}

void require_library_file(const std::string& path, const Place& mention) {
  std::error_code failure;
  if (is_python_object(path) || std::filesystem::is_regular_file(path, failure)) return;
  if (const std::filesystem::path folder(path); std::filesystem::is_directory(folder, failure)) {
    const std::string name = (folder / "").parent_path().filename();
    const std::string library = folder / "build" / ("lib" + name + ".so");
    throw to_error({"it is a folder", {fmt::format("name the library or the Python file, as in '{}'", library)}}, path,
                   mention);
  }
  throw to_error({failure ? failure.message() : "it is not a regular file"}, path, mention);
}

Library load_library(const std::string& path, const Place& mention) {
  require_library_file(path, mention);
  log::debug("loading {}", path);
  try {
    const PluginCall call("plugin", "", path);
    if (is_in_python(path)) return load_python(path);
    const std::scoped_lock lock(loading_mutex());
    return checked_contents(start(open(path)), path);
  } catch (const Refusal& refusal) {
    throw to_error(refusal, path, mention);
  }
}

} // namespace rql::host
