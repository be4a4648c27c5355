#include "apps/server/ipc/message.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/core.h>
#include <rql/fraction.hpp>

#include "core/base/clock.hpp"
#include "core/base/limits.hpp"
#include "core/storage/descriptor.hpp"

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

Message stream_message(const StreamInfo& stream) {
  return {"stream",
          {stream.name, stream.interval, storage::text_of(storage::Descriptor{.fields = stream.schema}),
           stream.declared ? "1" : "0", std::to_string(stream.count), std::to_string(stream.capacity), stream.location,
           stream.statement, std::to_string(stream.origin), stream.axis, stream.is_sparse ? "1" : "0"}};
}

StreamInfo stream_in(const Message& message) {
  if (message.word != "stream") throw Failure(Problem::protocol_error, "the server did not describe a stream");
  // A server of release 1 sends none of the last three.
  const bool is_full = message.parts.size() > 10;
  return {.name = message.part(0),
          .interval = message.part(1),
          .schema = storage::parse_descriptor({"the server's reply", message.part(2)}).fields,
          .declared = message.number(3) != 0,
          .count = message.number(4),
          .capacity = message.number(5),
          .location = message.part(6),
          .statement = message.part(7),
          .origin = is_full ? message.number(8) : 0,
          .axis = is_full ? message.part(9) : "",
          .is_sparse = is_full && message.number(10) != 0};
}

Message records_message(const value::Records& records, const value::Schema& schema, const std::optional<Time>& time) {
  const auto bytes = [&](const void* data, std::size_t each) {
    return data == nullptr ? std::string() : std::string(static_cast<const char*>(data), records.count * each);
  };
  return {"records",
          {std::to_string(records.first), std::to_string(records.count),
           bytes(records.bytes, value::record_bytes(schema)), bytes(records.valid, value::slot_count(schema)),
           time ? time_text(*time) : ""}};
}

value::Records records_in(const Message& message, const value::Schema& schema) {
  const std::int64_t count = message.number(1);
  const std::string& bytes = message.part(2);
  const std::string& valid = message.part(3);
  const auto fits = [&](const std::string& part, std::size_t each) {
    return Fraction::Term{count} * each == part.size();
  };
  if (count < 0 || count > rql::limits::records || !fits(bytes, value::record_bytes(schema)) ||
      !(valid.empty() || fits(valid, value::slot_count(schema))))
    throw Failure(Problem::protocol_error, "the server sent records that do not fit the stream's fields");
  return {message.number(0), static_cast<std::size_t>(count), reinterpret_cast<const std::byte*>(bytes.data()),
          valid.empty() ? nullptr : reinterpret_cast<const std::uint8_t*>(valid.data())};
}

std::optional<Time> time_in(const Message& message) {
  return message.parts.size() > 4 ? parse_date(message.part(4)) : std::nullopt;
}

} // namespace rql::ipc
