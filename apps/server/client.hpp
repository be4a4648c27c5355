// One connection, as the socket server sees it: a request, and then an answer or a subscription. Nothing here waits.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <type_traits>

#include <event2/buffer.h>
#include <event2/event.h>

#include "apps/server/socket_server.hpp"

namespace rql::server {

template <auto Free, class T>
using Owned = std::unique_ptr<T, std::integral_constant<decltype(Free), Free>>;

class Client {
public:
  class Owner {
  public:
    virtual ~Owner() = default;

    virtual void on_request(Client& client, ipc::Message request) = 0;
    /// `unsent_bytes` has grown. The owner may hang up on any client.
    virtual void on_output() = 0;
    virtual void on_unsubscribed(Client& client, const std::shared_ptr<Topic>& topic) = 0;
    virtual void on_dropped(const std::string& reason) = 0;
    /// The client does nothing more, but must last until the callback that is running has returned.
    virtual void on_closed(Client& client) = 0;

    /// Of all its clients, which keep these up to date.
    std::size_t request_bytes = 0;
    std::size_t unsent_bytes = 0;
  };

  /// Takes over the socket.
  Client(ClientId id, int socket, event_base& base, Owner& owner);
  Client(const Client&) = delete;
  ~Client();

  ClientId id() const { return id_; }
  bool is_asking() const { return state_ == State::asking; }
  bool is_waiting() const { return state_ == State::waiting; }
  std::size_t unsent() const { return evbuffer_get_length(output_.get()); }

  /// The last that it is sent, after what it has yet to take. Only the first call counts.
  void answer(const std::string& bytes);
  /// Answers with the reason.
  void drop(const ipc::Failure& reason);
  void hang_up();

  void subscribe(std::shared_ptr<Topic> topic, const std::string& greeting, std::int64_t most_behind);
  /// They go out at the next flush().
  void add_records(const std::string& bytes, std::int64_t records);
  /// Gives whether there was anything to write, and room for it.
  bool flush();

private:
  enum class State { asking, waiting, subscribed, answered, closed };
  /// Records that were added together, and the count of all bytes added when they had been.
  struct Batch {
    std::int64_t records;
    std::uint64_t end;
  };

  static void on_event(int socket, short what, void* self);
  void read();
  void add(const std::string& bytes);
  void leave_state(State next);

  ClientId id_;
  int socket_;
  Owner& owner_;
  State state_ = State::asking;
  Owned<event_free, event> readable_;
  Owned<event_free, event> writable_;
  Owned<event_free, event> deadline_;

  std::string request_;
  /// Its part in the owner's `request_bytes`, which lasts until it is answered.
  std::size_t charged_ = 0;

  Owned<evbuffer_free, evbuffer> output_;
  bool is_blocked_ = false;
  std::uint64_t added_ = 0;
  std::shared_ptr<Topic> topic_;
  std::deque<Batch> unsent_batches_;
  std::int64_t behind_ = 0;
  std::int64_t most_behind_ = 0;
};

} // namespace rql::server
