#include "apps/server/socket_server.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <event2/listener.h>
#include <fmt/core.h>

#include "apps/server/client.hpp"
#include "apps/server/ipc/limits.hpp"
#include "core/base/wake_up.hpp"

namespace rql::server {
namespace {

using ipc::Failure;
using ipc::Problem;

/// Subscribers leave room for these, so that the server can always be told to stop.
constexpr std::size_t places_for_commands = 8;
/// Of records that the run has handed over and this thread has yet to look at.
constexpr std::size_t most_queued_bytes = std::size_t{64} << 20;
constexpr std::int64_t most_drops_logged = 100;
constexpr timeval last_moment{1, 0};

// Each write wakes a process. With many subscribers to a fast stream, those would take every core, the run's too. So
// the thread rests after each round, and the records that come meanwhile share one write.
constexpr std::chrono::microseconds rest_for_each_write{25};
constexpr std::chrono::microseconds longest_rest{3000};

Owned<event_base_free, event_base> new_base() {
  Owned<event_base_free, event_base> base(event_base_new());
  if (!base) throw io_error("create", "an event loop");
  return base;
}

bool is_own_user(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == ::geteuid();
}

class EventLoop final : public SocketServer, public Client::Owner {
public:
  EventLoop(const sockaddr_un& address, Handler handler, Report log)
      : handler_(std::move(handler)), log_(std::move(log)), base_(new_base()) {
    const auto on_client = [](evconnlistener*, int socket, sockaddr*, int, void* self) {
      static_cast<EventLoop*>(self)->admit(socket);
    };
    listener_.reset(evconnlistener_new_bind(base_.get(), on_client, this,
                                            LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_DISABLED, SOMAXCONN,
                                            reinterpret_cast<const sockaddr*>(&address), sizeof address));
    if (!listener_) throw io_error("listen at", address.sun_path);
    // Only a want of descriptors makes accepting fail, and trying again at once would spin.
    evconnlistener_set_error_cb(listener_.get(), [](evconnlistener*, void*) { ::usleep(10'000); });
    const auto on_wake_up = [](int, short, void* self) { static_cast<EventLoop*>(self)->send_queued(); };
    wake_up_event_.reset(event_new(base_.get(), wake_up_.descriptor(), EV_READ | EV_PERSIST, on_wake_up, this));
    event_add(wake_up_event_.get(), nullptr);
    try {
      thread_ = std::thread([this] { run(); });
    } catch (const std::system_error& error) {
      throw Error(Fault::run, fmt::format("cannot start a thread for clients: {}", error.what()));
    }
  }

  ~EventLoop() override { stop(); }

  void start() override {
    post([this] { evconnlistener_enable(listener_.get()); });
  }

  void stop() override {
    if (!thread_.joinable()) return;
    post([this] {
      listener_.reset();
      send_end(nullptr);
      for (const auto& [_, client] : clients_)
        client->drop(Failure(Problem::server_stopping, "server is shutting down"));
      event_base_loopexit(base_.get(), &last_moment);
    });
    thread_.join();
  }

  void subscribe(ClientId id, const std::shared_ptr<Topic>& topic, const ipc::Message& greeting,
                 std::int64_t behind) override {
    if (subscribers_.size() + places_for_commands >= most_clients_)
      throw Failure(Problem::busy, fmt::format("the server has its limit of {} subscribers", subscribers_.size()));
    Client& client = *clients_.at(id);
    subscribers_.emplace(topic, &client);
    ++topic->subscribers;
    client.subscribe(topic, ipc::encoded(greeting), behind);
  }

  void answer(ClientId id, std::string bytes) override {
    post([this, id, bytes = std::move(bytes)] {
      if (const auto found = clients_.find(id); found != clients_.end()) found->second->answer(bytes);
    });
  }

  void publish(const std::shared_ptr<Topic>& topic, std::string bytes, std::int64_t records) override {
    if (queued_bytes_ > most_queued_bytes)
      return post([this, topic] {
        for (Client* client : subscribers_to(topic))
          client->drop(Failure(Problem::lagging, "the records come faster than they can be sent"));
      });
    const std::size_t size = bytes.size();
    auto send = [this, topic, bytes = std::move(bytes), records] {
      for (Client* client : subscribers_to(topic)) client->add_records(bytes, records);
    };
    post(std::move(send), size);
  }

  void end_subscriptions(const std::shared_ptr<Topic>& topic) override {
    post([this, topic] { send_end(topic); });
  }

private:
  void post(std::function<void()> task, std::size_t bytes = 0) {
    const std::lock_guard lock(mutex_);
    if (queue_.empty()) wake_up_.set();
    queue_.push_back(std::move(task));
    queued_bytes_ += bytes;
  }

  void send_end(const std::shared_ptr<Topic>& topic) {
    for (Client* client : subscribers_to(topic)) client->answer(ipc::encoded({"end"}));
  }

  void run() {
    // SIGPIPE goes to the thread that writes, so blocking it here is enough.
    block_signals({SIGINT, SIGTERM, SIGHUP, SIGPIPE});
    while (event_base_got_exit(base_.get()) == 0 && (listener_ || !clients_.empty())) {
      event_base_loop(base_.get(), EVLOOP_ONCE);
      for (const ClientId id : std::exchange(closed_, {})) clients_.erase(id);
    }
    clients_.clear();
  }

  /// A copy, since a client that is dropped leaves the list.
  std::vector<Client*> subscribers_to(const std::shared_ptr<Topic>& topic) const {
    const auto [first, last] =
        topic ? subscribers_.equal_range(topic) : std::pair(subscribers_.begin(), subscribers_.end());
    std::vector<Client*> found;
    for (auto each = first; each != last; ++each) found.push_back(each->second);
    return found;
  }

  void admit(int socket) {
    const ClientId id = ++last_id_;
    Client& client = *(clients_[id] = std::make_unique<Client>(id, socket, *base_, *this));
    if (!is_own_user(socket)) return client.drop(Failure(Problem::refused, "only the server's own user can connect"));
    if (clients_.size() - closed_.size() <= most_clients_) return;
    // Whoever has been the longest about its request gives way, and that may be the newcomer.
    const auto slowest = std::ranges::find_if(clients_, [](const auto& each) { return each.second->is_asking(); });
    slowest->second->drop(Failure(Problem::busy, fmt::format("the server has its limit of {} clients", most_clients_)));
  }

  void send_queued() {
    wake_up_.clear();
    work_through_queue();
    std::int64_t writes = 0;
    for (Client* client : subscribers_to(nullptr)) writes += client->flush() ? 1 : 0;
    if (writes > 1) std::this_thread::sleep_for(std::min(writes * rest_for_each_write, longest_rest));
  }

  void work_through_queue() {
    std::unique_lock lock(mutex_);
    const std::vector<std::function<void()>> tasks = std::exchange(queue_, {});
    queued_bytes_ = 0;
    lock.unlock();
    for (const auto& task : tasks) task();
  }

  void on_output() override {
    while (unsent_bytes > ipc::limits::pending_reply_bytes) {
      Client& worst =
          *std::ranges::max_element(clients_, {}, [](const auto& each) { return each.second->unsent(); })->second;
      on_dropped("it has left too much unread");
      worst.hang_up();
    }
  }

  void on_request(Client& client, ipc::Message request) override {
    // What is queued came before the request: its records are not for a new subscriber, and nor is its end.
    work_through_queue();
    if (!client.is_waiting()) return;
    try {
      handler_(client.id(), std::move(request));
    } catch (...) {
      client.answer(ipc::encoded(failure_in_flight().message()));
    }
  }

  void on_unsubscribed(Client& client, const std::shared_ptr<Topic>& topic) override {
    const auto [first, last] = subscribers_.equal_range(topic);
    subscribers_.erase(std::find_if(first, last, [&](const auto& each) { return each.second == &client; }));
    --topic->subscribers;
  }

  void on_dropped(const std::string& reason) override {
    ++dropped_;
    // No client may fill the disk with the log.
    if (dropped_ > most_drops_logged && dropped_ % 10'000 != 0) return;
    log_({.severity = Severity::note, .message = "Dropped a client: " + reason});
  }

  void on_closed(Client& client) override { closed_.push_back(client.id()); }

  Handler handler_;
  Report log_;
  /// The run must never find that clients have taken the descriptors that it needs.
  const std::size_t most_clients_ = std::min(ipc::limits::clients, most_open_files() / 2);
  Owned<event_base_free, event_base> base_;
  Owned<evconnlistener_free, evconnlistener> listener_;
  WakeUp wake_up_;
  Owned<event_free, event> wake_up_event_;
  std::thread thread_;

  ClientId last_id_ = 0;
  std::int64_t dropped_ = 0;
  std::map<ClientId, std::unique_ptr<Client>> clients_;
  std::multimap<std::shared_ptr<Topic>, Client*> subscribers_;
  /// They are destroyed only once no callback is running.
  std::vector<ClientId> closed_;

  std::mutex mutex_;
  std::vector<std::function<void()>> queue_;
  std::atomic<std::size_t> queued_bytes_ = 0;
};

} // namespace

std::unique_ptr<SocketServer> SocketServer::listen(const sockaddr_un& address, Handler handler, Report log) {
  return std::make_unique<EventLoop>(address, std::move(handler), std::move(log));
}

std::string reason_of(const Error& error) {
  std::string reason = error.what();
  for (const std::string& help : error.diagnostics().front().help) reason += "\n  help: " + help;
  return reason;
}

ipc::Failure failure_in_flight() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const Error& error) {
    const std::string& file = error.diagnostics().front().place.file;
    return {Problem::refused, reason_of(error) + (file.empty() ? "" : fmt::format("\n  in '{}'", file))};
  } catch (const std::exception& error) {
    return {Problem::refused, error.what()};
  }
}

std::size_t most_open_files() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

} // namespace rql::server
