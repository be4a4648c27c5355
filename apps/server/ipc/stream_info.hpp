// What a server tells of a stream, and of its records.
#pragma once

#include <rql/clock.hpp>

#include "apps/server/ipc/message.hpp"
#include "core/value/records.hpp"

namespace rql::ipc {

struct StreamInfo {
  std::string name;
  /// In seconds, as "1/10" or "2".
  std::string interval;
  value::Schema schema;
  bool declared = false;
  /// The records so far.
  std::int64_t count = 0;
  std::int64_t capacity = 0;
  /// The path in its FILE clause, and its statement as written. Either may be empty.
  std::string location = {};
  std::string statement = {};
  /// The index of its first record, and what its slots lie along, as text_of_axis() writes it.
  std::int64_t origin = 0;
  std::string axis = {};
  /// Whether it has records only at some indices.
  bool is_sparse = false;
};

Message stream_message(const StreamInfo& stream);
/// Throws an Error if the message is not one of those.
StreamInfo stream_in(const Message& message);

/// The time is that of the first record, if it has a date.
Message records_message(const value::Records& records, const value::Schema& schema,
                        const std::optional<Time>& time = {});
/// A view into the message. Throws a Failure if it does not hold whole records of this schema.
value::Records records_in(const Message& message, const value::Schema& schema);
std::optional<Time> time_in(const Message& message);

} // namespace rql::ipc
