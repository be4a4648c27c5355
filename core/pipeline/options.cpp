#include "core/pipeline/options.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

#include <fmt/format.h>

namespace rql::pipeline {
namespace {

template <class Number>
std::optional<Number> to_number(std::string_view text) {
  Number number{};
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  return failure == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// Reads 3, 1/360 or 0.25, exactly.
std::optional<Fraction> to_fraction(std::string_view text) {
  std::string above(text);
  std::string below = "1";
  if (const std::size_t slash = text.find('/'); slash != std::string_view::npos) {
    above = text.substr(0, slash);
    below = text.substr(slash + 1);
  } else if (const std::size_t point = text.find('.'); point != std::string_view::npos) {
    if (text.substr(point).find('-') != std::string_view::npos) return std::nullopt;
    above.erase(point, 1);
    below.append(above.size() - point, '0');
  }
  const auto numerator = to_number<std::int64_t>(above);
  const auto denominator = to_number<std::int64_t>(below);
  if (!numerator || !denominator || *denominator <= 0) return std::nullopt;
  const Fraction fraction(*numerator, *denominator);
  return fraction.is_small() ? std::optional(fraction) : std::nullopt;
}

/// `manifest` is the file in which the text stands, or empty.
std::optional<host::OptionValue> to_value(RqlValueType type, std::string_view text, const std::string& manifest) {
  namespace fs = std::filesystem;
  switch (type) {
  case RQL_VALUE_PATH: return text.empty() ? "" : fs::absolute(fs::path(manifest).parent_path() / text).string();
  case RQL_VALUE_INTEGER: return to_number<std::int64_t>(text);
  case RQL_VALUE_FRACTION: return to_fraction(text);
  case RQL_VALUE_REAL:
    if (const auto real = to_number<double>(text); real && std::isfinite(*real)) return *real;
    return std::nullopt;
  case RQL_VALUE_FLAG:
    if (const auto flag = yaml::to_flag(text)) return std::int64_t{*flag};
    return std::nullopt;
  default: return std::string(text);
  }
}

std::string_view describe(RqlValueType type) {
  switch (type) {
  case RQL_VALUE_INTEGER: return "a whole number";
  case RQL_VALUE_REAL: return "a number";
  case RQL_VALUE_FRACTION: return "a fraction such as 1/360, with terms that fit 32 bits";
  case RQL_VALUE_FLAG: return "true or false";
  case RQL_VALUE_PATH: return "a path";
  default: return "text";
  }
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
  const std::string text = given != nullptr ? given->scalar(describe(option.type)) : option.fallback;
  if (auto value = to_value(option.type, text, place.file)) return *std::move(value);
  throw Error(Fault::configuration,
              fmt::format("{}option '{}' of {} must be {}, not '{}'", given != nullptr ? "" : "the default for ",
                          option.name, owner, describe(option.type), abridged(text)),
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
