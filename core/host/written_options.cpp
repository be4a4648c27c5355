#include "core/host/written_options.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/format.h>
#include <rql/names.hpp>

#include "core/host/least_sizes.hpp"

namespace rql::host {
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

std::optional<std::int64_t> to_truth(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "on" || word == "yes") return 1;
  if (word == "false" || word == "off" || word == "no") return 0;
  return std::nullopt;
}

void refuse_unknown_option(std::string_view owner, std::span<const RqlOption* const> declared,
                           const WrittenOption& given) {
  std::vector<std::string_view> names;
  for (const RqlOption* option : declared) names.emplace_back(option->name);
  if (std::ranges::find(names, given.name) != names.end()) return;
  std::vector<std::string> help = did_you_mean(given.name, names);
  help.push_back(names.empty() ? "it takes no options" : fmt::format("it takes: {}", fmt::join(names, ", ")));
  throw Error(Fault::plan, fmt::format("{} has no option '{}'", owner, abridged(given.name)), given.place, help);
}

} // namespace

std::optional<OptionValue> parse_option(RqlValueType type, std::string_view text) {
  switch (type) {
  case RQL_VALUE_INTEGER: return to_number<std::int64_t>(text);
  case RQL_VALUE_FRACTION: return to_fraction(text);
  case RQL_VALUE_REAL:
    if (const auto real = to_number<double>(text); real && std::isfinite(*real)) return *real;
    return std::nullopt;
  case RQL_VALUE_FLAG: return to_truth(text);
  default: return std::string(text);
  }
}

std::string_view describe_option_type(RqlValueType type) {
  switch (type) {
  case RQL_VALUE_INTEGER: return "a whole number";
  case RQL_VALUE_REAL: return "a number";
  case RQL_VALUE_FRACTION: return "a fraction such as 1/360, with terms that fit 32 bits";
  case RQL_VALUE_FLAG: return "true or false";
  case RQL_VALUE_PATH: return "a path";
  default: return "text";
  }
}

Options typed_options(std::string_view owner, std::span<const RqlOption* const> declared, const WrittenOptions& given,
                      const Place& mention) {
  for (const RqlOption* option : declared)
    if (option->size < least_size::option || option->name == nullptr)
      throw Error(Fault::configuration, fmt::format("{} has a malformed option", owner), mention);
  for (const WrittenOption& each : given) refuse_unknown_option(owner, declared, each);

  Options values;
  for (const RqlOption* option : declared) {
    const auto written = std::ranges::find(given, std::string_view(option->name), &WrittenOption::name);
    const bool is_given = written != given.end();
    const auto refusal = [&](std::string message) {
      std::vector<std::string> help;
      if (option->summary != nullptr && *option->summary != '\0')
        help.push_back(fmt::format("{}: {}", option->name, option->summary));
      return Error(Fault::plan, std::move(message), is_given ? written->place : mention, std::move(help));
    };
    if (!is_given && option->fallback == nullptr)
      throw refusal(fmt::format("{} needs its option '{}'", owner, option->name));
    const std::string text = is_given ? written->text : option->fallback;
    if (!is_given && text.empty()) continue;
    std::optional<OptionValue> value = parse_option(option->type, text);
    if (!value)
      throw refusal(fmt::format("option '{}' of {} must be {}, not '{}'", option->name, owner,
                                describe_option_type(option->type), abridged(text)));
    values.emplace(option->name, *std::move(value));
  }
  return values;
}

} // namespace rql::host
