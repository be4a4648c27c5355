// Recording from ports that misbehave. Tests wait for what a run does, never for a length of time.
#include <memory>

#include <fmt/core.h>

#include "tests/support/ports.hpp"

namespace rql::test {
namespace {

std::string sensor(std::string_view name, std::string_view options = "format = 'csv'") {
  return fmt::format("DECLARE v INTEGER, w INTEGER STREAM {0}_in, 1/100 FILE '{0}.port' WITH ({1})\n"
                     "SELECT v, w STREAM {0} FROM {0}_in\n",
                     name, options);
}

std::string rows_of(const Sandbox& box, std::string_view stream) {
  return box.output(format("rql cat {} --format csv | tail -n +2 | cut -d, -f2- | paste -sd ' '", stream));
}

std::string stretches_of(const Sandbox& box, std::string_view stream) {
  return box.output(format("grep -o '\"index\":[0-9]*' {}.rql.json | cut -d: -f2 | paste -sd ' '", stream));
}

/// Has the port in the middle of a line when the run opens it, so that what is sent afterwards counts in full.
void start_mid_line(const Pty& pty) { pty.send("0\n"); }

TEST_CASE("streams that share no source advance separately, and a stop stores all that has come") {
  const Sandbox box;
  const Pty a(box, "a.port");
  const Pty b(box, "b.port");
  box.write("p.rql", sensor("a") + sensor("b") +
                         "SELECT a[0] + b[0] STREAM sum FROM a + b\nSELECT cumsum(b[0]) STREAM total FROM b\n"
                         "SELECT total[0] - a[0] STREAM rest FROM total + a");
  start_mid_line(a);
  start_mid_line(b);
  Recorder recorder(box, "");
  recorder.await([&] { return a.is_raw() && b.is_raw(); });
  b.send("10,0\n20,0\n30,0\n40,0\n");
  recorder.await([&] { return size_of(box, "b") == 32; });
  a.send("1,0\n");
  recorder.await([&] { return size_of(box, "sum") == 4; });
  a.send("2,0\n");
  b.send("50,0\n");
  CHECK(recorder.end(SIGTERM) == 0);
  CHECK(rows_of(box, "a") == "1,0 2,0\n");
  CHECK(rows_of(box, "total") == "10 30 60 100 150\n");
  CHECK(rows_of(box, "sum") == "11 22\n");
  CHECK(rows_of(box, "rest") == "9 28\n");
}

TEST_CASE("a port is read while the run is busy") {
  const Sandbox box;
  const Pty pty(box, "a.port");
  box.write("p.rql", sensor("a") + "RULE r ON a WHEN a[0] = 1 DO SYSTEM 'touch busy; cat gate'");
  box.output("mkfifo gate");
  start_mid_line(pty);
  Recorder recorder(box, "--allow-system");
  recorder.await([&] { return pty.is_raw(); });
  pty.send("1,1\n");
  recorder.await([&] { return box.exists("busy"); });
  std::string lines;
  for (int line = 0; line < 200; ++line) lines += "1000,2000\n";
  for (int burst = 0; burst < 100; ++burst) pty.send(lines);
  box.output(": >gate");
  recorder.await([&] { return size_of(box, "a") == 8 * 20'001; });
  CHECK(recorder.end(SIGTERM) == 0);
}

TEST_CASE("a port that comes back is reopened, with its header remembered and its gap kept") {
  const Sandbox box;
  auto pty = std::make_unique<Pty>(box, "a.port");
  box.write("p.rql", sensor("a"));
  const auto logs = [&](std::string_view text) { return contains(box.read("log"), text); };
  Recorder recorder(box, "--append");
  recorder.await([&] { return pty->is_raw(); });
  pty->send("w,v\n2,1\n4,");
  recorder.await([&] { return size_of(box, "a") == 8; });
  CHECK_CONTAINS(box.run("rql run p.rql --storage other").err, "already being read");
  pty.reset();
  recorder.await([&] { return logs("is gone"); });
  ::usleep(30'000);
  pty = std::make_unique<Pty>(box, "a.port");
  recorder.await([&] { return logs("is back"); });
  pty->send("w,v\n6,5\n");
  CHECK(recorder.end(SIGTERM) == 0);
  CHECK(rows_of(box, "a").starts_with("1,2 , , "));
  CHECK(rows_of(box, "a").ends_with(" , 5,6\n"));

  start_mid_line(*pty);
  Recorder again(box, "--append");
  again.await([&] { return pty->is_raw(); });
  pty->send("8,7\nv,w\n9,10\n");
  CHECK(again.end(SIGTERM) == 0);
  CHECK(rows_of(box, "a").ends_with(" 5,6 7,8 9,10\n"));
}

TEST_CASE("a port's recording outlasts a greeting and a bad line") {
  const Sandbox box;
  const Pty pty(box, "a.port");
  box.write("p.rql", sensor("a", "format = 'text'"));
  start_mid_line(pty);
  Recorder recorder(box, "");
  recorder.await([&] { return pty.is_raw(); });
  pty.send("Sensor 2.1 ready\n1 2\n3\n5 x\n7 8\n");
  CHECK(recorder.end(SIGTERM) == 0);
  CHECK(rows_of(box, "a") == "1,2 , 5, 7,8\n");
  CHECK_CONTAINS(box.read("log"), "3 bad values");
}

TEST_CASE("a table on a port outlasts a boot banner") {
  const Sandbox box;
  const Pty pty(box, "a.port");
  box.write("p.rql", sensor("a"));
  start_mid_line(pty);
  Recorder recorder(box, "");
  recorder.await([&] { return pty.is_raw(); });
  pty.send("ets Jun  8 2016 00:22:57\nrst:0x1 (POWERON_RESET),boot:0x13\nw,v\n2,1\n4,3\n");
  CHECK(recorder.end(SIGTERM) == 0);
  CHECK(rows_of(box, "a") == "1,2 3,4\n");
}

TEST_CASE("a clock that starts again begins a stretch, in the streams that read it") {
  const Sandbox box;
  const Pty a(box, "a.port");
  const Pty b(box, "b.port");
  box.write("p.rql", sensor("a", "format = 'csv', time = 't'") + sensor("b") + "SELECT * STREAM slow FROM a - 1/50");
  start_mid_line(a);
  start_mid_line(b);
  Recorder recorder(box, "");
  recorder.await([&] { return a.is_raw() && b.is_raw(); });
  a.send("t,v,w\n5.00,1,0\n5.01,2,0\n5.02,3,0\n");
  b.send("1,1\n");
  recorder.await([&] { return size_of(box, "a") == 24; });
  a.send("0.00,4,0\n0.01,5,0\n0.02,6,0\n");
  CHECK(recorder.end(SIGTERM) == 0);
  CHECK(rows_of(box, "a") == "1,0 2,0 3,0 4,0 5,0 6,0\n");
  CHECK(stretches_of(box, "a") == "0 3\n");
  CHECK(stretches_of(box, "slow") == "0 2\n");
  CHECK(stretches_of(box, "b") == "0\n");
}

TEST_CASE("a source that comes back late from a silence begins a stretch, unless it has only saved up its records") {
  const Sandbox box;
  const Pty a(box, "a.port");
  const Pty b(box, "b.port");
  const Pty c(box, "c.port");
  box.write("p.rql",
            sensor("a") + sensor("b", "format = 'text'") +
                "DECLARE v BYTE STREAM c_in, 1 FILE 'c.port' WITH (format = 'binary') SELECT v STREAM c FROM c_in");
  start_mid_line(a);
  start_mid_line(b);
  Recorder recorder(box, "");
  recorder.await([&] { return a.is_raw() && b.is_raw() && c.is_raw(); });
  a.send("1,0\n2,0\n");
  b.send("1 0\n");
  c.send("\1");
  recorder.await([&] { return size_of(box, "a") == 16 && size_of(box, "b") == 8 && size_of(box, "c") == 1; });
  // Here the length of time is the input.
  ::usleep(3'200'000);
  a.send("3,0\n");
  b.send("2 0\n");
  c.send(std::string(200, '\2'));
  CHECK(recorder.end(SIGTERM) == 0);
  CHECK(rows_of(box, "a") == "1,0 2,0 3,0\n");
  CHECK(stretches_of(box, "a") == "0 2\n");
  CHECK(stretches_of(box, "b") == "0 1\n");
  CHECK(stretches_of(box, "c") == "0\n");
  CHECK(!contains(box.read("log"), "stop short"));
}

TEST_CASE("a joined port whose clock starts again goes on, after a gap as long as its silence") {
  const Sandbox box;
  const Pty a(box, "a.port");
  const Pty b(box, "b.port");
  constexpr std::string_view timed = "format = 'csv', time = 't', start = 0";
  box.write("p.rql", sensor("a", timed) + sensor("b", timed) + "SELECT a[0] + b[0] STREAM sum FROM a + b");
  start_mid_line(a);
  start_mid_line(b);
  Recorder recorder(box, "");
  recorder.await([&] { return a.is_raw() && b.is_raw(); });
  for (const Pty* pty : {&a, &b}) pty->send("t,v,w\n5.00,1,0\n5.01,2,0\n");
  recorder.await([&] { return size_of(box, "sum") == 8; });
  ::usleep(100'000);
  a.send("t,v,w\n0.00,3,0\n0.01,4,0\n");
  b.send("5.02,3,0\n");
  CHECK(recorder.end(SIGTERM) == 0);
  CHECK(rows_of(box, "a").starts_with("1,0 2,0 , , , , , , , , "));
  CHECK(rows_of(box, "a").ends_with(" , 3,0 4,0\n"));
  CHECK(rows_of(box, "sum") == "2 4 \n");
}

TEST_CASE("a port that is joined to a silent one fills its queue, and the run says what it dropped") {
  constexpr int records = 2200;
  const Sandbox box;
  const Pty a(box, "a.port");
  const Pty b(box, "b.port");
  box.write("p.rql", "DECLARE v BYTE STREAM a, 1 FILE 'a.port'\n"
                     "DECLARE w BYTE, rest STRING[65535] STREAM b, 1 FILE 'b.port'\n"
                     "SELECT v + w STREAM sum FROM a + b");
  Recorder recorder(box, "");
  recorder.await([&] { return a.is_raw() && b.is_raw(); });
  const std::string record(65'536, '\1');
  for (int each = 0; each < records; ++each) b.send(record);
  a.send(std::string(records, '\2'));
  CHECK(recorder.end(SIGTERM) == 0);
  const int kept = std::stoi(box.output("rql cat sum --format csv | grep -c ',3$'"));
  CHECK(std::stoi(box.output("rql cat sum --format csv | grep -c ',$'")) == records - kept);
  CHECK_CONTAINS(box.read("log"), format("that {} records from record {} on were dropped", records - kept, kept));
}

TEST_CASE("a port that was silent when it was opened keeps its first line, and a stop its last timed row") {
  const Sandbox box;
  const Pty pty(box, "a.port");
  const Pty plain(box, "c.port");
  box.write("p.rql", sensor("a", "format = 'csv', time = 't'") + sensor("c") +
                         "DECLARE v INTEGER STREAM b, 1/100 FILE 'b.txt'\nSELECT v STREAM y FROM b");
  box.output("mkfifo b.txt");
  const int other = ::open(box.path("b.txt").c_str(), O_RDWR | O_CLOEXEC);
  REQUIRE(::write(other, "1 2 3\n", 6) == 6);
  Recorder recorder(box, "");
  recorder.await([&] { return box.exists("log") && contains(box.read("log"), "has sent nothing"); });
  pty.send("t,v,w\n0,1,2\n0.01,3,4\n");
  plain.send("5,6\n");
  CHECK(recorder.end(SIGTERM) == 0);
  CHECK(rows_of(box, "a") == "1,2 3,4\n");
  CHECK(rows_of(box, "c") == "5,6\n");
  ::close(other);
}

TEST_CASE("text is not recorded as binary, unless the declaration insists") {
  const Sandbox box;
  box.write("p.rql", "DECLARE v INTEGER STREAM a, 1 FILE '-'\nSELECT v STREAM x FROM a");
  CHECK_CONTAINS(box.run("echo 123 456 | rql run p.rql").err, "error: this looks like text");
  CHECK(size_of(box, "x") == 0);
  box.output("sed -i \"1s/$/ WITH (format = 'binary')/\" p.rql; echo 123 456 | rql run p.rql");
  CHECK(box.read("x") == "123 456\n");
}

TEST_CASE("a duration ends a live source as a file ends, so the records that wait for the end are given") {
  const Sandbox box;
  box.write("p.rql", "DECLARE v INTEGER STREAM a, 1/2 FILE '-' WITH (format = 'text')\n"
                     "SELECT SUM(v) STREAM total FROM a EVERY ALL\n"
                     "SELECT SUM(v) STREAM blocks FROM a EVERY 3 PARTIAL\n"
                     "SELECT SUM(v) STREAM runs FROM a WHILE v > 1\n");
  box.output("(yes 2 || true) | rql run p.rql --duration 2s");
  CHECK(rows_of(box, "total") + rows_of(box, "blocks") + rows_of(box, "runs") == "8\n6 2\n8\n");
}

TEST_CASE("a FIFO whose writer leaves ends, whatever the duration") {
  const Sandbox box;
  box.write("p.rql", "DECLARE v INTEGER STREAM a, 1/10 FILE 'feed.txt'\nSELECT v STREAM x FROM a");
  box.output("mkfifo feed.txt");
  for (const char* options : {"", "--loop"}) {
    box.output(format("echo 1 2 >feed.txt & rql run p.rql --duration 1h --overwrite {}", options));
    CHECK(rows_of(box, "x") == "1 2\n");
  }
}

} // namespace
} // namespace rql::test
