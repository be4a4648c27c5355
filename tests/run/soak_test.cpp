// Three pretend sensors, at unlike and drifting rates, are recorded through resets, replugs, costly additions,
// stalled readers and kill -9. Every line that reached a running recorder must be stored once, in its own columns.
//
// RQL_SOAK=N makes it last N seconds, with a while of plain recording after each event. The recorder then has exactly a
// second before each kill, whereas the short form waits for it, so as to hold on a busy machine.
#include <array>
#include <chrono>
#include <cstring>
#include <memory>
#include <random>
#include <set>
#include <sstream>

#include <sys/stat.h>

#include <fmt/core.h>

#include "tests/support/ports.hpp"

namespace rql::test {
namespace {

using SoakClock = std::chrono::steady_clock;

/// Sends numbered lines, each with its number's negative as a second value.
struct PretendSensor {
  std::string name;
  double hertz;
  /// With `v` for the number and `w` for its negative.
  std::string_view header;
  std::string_view kind;

  std::unique_ptr<Pty> pty = {};
  int sent = 0;
  SoakClock::time_point next = {};
  /// The lines that must be stored, as ranges. The last is open while a recorder is known to be listening.
  std::vector<std::pair<int, int>> owed = {};

  void send_due() {
    if (!pty || !pty->is_raw()) return;
    if (sent == 0 && !header.empty()) pty->send(format("{}\n", header));
    next = std::max(next, SoakClock::now() - std::chrono::milliseconds(20));
    while (next < SoakClock::now() && pty->unread() < 1000) {
      ++sent;
      pty->send(header == "w,v" ? fmt::format("-{0},{0}\n", sent)
                                : format(kind == "csv" ? "{},-{}\r\n" : "{} -{}\n", sent, sent));
      next += std::chrono::nanoseconds(static_cast<std::int64_t>(1e9 / hertz / (1 + sent % 500 / 5000.0)));
    }
  }

  int last_stored(const Sandbox& box) const {
    const std::string bytes = box.exists(name) ? box.read(name) : "";
    int number = 0;
    if (bytes.size() >= 8) std::memcpy(&number, bytes.data() + bytes.size() / 8 * 8 - 8, sizeof number);
    return number;
  }
};

class Soak {
public:
  explicit Soak(bool is_long) : is_long_(is_long) {
    std::string plan;
    for (PretendSensor& sensor : sensors_) {
      sensor.pty = std::make_unique<Pty>(box_, sensor.name + ".port");
      plan += fmt::format("DECLARE v INTEGER, w INTEGER STREAM {0}_in, 1/{1} FILE '{0}.port' WITH (format = '{2}')\n"
                          "SELECT v, w STREAM {0} FROM {0}_in\n",
                          sensor.name, static_cast<int>(sensor.hertz), sensor.kind);
    }
    box_.write("p.rql", plan + "SELECT a[0] - b[0] STREAM joined FROM a + b\n");
    REQUIRE(::mkfifo(box_.path("unread").c_str(), 0600) == 0);
    unread_ = ::open(box_.path("unread").c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
    while (::write(unread_, plan.data(), plan.size()) > 0) {
    }
  }
  Soak(const Soak&) = delete;
  ~Soak() {
    end_subscriber();
    ::close(unread_);
  }

  void start() {
    recorder_ = std::make_unique<Recorder>(box_, "--append --serve soak --print a >unread");
    for (PretendSensor& sensor : sensors_) await_listener(sensor);
  }

  /// The sensors go on sending while the client works.
  void ask(std::string_view arguments) {
    box_.output(format("rm -f code; (xqry {} && echo 0 || echo 1) >answer 2>&1 && mv answer code &", arguments));
    send_until([&] { return box_.exists("code"); });
    REQUIRE_MESSAGE(box_.read("code").ends_with("0\n"), box_.read("code"));
    linger();
  }

  /// Nothing reads what this client prints, just as nothing reads what the recorder does.
  void add_stalled_subscriber() {
    end_subscriber();
    subscriber_ = std::stoi(box_.output("xqry -s a >unread 2>/dev/null & echo $!"));
  }

  void replug(std::size_t which) {
    PretendSensor& sensor = sensors_[which % sensors_.size()];
    std::unique_ptr<Pty> pulled = std::move(sensor.pty);
    sensor.owed.back().second = sensor.sent;
    send_until([&] { return sensor.last_stored(box_) == sensor.sent; });
    pulled.reset();
    sensor.pty = std::make_unique<Pty>(box_, sensor.name + ".port");
    await_listener(sensor);
    linger();
  }

  void kill() {
    for (PretendSensor& sensor : sensors_) sensor.owed.back().second = sensor.sent;
    const SoakClock::time_point deadline = SoakClock::now() + std::chrono::seconds(1);
    for (const PretendSensor& sensor : sensors_)
      send_until([&] {
        return is_long_ ? SoakClock::now() >= deadline : sensor.last_stored(box_) >= sensor.owed.back().second;
      });
    recorder_->end(SIGKILL);
  }

  void check() const {
    for (const PretendSensor& sensor : sensors_) {
      std::istringstream rows(
          box_.output(format("rql cat {} --format csv | tail -n +2 | tr , ' ' | awk 'NF > 1'", sensor.name)));
      std::set<int> stored;
      int wrong = 0;
      for (int index = 0, v = 0, w = 0; rows >> index >> v >> w; stored.insert(v))
        wrong += w != -v || (!stored.empty() && v <= *stored.rbegin()) ? 1 : 0;
      std::string lost;
      for (const auto& [first, last] : sensor.owed) {
        const auto found = std::distance(stored.lower_bound(first), stored.upper_bound(std::max(first, last)));
        if (found <= last - first) lost += format("{} of the lines {} to {} are stored. ", found, first, last);
      }
      if (is_long_) MESSAGE(sensor.name, ": ", stored.size(), " of ", sensor.sent, " lines stored");
      CHECK_MESSAGE(wrong == 0, sensor.name);
      CHECK_MESSAGE(lost == "", sensor.name);
    }
  }

private:
  void linger() {
    const SoakClock::time_point end = SoakClock::now() + std::chrono::milliseconds(is_long_ ? random_() % 3000 : 0);
    send_until([&] { return SoakClock::now() >= end; });
  }

  void end_subscriber() {
    if (subscriber_ != 0) ::kill(std::exchange(subscriber_, 0), SIGKILL);
  }

  void send_until(const std::function<bool()>& condition) {
    recorder_->await([&] {
      for (PretendSensor& sensor : sensors_) sensor.send_due();
      return condition();
    });
  }

  void await_listener(PretendSensor& sensor) {
    send_until([&, before = sensor.sent] { return sensor.last_stored(box_) > before; });
    sensor.owed.emplace_back(sensor.last_stored(box_), 0);
  }

  bool is_long_;
  std::minstd_rand random_{1};
  pid_t subscriber_ = 0;
  Sandbox box_;
  std::array<PretendSensor, 3> sensors_{{{"a", 1000, "w,v", "csv"}, {"b", 330, "", "csv"}, {"c", 70, "", "text"}}};
  int unread_;
  std::unique_ptr<Recorder> recorder_;
};

TEST_CASE("soak: every line that reaches a running recorder is stored once") {
  const char* const seconds = std::getenv("RQL_SOAK");
  const SoakClock::time_point end =
      SoakClock::now() + std::chrono::seconds(seconds != nullptr ? std::stoi(seconds) : 0);
  Soak soak(seconds != nullptr);
  for (int round = 0; round < 3 || SoakClock::now() < end; ++round) {
    soak.start();
    soak.add_stalled_subscriber();
    soak.ask("-a 'SELECT bandpower(v, 1, 2 : 251) STREAM costly FROM a_in VOLATILE'");
    soak.replug(round);
    soak.ask("-q p.rql");
    soak.ask("-a 'SELECT bandpower(v, 1, 2 : 4099) STREAM costly FROM a_in VOLATILE'");
    soak.replug(round + 1);
    if (round % 2 == 0) soak.ask("-q p.rql");
    soak.kill();
  }
  soak.check();
}

} // namespace
} // namespace rql::test
