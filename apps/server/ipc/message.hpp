// The one form of everything that a server and a client say: a line with the version, a word and the sizes of the
// parts, and then the parts back to back, as in "rql/1 follow 3\necg". docs/guide/server.md lists the words.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/diagnostic.hpp"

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

} // namespace rql::ipc
