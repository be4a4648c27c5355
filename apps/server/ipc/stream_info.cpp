#include "apps/server/ipc/stream_info.hpp"

#include <rql/fraction.hpp>

#include "core/base/clock.hpp"
#include "core/base/limits.hpp"
#include "core/storage/descriptor.hpp"

namespace rql::ipc {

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
