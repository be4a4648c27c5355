// The server's end of every connection. It has a thread of its own, so that whatever a client does or fails to do
// stays here: the other threads only ever add to a queue.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include <sys/un.h>

#include "apps/server/ipc/message.hpp"

namespace rql::server {

using ClientId = std::uint64_t;

/// What clients subscribe to.
struct Topic {
  /// So that nobody need encode records for a topic that has none.
  std::atomic<std::int64_t> subscribers = 0;
  /// Whether its records have been ordered from a run that was not handing them over.
  std::atomic<bool> is_ordered = false;
};

class SocketServer {
public:
  /// Called on the socket server's thread, once for each client. It must not wait for anything, and must see to it that
  /// the client is answered or subscribed. An Error that it throws is the answer.
  using Handler = std::function<void(ClientId client, ipc::Message request)>;

  /// Listens at once, and starts the thread. Throws an Error if it cannot.
  static std::unique_ptr<SocketServer> listen(const sockaddr_un& address, Handler handler, Report log);
  virtual ~SocketServer() = default;

  /// Clients wait until this is called.
  virtual void start() = 0;
  /// Ends all subscriptions, gives clients a moment to take what is left, and ends the thread.
  virtual void stop() = 0;

  /// For the handler only. The client gets the greeting, and then what is published from now on, unless it falls more
  /// than `most_behind` records behind.
  virtual void subscribe(ClientId client, const std::shared_ptr<Topic>& topic, const ipc::Message& greeting,
                         std::int64_t most_behind) = 0;

  // Any thread may call these. They take effect in order.

  /// Sends encoded messages and hangs up.
  virtual void answer(ClientId client, std::string bytes) = 0;
  virtual void publish(const std::shared_ptr<Topic>& topic, std::string bytes, std::int64_t records) = 0;
  /// Those to one topic, or all if it is null.
  virtual void end_subscriptions(const std::shared_ptr<Topic>& topic) = 0;
};

/// An error's message and its advice.
std::string reason_of(const Error& error);
/// The exception that is being handled, as a client is to hear it.
ipc::Failure failure_in_flight();

/// How many files and sockets the process may have open.
std::size_t most_open_files();

} // namespace rql::server
