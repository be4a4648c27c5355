#include "core/cli/input_options.hpp"

#include <charconv>

#include <rql/format.hpp>

namespace rql::cli {
namespace {

std::optional<Fraction> parse_seconds(const std::string& text) {
  constexpr std::size_t most_decimals = 18;
  const std::size_t mark = text.find_first_of("/.");
  const std::string before = text.substr(0, mark);
  const std::string after = mark == std::string::npos ? "1" : text.substr(mark + 1);
  const bool is_decimal = mark != std::string::npos && text[mark] == '.';
  if (is_decimal && after.size() > most_decimals) return std::nullopt;
  const std::optional<std::int64_t> numerator = parse_count(is_decimal ? before + after : before);
  const std::optional<std::int64_t> denominator =
      parse_count(is_decimal ? "1" + std::string(after.size(), '0') : after);
  if (!numerator || !denominator || *denominator == 0) return std::nullopt;
  return Fraction(*numerator, *denominator);
}

} // namespace

std::optional<std::int64_t> parse_count(std::string_view digits) {
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), count);
  return error == std::errc() && end == digits.end() && digits[0] != '-' ? std::optional(count) : std::nullopt;
}

void InputOptions::add_to(Command command) {
  command.option("--duration", duration_, "End after this stream time (10, 0.5 or 1/3 seconds); sources wrap")
      .value_name("T");
  command.option("--on-bad-value", on_bad_value_, "Stop at a bad value in a source (the default), or read it as NULL")
      .one_of({"stop", "null"});
}

run::Options InputOptions::to_run_options() const {
  run::Options options{.on_bad_value = on_bad_value_ == "null" ? input::OnBadValue::count : input::OnBadValue::stop};
  if (!duration_) return options;
  options.ending = run::Ending::limit;
  options.duration = parse_seconds(*duration_);
  if (!options.duration)
    throw Error(Fault::usage, format("--duration: '{}' is not a time", abridged(*duration_)), {},
                {"give seconds, in up to 18 digits and without a unit, as in 10, 0.5 or 1/3"});
  return options;
}

} // namespace rql::cli
