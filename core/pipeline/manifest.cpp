#include "core/pipeline/manifest.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/pipeline/installation.hpp"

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

/// A relative path starts at the manifest's folder.
Word path(const Node& node) {
  std::string written = word(node, "a path").text;
  if (written.starts_with("./") && !written.starts_with(".//")) written.erase(0, 2);
  return {(std::filesystem::path(node.place.file).parent_path() / written).string(), node.place};
}

Word bundled(const Node& node, std::string_view folder) {
  const Word name = word(node, "the name of a bundled plugin");
  if (name.text.find_first_of("/.") != std::string::npos)
    node.refuse(fmt::format("'{}' is not the name of a bundled plugin", abridged(name.text)),
                {fmt::format("a path is written 'library: {}'", abridged(name.text))});
  std::string library = bundled_library(folder, name.text);
  if (std::error_code ignored; !std::filesystem::exists(library, ignored)) {
    const std::vector<std::string> names = bundled_names(folder);
    node.refuse(fmt::format("the bundled plugin '{}' is missing: there is no file '{}'", abridged(name.text),
                            abridged(library, 400)),
                did_you_mean(name.text, {names.begin(), names.end()}));
  }
  return {std::move(library), node.place};
}

/// An entry is a bundled plugin's name, or a mapping with `name` or `library` and any of `other_keys`.
Word library_of(const Node& entry, std::string_view folder, std::vector<std::string_view> other_keys) {
  if (entry.form != Node::Form::mapping) return bundled(entry, folder);
  other_keys.insert(other_keys.begin(), {"library", "name"});
  entry.allow_only(other_keys);
  const Node* const name = entry.find("name");
  const Node* const library = entry.find("library");
  if ((name == nullptr) == (library == nullptr))
    entry.refuse("give either 'library', the path of a plugin, or 'name', that of a bundled one");
  return name != nullptr ? bundled(*name, folder) : path(*library);
}

PassEntry pass_entry(const Node& node, bool may_be_placed) {
  std::vector<std::string_view> keys{"options", "switch", "consults"};
  if (may_be_placed) keys.insert(keys.end(), {"after", "before"});
  PassEntry entry{.library = library_of(node, "passes", keys),
                  .switch_name = optional_word(node, "switch", "the name of a switch"),
                  .options = section(node, "options"),
                  .after = optional_word(node, "after", "the name of a pass"),
                  .before = optional_word(node, "before", "the name of a pass")};
  for (const Node& each : section(node, "consults").items())
    entry.consults.push_back(word(each, "the name of a switch"));
  if (entry.after && entry.before) node.refuse("give 'after' or 'before', not both");
  return entry;
}

bool asks_to_replace(const Node& entry) { return entry.find("replace") != nullptr && entry.find("replace")->flag(); }

SourceEntry source_entry(const Node& node) {
  SourceEntry entry{.library = library_of(node, "sources", {"extensions", "replace"}),
                    .replace = asks_to_replace(node)};
  for (const Node& each : section(node, "extensions").items())
    entry.extensions.push_back(word(each, "an extension such as .csv").text);
  return entry;
}

Manifest interpret(const Node& top) {
  top.allow_only({"extends", "optimisations", "passes", "replace", "insert", "functions", "sources"});
  const Node* const extends = top.find("extends");
  if (extends == nullptr && top.find("passes") == nullptr)
    top.refuse("the manifest has neither 'extends' nor 'passes'", {"an overlay begins with 'extends: default'"});
  if (extends != nullptr && top.find("passes") != nullptr)
    top.find("passes")->refuse("an overlay cannot list 'passes'",
                               {"use 'insert' and 'replace', or drop 'extends' and list every pass"});

  Manifest manifest;
  if (extends != nullptr)
    manifest.extends = extends->text == "default" ? Word{default_manifest_path(), extends->place} : path(*extends);
  for (const auto& [key, value] : section(top, "optimisations").entries())
    manifest.optimisations.emplace_back(word(key, "the name of a switch"), value.flag());
  for (const Node& each : section(top, "passes").items()) manifest.passes.push_back(pass_entry(each, false));
  for (const auto& [key, value] : section(top, "replace").entries())
    manifest.replace.emplace_back(word(key, "the name of a pass"), pass_entry(value, false));
  for (const Node& each : section(top, "insert").items()) manifest.insert.push_back(pass_entry(each, true));
  for (const Node& each : section(top, "functions").items())
    manifest.functions.push_back({library_of(each, "functions", {"replace"}), asks_to_replace(each)});
  for (const Node& each : section(top, "sources").items()) manifest.sources.push_back(source_entry(each));
  return manifest;
}

SourceText read_text(const Word& path) {
  try {
    return SourceText::read(path.text, limits::manifest_bytes);
  } catch (const Error& error) {
    const Place& own = error.diagnostics().front().place;
    const bool is_extended = path.place.line > 0;
    const std::string name = std::filesystem::path(path.text).filename();
    throw Error(Fault::configuration, fmt::format("cannot read the manifest: {}", error.what()),
                own.file.empty() ? path.place : own,
                is_extended ? did_you_mean(name, {"default"}) : std::vector<std::string>{});
  }
}

} // namespace

std::string default_manifest_path() { return data_path("pipeline.yaml"); }

std::vector<Manifest> read_manifests(const std::string& path) {
  std::vector<Manifest> chain;
  std::vector<std::string> seen;
  for (std::optional<Word> next = Word{path}; next; next = chain.back().extends) {
    const auto is_next = [&](const std::string& earlier) {
      std::error_code ignored;
      return std::filesystem::equivalent(earlier, next->text, ignored);
    };
    if (std::ranges::any_of(seen, is_next))
      throw Error(Fault::configuration, fmt::format("the manifest '{}' extends itself", next->text), next->place);
    seen.push_back(next->text);
    chain.emplace_back(interpret(yaml::parse(read_text(*next)))).path = next->text;
  }
  std::ranges::reverse(chain);
  return chain;
}

} // namespace rql::pipeline
