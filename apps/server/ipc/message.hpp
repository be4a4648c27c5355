// The one form of everything that a server and a client say: a line with the version, a word and the sizes of the
// parts, and then the parts back to back, as in "rql/1 follow 3\necg". docs/guide/server.md lists the words.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <rql/clock.hpp>

#include "core/base/diagnostic.hpp"
#include "core/value/records.hpp"

namespace rql::ipc {

struct Message {
  std::string word;
  std::vector<std::string> parts = {};

  /// These two throw a Failure if there is no such part. Parts that nobody asks for are ignored, so they may be added.
  const std::string& part(std::size_t position) const;
  std::int64_t number(std::size_t position) const;

  friend bool operator==(const Message&, const Message&) = default;
};

std::string encoded(const Message& message);

/// Takes the first message off the front of `bytes`, if all of it is there. Throws a Failure as soon as the bytes
/// cannot be the start of one, or announce parts of more than `most_bytes` in all.
std::optional<Message> take_message(std::string_view& bytes, std::size_t most_bytes);

/// Why a request came to nothing.
enum class Problem {
  protocol_error,
  stream_not_found,
  no_active_plan,
  server_stopping,
  /// An addition or a new plan is at fault.
  refused,
  /// The server has no room for the request now.
  busy,
  /// A subscriber was dropped because it did not keep up.
  lagging,
  // No server sends these; a client finds them out.
  no_server,
  server_no_response,
  disconnected,
};

class Failure : public Error {
public:
  Failure(Problem problem, std::string reason) : Error(Fault::run, std::move(reason)), problem_(problem) {}
  /// Of an `error` message.
  explicit Failure(const Message& message);

  Problem problem() const { return problem_; }
  Message message() const;

private:
  Problem problem_;
};

/// What a server tells of a stream.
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
