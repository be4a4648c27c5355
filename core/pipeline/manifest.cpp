#include "core/pipeline/manifest.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>
#include <rql/names.hpp>

#include "core/base/limits.hpp"
#include "core/pipeline/installation.hpp"
#include "core/pipeline/libraries.hpp"

namespace rql::pipeline {
namespace {

using yaml::Node;

const Node nothing;

const Node& section(const Node& mapping, std::string_view key) {
  const Node* const found = mapping.find(key);
  return found != nullptr ? *found : nothing;
}

Word word(const Node& node, std::string_view what) {
  if (node.scalar(what).empty()) node.refuse(fmt::format("expected {}, but found empty text", what));
  return {node.text, node.place};
}

std::optional<Word> optional_word(const Node& mapping, std::string_view key, std::string_view what) {
  const Node* const found = mapping.find(key);
  return found != nullptr ? std::optional(word(*found, what)) : std::nullopt;
}

std::string folder_of(const Node& node) { return std::filesystem::path(node.place.file).parent_path(); }

/// A relative path starts at the manifest's folder.
Word path(const Node& node) {
  std::string written = word(node, "a path").text;
  if (written.starts_with("./") && !written.starts_with(".//")) written.erase(0, 2);
  return {std::filesystem::path(folder_of(node)) / written, node.place};
}

std::string bundled(const Node& node, std::string_view folder) {
  const Word name = word(node, "the name of a bundled plugin");
  if (name.text.find_first_of("/.") != std::string::npos)
    node.refuse(fmt::format("'{}' is not the name of a bundled plugin", abridged(name.text)),
                {fmt::format("a path is written 'library: {}'", abridged(name.text))});
  std::string library = bundled_library(folder, name.text);
  if (std::error_code ignored; !std::filesystem::exists(library, ignored)) {
    if (const auto script = std::filesystem::path(library).replace_filename(name.text + ".py"); exists(script, ignored))
      return script;
    const std::vector<std::string> names = bundled_names(folder);
    node.refuse(fmt::format("the bundled plugin '{0}' is missing: there is no file '{1}', nor '{0}.py' beside it",
                            abridged(name.text), abridged(library, 400)),
                did_you_mean(name.text, {names.begin(), names.end()}));
  }
  return library;
}

std::optional<Word> pinned_digest(const Node& entry) {
  std::optional<Word> digest = optional_word(entry, "sha256", "a SHA-256 digest");
  if (!digest) return digest;
  digest->text = lower_case(digest->text);
  if (digest->text.size() != 64 || digest->text.find_first_not_of("0123456789abcdef") != std::string::npos)
    entry.find("sha256")->refuse("expected a SHA-256 digest of 64 hexadecimal digits", {"'sha256sum FILE' prints it"});
  return digest;
}

/// An entry is a bundled plugin's name, or a mapping with `name` or `library`, `sha256` and any of `other_keys`.
LibraryEntry library_of(const Node& entry, std::string_view folder, std::vector<std::string_view> other_keys) {
  if (entry.form != Node::Form::mapping) return {bundled(entry, folder), entry.place, true};
  other_keys.insert(other_keys.begin(), {"library", "name", "sha256"});
  entry.allow_only(other_keys);
  const Node* const name = entry.find("name");
  const Node* const library = entry.find("library");
  if ((name == nullptr) == (library == nullptr))
    entry.refuse("give either 'library', the path of a plugin, or 'name', that of a bundled one");
  if (name != nullptr) return {bundled(*name, folder), name->place, true, pinned_digest(entry)};
  return {path(*library).text, library->place, false, pinned_digest(entry)};
}

bool is_set(const Node& entry, std::string_view key) { return entry.find(key) != nullptr && entry.find(key)->flag(); }

/// The items of a list, or a lone word that stands for a list of one.
std::span<const Node> one_or_more(const Node& node) {
  return node.form == Node::Form::scalar ? std::span(&node, 1) : node.items();
}

PassEntry pass_entry(const Node& node, bool may_be_placed) {
  std::vector<std::string_view> keys{"options", "switch", "consults", "required"};
  if (may_be_placed) keys.insert(keys.end(), {"after", "before"});
  PassEntry entry{.library = library_of(node, "passes", keys),
                  .switch_name = optional_word(node, "switch", "the name of a switch"),
                  .options = section(node, "options"),
                  .required = is_set(node, "required"),
                  .after = optional_word(node, "after", "the name of a pass"),
                  .before = optional_word(node, "before", "the name of a pass")};
  for (const Node& each : section(node, "consults").items())
    entry.consults.push_back(word(each, "the name of a switch"));
  if (entry.after && entry.before) node.refuse("give 'after' or 'before', not both");
  return entry;
}

Manifest read_manifest(const Word& path);

/// The name of an installed bundle stands for the functions that it lists.
void add_function_entries(const Node& node, std::vector<FunctionEntry>& entries) {
  const Node& name = node.form == Node::Form::mapping ? section(node, "name") : node;
  const std::string bundle = name.text.empty() ? "" : find_bundle(name.text, {bundle_folders().back()});
  if (!bundle.empty() && bundle != node.place.file) {
    if (node.form == Node::Form::mapping) node.allow_only({"name", "replace"});
    for (FunctionEntry& entry : read_manifest({bundle, name.place}).functions)
      entries.emplace_back(std::move(entry)).replace = is_set(node, "replace");
    return;
  }
  FunctionEntry entry{library_of(node, "functions", {"replace", "options", "provides"}), is_set(node, "replace"),
                      section(node, "options")};
  for (const Node& function : one_or_more(section(node, "provides"))) {
    std::vector<std::string>& names = entry.provides.emplace_back();
    for (const Node& each : one_or_more(function)) names.push_back(word(each, "the name of a function").text);
    if (names.empty()) function.refuse("expected the name of a function, or a list of that and its aliases");
  }
  entries.push_back(std::move(entry));
}

FormatEntry format_entry(const Node& node, std::string_view folder) {
  FormatEntry entry{.library = library_of(node, folder, {"extensions", "replace"}), .replace = is_set(node, "replace")};
  for (const Node& each : section(node, "extensions").items())
    entry.extensions.push_back(word(each, "an extension such as .csv").text);
  return entry;
}

/// The name of a bundled library of definitions, or a mapping with that `name` or a `library`, and perhaps `sha256`.
std::string library_path(const Node& node) {
  const bool is_mapping = node.form == Node::Form::mapping;
  if (is_mapping) node.allow_only({"library", "name", "sha256"});
  const Node* const name = is_mapping ? node.find("name") : &node;
  if ((name == nullptr) == (node.find("library") == nullptr))
    node.refuse("give its path, as in '{library: ./cardio.rql}'");
  const std::string file = name != nullptr
                               ? data_path(fmt::format("libraries/{}.rql", word(*name, "the name of a library").text))
                               : path(section(node, "library")).text;
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored))
    node.refuse(fmt::format("the library is missing: there is no file '{}'", abridged(file, 400)),
                {"a name is that of a bundled library; a path is written '{library: ./cardio.rql}'"});
  if (const std::optional<Word> pin = pinned_digest(node); pin && pin->text != sha256_of(file))
    throw Error(Fault::configuration, fmt::format("the library '{}' is not the file that is pinned", file), pin->place,
                {"its SHA-256 is " + sha256_of(file)});
  return file;
}

/// A name, or one kind and a name, as in {writer: csv}.
Removal removal(const Node& node) {
  if (node.form != Node::Form::mapping) return {word(node, "the name of a plugin")};
  node.allow_only({"pass", "function", "source", "writer"});
  const std::vector<Node::Entry> entries = node.entries();
  if (entries.size() != 1) node.refuse("give one kind and one name, as in '{writer: csv}'");
  return {word(entries.front().value, "the name of a plugin"), entries.front().key.text};
}

Manifest interpret(const Node& top) {
  top.allow_only({"extends", "optimisations", "passes", "column_passes", "remove", "replace", "insert", "functions",
                  "sources", "writers", "libraries", "options", "required"});
  Manifest manifest;
  for (const Node& each : one_or_more(section(top, "extends")))
    manifest.extends.push_back({manifest_path(word(each, "a path or a name").text, folder_of(each)), each.place});
  manifest.is_whole = top.find("passes") != nullptr;
  if (!manifest.extends.empty() && top.find("passes") != nullptr)
    top.find("passes")->refuse("an overlay cannot list 'passes'",
                               {"use 'insert' and 'replace', or drop 'extends' and list every pass"});

  for (const Node& each : section(top, "passes").items()) manifest.passes.push_back(pass_entry(each, false));
  if (top.find("column_passes") != nullptr) manifest.column_passes.emplace();
  for (const Node& each : section(top, "column_passes").items())
    manifest.column_passes->push_back(pass_entry(each, false));
  for (const Node& each : one_or_more(section(top, "remove"))) manifest.remove.push_back(removal(each));
  for (const auto& [key, value] : section(top, "replace").entries())
    manifest.replace.emplace_back(word(key, "the name of a pass"), pass_entry(value, false));
  for (const Node& each : section(top, "insert").items()) manifest.insert.push_back(pass_entry(each, true));
  for (const Node& each : section(top, "functions").items()) add_function_entries(each, manifest.functions);
  for (const Node& each : section(top, "sources").items()) manifest.sources.push_back(format_entry(each, "sources"));
  for (const Node& each : section(top, "writers").items()) manifest.writers.push_back(format_entry(each, "writers"));
  for (const Node& each : section(top, "libraries").items()) manifest.libraries.push_back(library_path(each));
  for (const auto& [key, value] : section(top, "options").entries())
    manifest.options.emplace_back(word(key, "the name of a pass or function"), value);
  for (const Node& each : one_or_more(section(top, "required")))
    manifest.required.push_back(word(each, "the name of a pass"));
  const Node& switches = section(top, "optimisations");
  if (switches.form == Node::Form::scalar && switches.text == "false")
    manifest.no_optimisations = switches.place;
  else
    for (const auto& [key, value] : switches.entries())
      manifest.optimisations.emplace_back(word(key, "the name of a switch"), value.flag());
  return manifest;
}

SourceText read_text(const Word& path) {
  try {
    return SourceText::read(path.text, limits::manifest_bytes);
  } catch (const Error& error) {
    const Place& own = error.diagnostics().front().place;
    std::vector<std::string> known = bundle_names();
    known.emplace_back("default");
    const std::string name = std::filesystem::path(path.text).filename();
    std::vector<std::string> help = did_you_mean(name, {known.begin(), known.end()});
    if (help.empty() && name.find('.') == std::string::npos)
      help.emplace_back("nor is a bundle of that name installed, or in a folder of RQL_PLUGIN_PATH");
    throw Error(Fault::configuration, fmt::format("cannot read the manifest: {}", error.what()),
                own.file.empty() ? path.place : own, std::move(help));
  }
}

Manifest read_manifest(const Word& path) {
  SourceText file = read_text(path);
  Manifest manifest = interpret(yaml::parse(file));
  manifest.path = path.text;
  manifest.text = std::move(file.text);
  return manifest;
}

} // namespace

std::string default_manifest_path() { return data_path("pipeline.yaml"); }

std::string manifest_path(const std::string& name, const std::string& folder) {
  if (name == "default") return default_manifest_path();
  const bool is_here = name.starts_with("./") && !name.starts_with(".//");
  const std::filesystem::path file = std::filesystem::path(folder) / name.substr(is_here ? 2 : 0);
  if (std::error_code ignored; !std::filesystem::exists(file, ignored) || std::filesystem::is_directory(file, ignored))
    if (std::string bundle = find_bundle(name); !bundle.empty()) return bundle;
  return file;
}

std::vector<Manifest> read_manifests(const std::vector<std::string>& names) {
  // A search in depth. A manifest is open until all that it extends are done.
  struct Open {
    Manifest manifest;
    std::size_t next = 0;
  };
  std::vector<Open> open;
  std::vector<Manifest> done;
  const auto visit = [&](const Word& wanted) {
    const auto is_wanted = [&](const Manifest& earlier) {
      std::error_code ignored;
      return std::filesystem::equivalent(earlier.path, wanted.text, ignored);
    };
    if (std::ranges::any_of(done, is_wanted)) return;
    if (std::ranges::any_of(open, is_wanted, &Open::manifest))
      throw Error(Fault::configuration, fmt::format("the manifest '{}' extends itself", wanted.text), wanted.place);
    Manifest manifest = read_manifest(wanted);
    if (done.empty() && manifest.extends.empty() && !manifest.is_whole) {
      // A bundle need not say what it is laid over.
      if (find_bundle(std::filesystem::path(wanted.text).stem().string()) != wanted.text)
        throw Error(Fault::configuration, "the manifest has neither 'extends' nor 'passes'", {wanted.text},
                    {"an overlay begins with 'extends: default'"});
      manifest.extends.push_back({default_manifest_path()});
    }
    if (manifest.is_whole && !done.empty())
      throw Error(Fault::configuration, fmt::format("'{}' and '{}' both list 'passes'", done.front().path, wanted.text),
                  wanted.place, {"manifests that are extended together must be overlays of the same one"});
    if (manifest.is_whole && !manifest.column_passes && manifest.path != default_manifest_path())
      manifest.column_passes = read_manifest({default_manifest_path()}).column_passes;
    open.push_back({std::move(manifest)});
  };
  for (const std::string& name : names)
    for (visit({manifest_path(name)}); !open.empty();) {
      if (Open& top = open.back(); top.next < top.manifest.extends.size()) {
        visit(Word(top.manifest.extends[top.next++]));
      } else {
        done.push_back(std::move(top.manifest));
        open.pop_back();
      }
    }
  return done;
}

} // namespace rql::pipeline
