#include "apps/server/ipc/connection.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstring>
#include <utility>

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <fmt/core.h>

#include "apps/server/ipc/limits.hpp"

namespace rql::ipc {
namespace {

Failure no_response() { return {Problem::server_no_response, "server did not answer within the timeout"}; }

} // namespace

Connection::Connection(std::chrono::milliseconds patience)
    : patience_(patience), socket_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  if (socket_ < 0) throw io_error("create", "a socket");
}

Connection::Connection(const Instance& instance, const Message& request, std::chrono::milliseconds patience)
    : Connection(patience) {
  const PrivateDirectory directory(PrivateDirectory::Need::if_present);
  const sockaddr_un address = directory.address(instance.socket);
  if (::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    if (errno == EAGAIN) throw no_response();
    throw Failure(Problem::no_server, fmt::format("cannot connect to {}: {}", instance.title(), std::strerror(errno)));
  }
  send(encoded(request));
}

Connection::~Connection() { ::close(socket_); }

/// A server that hangs up before the end has said why, and reply() will find that.
void Connection::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) return;
    sent < 0 ? await(POLLOUT) : bytes.remove_prefix(sent);
  }
}

void Connection::await(short event) const {
  pollfd request{socket_, event, 0};
  const int ready = ::poll(&request, 1, static_cast<int>(std::min<std::int64_t>(patience_.count(), INT_MAX)));
  if (ready == 0) throw no_response();
  if (ready < 0) throw io_error("wait for", "the server");
}

Message Connection::reply() {
  for (;; await(POLLIN))
    if (std::optional<Message> message = ready_reply()) return std::move(*message);
}

std::optional<Message> Connection::ready_reply() {
  for (;;) {
    std::string_view rest = std::string_view(received_).substr(taken_);
    if (std::optional<Message> message = take_message(rest, limits::pending_reply_bytes)) {
      taken_ = received_.size() - rest.size();
      if (message->word == "error") throw Failure(*message);
      return message;
    }
    received_.erase(0, std::exchange(taken_, 0));
    std::array<char, 64 << 10> piece;
    const ssize_t size = ::recv(socket_, piece.data(), piece.size(), 0);
    if (size < 0 && errno == EAGAIN) return std::nullopt;
    if (size <= 0) throw Failure(Problem::disconnected, "the server closed the connection");
    received_.append(piece.data(), size);
  }
}

} // namespace rql::ipc
