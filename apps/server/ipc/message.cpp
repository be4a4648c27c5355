#include "apps/server/ipc/message.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/core.h>

namespace rql::ipc {
namespace {

constexpr std::string_view family = "rql/";
constexpr std::string_view version = "rql/1";
constexpr std::size_t longest_line = 256;

/// In the order of Problem.
constexpr std::array<std::string_view, 7> problem_names{
    "protocol_error", "stream_not_found", "no_active_plan", "server_stopping", "refused", "busy", "lagging"};

[[noreturn]] void reject(std::string reason) { throw Failure(Problem::protocol_error, std::move(reason)); }

std::string_view take_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find(' '));
  line.remove_prefix(std::min(word.size() + 1, line.size()));
  return word;
}

template <class Number>
Number number_in(std::string_view digits) {
  Number number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size()) reject("a message has no number where one belongs");
  return number;
}

/// A problem that a later release adds is a refusal like any other.
Problem problem_named(std::string_view name) {
  const auto* const found = std::ranges::find(problem_names, name);
  return found == problem_names.end() ? Problem::refused : static_cast<Problem>(found - problem_names.begin());
}

} // namespace

const std::string& Message::part(std::size_t position) const {
  if (position >= parts.size()) reject(fmt::format("the message '{}' has too few parts", word));
  return parts[position];
}

std::int64_t Message::number(std::size_t position) const { return number_in<std::int64_t>(part(position)); }

std::string encoded(const Message& message) {
  std::string bytes = fmt::format("{} {}", version, message.word);
  for (const std::string& part : message.parts) bytes += fmt::format(" {}", part.size());
  bytes += '\n';
  for (const std::string& part : message.parts) bytes += part;
  return bytes;
}

std::optional<Message> take_message(std::string_view& bytes, std::size_t most_bytes) {
  if (!family.starts_with(bytes.substr(0, family.size()))) reject(fmt::format("a message starts with '{}'", version));
  const std::size_t line_end = bytes.substr(0, longest_line).find('\n');
  if (line_end == std::string_view::npos) {
    if (bytes.size() < longest_line) return std::nullopt;
    reject(fmt::format("the first line of a message is longer than the limit of {} bytes", longest_line));
  }

  std::string_view line = bytes.substr(0, line_end);
  if (take_word(line) != version) reject(fmt::format("the only version of the protocol known here is {}", version));
  Message message{std::string(take_word(line))};
  if (message.word.empty() || !std::ranges::all_of(message.word, [](char c) { return c >= 'a' && c <= 'z'; }))
    reject("the word of a message must be lower-case letters");

  std::vector<std::size_t> sizes;
  std::size_t total = 0;
  while (!line.empty()) {
    const std::size_t size = sizes.emplace_back(number_in<std::size_t>(take_word(line)));
    if (size > most_bytes - total) reject(fmt::format("the message is larger than the limit of {} bytes", most_bytes));
    total += size;
  }
  if (bytes.size() - line_end - 1 < total) return std::nullopt;

  bytes.remove_prefix(line_end + 1);
  for (const std::size_t size : sizes) {
    message.parts.emplace_back(bytes.substr(0, size));
    bytes.remove_prefix(size);
  }
  return message;
}

Failure::Failure(const Message& message) : Failure(problem_named(message.part(0)), message.part(1)) {}

Message Failure::message() const {
  return {"error", {std::string(problem_names.at(static_cast<std::size_t>(problem_))), what()}};
}

} // namespace rql::ipc
