#include "core/pipeline/options.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "core/host/written_options.hpp"

namespace rql::pipeline {
namespace {

/// `manifest` is the file in which the text stands, or empty.
std::optional<host::OptionValue> to_value(RqlValueType type, std::string_view text, const std::string& manifest) {
  namespace fs = std::filesystem;
  if (type != RQL_VALUE_PATH || text.empty()) return host::parse_option(type, text);
  return fs::absolute(fs::path(manifest).parent_path() / text).string();
}

host::OptionValue value_of(const std::string& owner, const RqlOption& option, const yaml::Node* given,
                           const Place& mention) {
  std::vector<std::string> help;
  if (option.summary != nullptr && *option.summary != '\0')
    help.push_back(fmt::format("{}: {}", option.name, option.summary));
  if (given == nullptr && option.fallback == nullptr) {
    help.push_back(fmt::format("give it in the plugin's entry in a manifest: 'options: {{{}: ...}}'", option.name));
    throw Error(Fault::configuration, fmt::format("{} needs its option '{}'", owner, option.name), mention,
                std::move(help));
  }
  const Place& place = given != nullptr ? given->place : mention;
  const std::string text = given != nullptr ? given->scalar(host::describe_option_type(option.type)) : option.fallback;
  if (auto value = to_value(option.type, text, place.file)) return *std::move(value);
  throw Error(Fault::configuration,
              fmt::format("{}option '{}' of {} must be {}, not '{}'", given != nullptr ? "" : "the default for ",
                          option.name, owner, host::describe_option_type(option.type), abridged(text)),
              place, std::move(help));
}

} // namespace

void DeclaredOptions::refuse_unknown(const yaml::Node& given) const {
  std::vector<std::string_view> names;
  for (const RqlOption* option : options) names.emplace_back(option->name);
  for (const auto& [key, value] : given.entries()) {
    if (std::ranges::find(names, key.text) != names.end()) continue;
    std::vector<std::string> help = did_you_mean(key.text, names);
    if (help.empty())
      help.push_back(names.empty() ? "it takes no options" : fmt::format("it takes: {}", fmt::join(names, ", ")));
    key.refuse(fmt::format("{} has no option '{}'", owner, abridged(key.text)), std::move(help));
  }
}

host::Options DeclaredOptions::read(const yaml::Node& given, const Place& mention, host::Options earlier) const {
  for (const RqlOption* option : options)
    if (const yaml::Node* const value = given.find(option->name); value != nullptr || !earlier.contains(option->name))
      earlier.insert_or_assign(option->name, value_of(owner, *option, value, mention));
  return earlier;
}

} // namespace rql::pipeline
