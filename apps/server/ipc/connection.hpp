// A client's end of one request and its replies.
#pragma once

#include <chrono>
#include <optional>

#include "apps/server/ipc/bus.hpp"
#include "apps/server/ipc/message.hpp"

namespace rql::ipc {

class Connection {
public:
  /// Sends the request. `patience` is how long the server may take over that, and over each reply().
  Connection(const Instance& instance, const Message& request, std::chrono::milliseconds patience);
  Connection(const Connection&) = delete;
  ~Connection();

  /// The next message. It throws a Failure if that is an error, or does not come.
  Message reply();
  /// The same without waiting: none until descriptor() has had all of it to read.
  std::optional<Message> ready_reply();
  int descriptor() const { return socket_; }

private:
  explicit Connection(std::chrono::milliseconds patience);
  void send(std::string_view bytes) const;
  void await(short event) const;

  std::chrono::milliseconds patience_;
  int socket_;
  std::string received_;
  std::size_t taken_ = 0;
};

} // namespace rql::ipc
