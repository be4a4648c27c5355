#include "apps/retractordb/xtrdb/words.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include <fmt/core.h>
#include <rql/names.hpp>

#include "core/base/source_text.hpp"
#include "core/base/utf8.hpp"
#include "core/value/rational.hpp"

namespace rql::xtrdb {
namespace {

constexpr const char* blanks = " \t\r\v\f";
constexpr std::size_t longest_line = std::size_t{16} << 20;

template <class Number>
std::optional<Number> parsed(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<Rational> parsed_rational(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto numerator = parsed<std::int32_t>(text.substr(0, slash));
  const auto denominator = parsed<std::int32_t>(slash == std::string_view::npos ? "1" : text.substr(slash + 1));
  const auto fitted = numerator && denominator ? value::fitted(*numerator, *denominator) : std::nullopt;
  return fitted ? std::optional(fitted->reduced()) : std::nullopt;
}

std::optional<value::Scalar> parsed_number(std::string_view text, Type type) {
  switch (type) {
  case Type::byte: return parsed<std::uint8_t>(text);
  case Type::integer: return parsed<std::int32_t>(text);
  case Type::uint: return parsed<std::uint32_t>(text);
  case Type::rational: return parsed_rational(text);
  case Type::float32: return parsed<float>(text);
  case Type::float64: return parsed<double>(text);
  default: return std::nullopt;
  }
}

} // namespace

bool Words::next_line() {
  line_.clear();
  word_start_ = at_ = 0;
  ++line_number_;
  for (char letter = 0; input_.get(letter) && letter != '\n'; line_ += letter) {
    if (line_.size() < longest_line) continue;
    input_.setstate(std::ios::failbit);
    line_.clear();
    fail(fmt::format("the line is longer than the limit of {} MiB", longest_line >> 20));
  }
  if (line_number_ == 1 && (line_.starts_with("\xFF\xFE") || line_.starts_with("\xFE\xFF"))) {
    input_.setstate(std::ios::failbit);
    line_.clear();
    fail("the input is in UTF-16; save it as UTF-8");
  }
  if (line_number_ == 1 && line_.starts_with(byte_order_mark)) line_.erase(0, byte_order_mark.size());
  if (line_.ends_with('\r')) line_.pop_back();
  return input_ || !line_.empty();
}

std::string Words::next() {
  while (line_.find_first_not_of(blanks, at_) == std::string::npos)
    if (!next_line()) return "";
  word_start_ = line_.find_first_not_of(blanks, at_);
  at_ = std::min(line_.find_first_of(blanks, word_start_), line_.size());
  return line_.substr(word_start_, at_ - word_start_);
}

std::string Words::word(std::string_view what) {
  std::string word = next();
  if (word.empty()) fail(fmt::format("expected {}, found the end of the input", what));
  return word;
}

std::int64_t Words::number(std::string_view what) {
  const std::string text = word(what);
  const std::int64_t number = parsed<std::int64_t>(text).value_or(-1);
  if (number < 0) fail(fmt::format("expected {}, found '{}'", what, abridged(text)));
  return number;
}

value::Scalar Words::value(Shape shape) {
  const std::string text = word("a value");
  if (shape.type == Type::string) return text.substr(0, std::min<std::size_t>(shape.length, text.find('\0')));
  if (lower_case(text) == "null") return {};
  const std::optional<value::Scalar> number = parsed_number(text, shape.type);
  if (!number) fail(fmt::format("'{}' is not a value of the type {}", abridged(text), name_of(shape.type)));
  return *number;
}

std::string Words::rest_of_line() { return line_.substr(std::exchange(at_, line_.size())); }

bool Words::goes_on_with(char letter) {
  const bool does = next().starts_with(letter);
  at_ = word_start_;
  return does;
}

bool Words::line_goes_on_with(char letter) const {
  const std::size_t start = line_.find_first_not_of(blanks, at_);
  return start != std::string::npos && line_[start] == letter;
}

std::string Words::braces() {
  std::string text;
  for (bool quoted = false;; text += '\n') {
    while (at_ < line_.size()) {
      text += line_[at_++];
      quoted ^= text.back() == '"';
      if (text.back() == '}' && !quoted) return text;
    }
    if (text.size() > longest_line || !next_line()) fail("the schema has no closing '}'");
  }
}

Place Words::place() const {
  const Location word{static_cast<std::uint32_t>(word_start_), static_cast<std::uint32_t>(at_ - word_start_)};
  Place place = SourceText{"<input>", line_}.place(word);
  place.line = line_number_;
  return place;
}

void Words::fail(std::string message) const { throw Error(Fault::usage, std::move(message), place()); }

} // namespace rql::xtrdb
