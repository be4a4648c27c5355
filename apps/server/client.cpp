#include "apps/server/client.hpp"

#include <array>
#include <cerrno>
#include <utility>

#include <unistd.h>

#include <fmt/core.h>

#include "apps/server/ipc/limits.hpp"

namespace rql::server {
namespace {

constexpr timeval client_patience{ipc::limits::patience.count(), 0};
/// Requests up to this size are taken however much else is arriving.
constexpr std::size_t small_request_bytes = 4096;

} // namespace

Client::Client(ClientId id, int socket, event_base& base, Owner& owner)
    : id_(id), socket_(socket), owner_(owner),
      readable_(event_new(&base, socket, EV_READ | EV_PERSIST, on_event, this)),
      writable_(event_new(&base, socket, EV_WRITE, on_event, this)), deadline_(event_new(&base, -1, 0, on_event, this)),
      output_(evbuffer_new()) {
  event_add(readable_.get(), nullptr);
  event_add(deadline_.get(), &client_patience);
}

Client::~Client() { hang_up(); }

void Client::on_event(int /*socket*/, short what, void* self) {
  Client& client = *static_cast<Client*>(self);
  if ((what & EV_READ) != 0) return client.read();
  if ((what & EV_WRITE) != 0) {
    client.is_blocked_ = false;
    client.flush();
  } else if (client.is_asking()) {
    client.drop(
        {ipc::Problem::protocol_error, fmt::format("no whole request came within {} seconds", client_patience.tv_sec)});
  } else {
    client.hang_up();
  }
}

void Client::read() {
  std::array<char, 64 << 10> piece;
  const ssize_t size = ::read(socket_, piece.data(), piece.size());
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
  if (size <= 0) return request_.empty() ? hang_up() : drop({ipc::Problem::protocol_error, "the request is cut short"});
  if (!is_asking()) return drop({ipc::Problem::protocol_error, "a connection carries only one request"});

  request_.append(piece.data(), size);
  charged_ += size;
  owner_.request_bytes += size;
  if (charged_ > small_request_bytes && owner_.request_bytes > ipc::limits::pending_request_bytes)
    return drop({ipc::Problem::busy, "the server is receiving too many large requests at once"});
  std::optional<ipc::Message> request;
  try {
    std::string_view bytes = request_;
    request = ipc::take_message(bytes, ipc::limits::request_bytes);
  } catch (const ipc::Failure& failure) {
    return drop(failure);
  }
  if (!request) return;
  leave_state(State::waiting);
  owner_.on_request(*this, std::move(*request));
}

// Nothing is heard from a client that waits. Even if it has gone, it keeps its place until its request has been dealt
// with, which is what bounds the number of those.
void Client::leave_state(State next) {
  state_ = next;
  event_del(readable_.get());
  event_del(deadline_.get());
  std::string().swap(request_);
  if (next != State::waiting) owner_.request_bytes -= std::exchange(charged_, 0);
  if (topic_) owner_.on_unsubscribed(*this, std::exchange(topic_, nullptr));
}

void Client::answer(const std::string& bytes) {
  if (state_ >= State::answered) return;
  leave_state(State::answered);
  event_add(deadline_.get(), &client_patience);
  add(bytes);
  flush();
}

void Client::drop(const ipc::Failure& reason) {
  if (state_ >= State::answered) return;
  owner_.on_dropped(reason.what());
  answer(ipc::encoded(reason.message()));
}

void Client::hang_up() {
  if (state_ == State::closed) return;
  leave_state(State::closed);
  event_del(writable_.get());
  owner_.unsent_bytes -= unsent();
  evbuffer_drain(output_.get(), unsent());
  ::close(socket_);
  owner_.on_closed(*this);
}

void Client::subscribe(std::shared_ptr<Topic> topic, const std::string& greeting, std::int64_t most_behind) {
  leave_state(State::subscribed);
  topic_ = std::move(topic);
  most_behind_ = most_behind;
  event_add(readable_.get(), nullptr);
  add(greeting);
  flush();
}

// Only a full socket is the client's fault. Records that the server has yet to try to send do not count against it.
void Client::add_records(const std::string& bytes, std::int64_t records) {
  if (state_ != State::subscribed) return;
  if (is_blocked_ && behind_ > most_behind_)
    return drop({ipc::Problem::lagging, fmt::format("the subscriber fell more than {} records behind", most_behind_)});
  behind_ += records;
  unsent_batches_.push_back({records, added_ + bytes.size()});
  add(bytes);
}

void Client::add(const std::string& bytes) {
  if (evbuffer_add(output_.get(), bytes.data(), bytes.size()) != 0) return hang_up();
  added_ += bytes.size();
  owner_.unsent_bytes += bytes.size();
  owner_.on_output();
}

bool Client::flush() {
  if (is_blocked_ || unsent() == 0) return false;
  const int written = evbuffer_write(output_.get(), socket_);
  const bool has_gone = written < 0 && errno != EAGAIN && errno != EINTR;
  if (written > 0) owner_.unsent_bytes -= written;
  for (; !unsent_batches_.empty() && unsent_batches_.front().end <= added_ - unsent(); unsent_batches_.pop_front())
    behind_ -= unsent_batches_.front().records;
  is_blocked_ = unsent() > 0;
  if (has_gone || (!is_blocked_ && state_ == State::answered))
    hang_up();
  else if (is_blocked_)
    event_add(writable_.get(), nullptr);
  return true;
}

} // namespace rql::server
