// The protocol, and clients that do not keep to it or do not keep up.
#include "apps/server/ipc/message.hpp"
#include "tests/server/support.hpp"

using namespace rql;
using namespace rql::test;

TEST_CASE("a message is taken only once it is whole") {
  const ipc::Message message{"add", {"two\nlines", "", std::string(1, '\0')}};
  const std::string bytes = ipc::encoded(message);
  CHECK(bytes.starts_with("rql/1 add 9 0 1\ntwo"));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    std::string_view start = std::string_view(bytes).substr(0, size);
    CHECK(!ipc::take_message(start, 10));
    CHECK(start.size() == size);
  }
  const std::string twice = bytes + bytes;
  std::string_view rest = twice;
  CHECK((ipc::take_message(rest, 10) == message));
  CHECK(rest == bytes);
  CHECK_THROWS_AS(ipc::take_message(rest, 9), ipc::Failure);
}

TEST_CASE("what cannot be a message is refused before more of it comes") {
  const std::string endless_line = "rql/1 " + std::string(300, 'a');
  for (std::string_view bytes : std::initializer_list<std::string_view>{
           "G", "rql/2 hello\n", "rql/1\n", "rql/1 Hello\n", "rql/1 add -1\n", "rql/1 add 1x\n", "rql/1 add 60 60\n",
           "rql/1 add 1 18446744073709551615\n", "rql/1 add 99999999999999999999\n", endless_line})
    CHECK_THROWS_AS(ipc::take_message(bytes, 100), ipc::Failure);
  CHECK_THROWS_AS(ipc::records_in({"records", {"0", "2", "1234", ""}}, {{"v", {Type::integer}}}), ipc::Failure);
}

TEST_CASE("clients that send rubbish, stall or vanish are dropped with a reason, and the run loses nothing") {
  const Station station("DECLARE v INTEGER STREAM a, 1 FILE 'feed.txt'\nSELECT * STREAM q FROM a@(1,1000)\n");
  station.write("clients.py", R"py(
import glob, os, socket, subprocess

def connect(request):
    client = socket.socket(socket.AF_UNIX)
    client.connect(glob.glob("*.socket")[0])
    client.sendall(request)
    return client

def last_words(client):
    print(client.makefile("rb").read().rsplit(b"\n", 1)[-1].decode())

os.chdir(f"{os.environ['TMPDIR']}/rql-{os.geteuid()}")
for request in (b"GET /", b"rql/9 hello\n", b"rql/1 dance\n", b"rql/1 add\n", b"rql/1 reset 1 99999999999\n"):
    last_words(connect(request))
half = connect(b"rql/1 add 5\nSE")
half.shutdown(socket.SHUT_WR)
last_words(half)

connect(b"rql/1 follow 1\nq").close()
stalled = connect(b"rql/1 follow 1\nq")
stalled.recv(1)
fed = 0
while b"behind" not in open("../xretractor.log", "rb").read():
    os.write(3, b"1 " * 200)
    fed += 200
    while f" {fed} ".encode() not in subprocess.check_output(["xqry", "-d"]):
        pass
print(stalled.makefile("rb").read().rsplit(b"\n", 1)[-1].decode())
print(os.path.getsize("../work/q") == (fed - 999) * 4000)

silent = [connect(b"") for _ in range(40)]
print(subprocess.run(["xqry", "-k"]).returncode)
)py");
  CHECK(station.script("open_feed; ulimit -n 64; serve q.rql -f; python3 clients.py; wait $server") ==
        "protocol_errora message starts with 'rql/1'\n"
        "protocol_errorthe only version of the protocol known here is rql/1\n"
        "protocol_errorthere is no request 'dance'\n"
        "protocol_errorthe message 'add' has too few parts\n"
        "protocol_errorthe message is larger than the limit of 16781312 bytes\n"
        "protocol_errorthe request is cut short\n"
        "laggingthe subscriber fell more than 100 records behind\nTrue\n0\n");
}

TEST_CASE("a directory for sockets that others can enter is not used") {
  const std::string said = Station().script(R"sh(
    mkdir -m 755 "$TMPDIR/rql-$(id -u)"
    try xretractor q.rql -k -x | head -1 | cut -c-2
    try xretractor q.rql -k -f -m 3; values q)sh");
  CHECK(said.starts_with("5 \n0 warning: "));
  CHECK(said.ends_with("another user could enter it, so this run is not served\n0,10 1,20\n"));
}
