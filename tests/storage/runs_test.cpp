// The programs themselves, killed, short of room, or started twice.
#include "fixtures.hpp"

using namespace rql::test;

namespace {

/// `y` counts 1, NULL, 3 for ever, and `z` is twice that.
void write_plan(const Sandbox& box) {
  box.write("in.txt", "1 NULL 3");
  box.write("p.rql", "STORAGE 'out'\n"
                     "DECLARE v INTEGER STREAM x, 1/1000 FILE 'in.txt'\n"
                     "SELECT v STREAM y FROM x\n"
                     "SELECT 2*v STREAM z FROM x FILE 'z.bin'\n");
}

/// Checks that `y` holds its pattern, and gives the number of its records.
std::size_t checked_count(const Sandbox& box) {
  const std::string values = stored(box.path("out/y"));
  std::string expected;
  while (expected.size() < values.size()) expected += "1 - 3 ";
  CHECK(expected.starts_with(values));
  return (values.size() + 1) / 2;
}

} // namespace

TEST_CASE("after kill -9 a staged run has left the old results, and the next one clears up") {
  const Sandbox box;
  write_plan(box);
  box.output("rql run p.rql");
  box.run("rql run p.rql --loop --duration 1000000 & until test -s out/.rql-*/z.bin || ! kill -0 $!; do :; done; kill "
          "-9 $!; "
          "wait");
  CHECK_CONTAINS(listing(box.path("out")), ".journal");
  CHECK(box.output("rql cat z --storage out --data out/z.bin --format csv") == "index,z_0\n0,2\n1,\n2,6\n");
  box.output("rql run p.rql --loop --duration 1");
  CHECK(listing(box.path("out")) ==
        "y y.desc y.meta y.rql.json y.shadow z.bin z.bin.meta z.bin.shadow z.desc z.rql.json");
  CHECK(checked_count(box) == 1000);
}

TEST_CASE("a live run keeps a second one out, can be read meanwhile, and leaves a prefix when killed") {
  const Sandbox box;
  write_plan(box);
  const Outcome outcome =
      box.run("rql run p.rql --loop --realtime & until test -s out/y || ! kill -0 $!; do sleep 0.01; done\n"
              "rql run p.rql; echo $?; xretractor p.rql -k -m 2; echo $?\n"
              "rql cat out/y --first 1 --format csv; kill -9 $!; wait");
  CHECK(outcome.out == "1\n71\nindex,y_0\n0,1\n");
  CHECK_CONTAINS(outcome.err, "another run is writing 'out/y'");
  CHECK(checked_count(box) > 0);
}

TEST_CASE("a write that the system refuses is reported, and costs a staged run nothing") {
  const Sandbox box;
  write_plan(box);
  box.output("rql run p.rql");
  const Outcome staged = box.run("ulimit -f 64; rql run p.rql --loop --duration 100");
  CHECK(staged.code == 1);
  CHECK_CONTAINS(staged.err, "cannot write 'out/");
  CHECK_FALSE(contains(listing(box.path("out")), ".rql-"));
  CHECK(checked_count(box) == 3);

  const Outcome in_place = box.run("ulimit -f 64; xretractor p.rql -k -f -m 100000");
  CHECK(in_place.code == 5);
  CHECK_CONTAINS(in_place.err, "File too large");
  checked_count(box);
}

// CTest runs it as a test of its own, which it can report as skipped.
TEST_CASE("on a real disk that fills up, the old results stay" * doctest::skip()) {
  const Sandbox box;
  write_plan(box);
  const std::string on_small_disk = "mkdir -p out && unshare -rm bash -c 'mount -t tmpfs -o size=7m tmpfs out && ";
  if (box.run(on_small_disk + "true'").code != 0) {
    MESSAGE("not tried: this user may not mount a tmpfs");
    return;
  }
  const Outcome outcome =
      box.run(on_small_disk + "rql run p.rql; rql run p.rql --loop --duration 2000; echo $?; ls -A out | wc -l;"
                              "rql cat out/y --format csv'");
  CHECK(outcome.out == "1\n10\nindex,y_0\n0,1\n1,\n2,3\n");
  CHECK_CONTAINS(outcome.err, "No space left on device");
}

TEST_CASE("a large file has the same bytes on a memory file system as on any other") {
  const Sandbox box;
  box.write("in.txt", "1 2 3 4 5 6 7");
  box.write("p.rql", "DECLARE v INTEGER STREAM x, 1/1000 FILE 'in.txt'\nSELECT v, v+1, v+2 STREAM y FROM x\n");
  box.output("rql run p.rql --loop --duration 601 --storage here --threads 1");
  box.output("there=$(mktemp -dp /dev/shm) && trap 'rm -r $there' EXIT &&"
             "rql run p.rql --loop --duration 601 --storage $there --threads 3 && diff -r here $there");
  CHECK(box.read("here/y").size() == 601'000 * 12);
}

TEST_CASE("an output never replaces the plan") {
  const Sandbox box;
  const std::string plan = "DECLARE v INTEGER STREAM x, 1 FILE 'in.txt'\nSELECT v STREAM y FROM x FILE './p.rql'\n";
  box.write("in.txt", "1 2");
  box.write("p.rql", plan);
  CHECK_CONTAINS(box.run("rql run p.rql --overwrite").err, "which is the plan");
  CHECK(box.run("xretractor p.rql -k -m 2").code == 71);
  CHECK(box.read("p.rql") == plan);
  CHECK(listing(box.path()) == "in.txt p.rql");
}

TEST_CASE("neither program erases a recording or a plain file") {
  const Sandbox box;
  box.write("in.txt", "7");
  box.write("live.rql", "DECLARE v INTEGER STREAM port, 1 FILE 'feed.txt'\nSELECT v STREAM y FROM port\n");
  box.write("file.rql", "DECLARE v INTEGER STREAM x, 1 FILE 'in.txt'\nSELECT v STREAM y FROM x\n");
  box.output("mkfifo feed.txt");
  const auto record = [&](const std::string& command) { box.output("echo 1 NULL 3 >feed.txt & " + command); };
  const std::string xretractor = "xretractor -k -f -u ";

  SUBCASE("xretractor, over that of rql run") {
    record("rql run live.rql");
    box.output(xretractor + "file.rql; " + xretractor + "file.rql");
    CHECK_FALSE(box.exists("y.old1"));
  }
  SUBCASE("xretractor, over its own") {
    record(xretractor + "live.rql");
    record(xretractor + "live.rql");
  }
  SUBCASE("xretractor, with the stream now in memory") {
    record("rql run live.rql");
    box.output("sed -i '2s/$/ VOLATILE/' file.rql; " + xretractor + "file.rql");
  }
  SUBCASE("rql run, over that of xretractor") {
    record(xretractor + "live.rql");
    box.output("rql run file.rql");
  }
  SUBCASE("rql run, over one from before recordings had labels") {
    record(xretractor + "live.rql");
    box.output("rm y.rql.json; rql run file.rql; rql run file.rql");
    CHECK_FALSE(box.exists("y.old1"));
  }
  CHECK(stored(box.path("y.old0")) == "1 - 3");

  box.write("notes", "Buy milk");
  const Outcome refused =
      box.run("sed 's/STREAM y/STREAM notes/; s/VOLATILE//' file.rql >notes.rql; " + xretractor + "notes.rql");
  CHECK(refused.code == 71);
  CHECK_FALSE(contains(refused.err, "--overwrite"));
  CHECK_CONTAINS(box.run("rql run notes.rql").err, "--overwrite would replace the file");
  CHECK(box.read("notes") == "Buy milk");
}

TEST_CASE("xretractor deletes a DISPOSABLE source only once it has read it") {
  const Sandbox box;
  box.write("in.txt", "1 2 3 4 5");
  box.write("p.rql", "DECLARE v INTEGER STREAM x, 1 FILE 'in.txt' DISPOSABLE\nSELECT v STREAM y FROM x\n");
  box.output("xretractor p.rql -k -f -m 3");
  CHECK(box.exists("in.txt"));
  for (const char* ending : {"-u", "-m 6", "-m 20"}) {
    box.write("in.txt", "1 2 3 4 5");
    box.output(std::string("xretractor p.rql -k -f ") + ending);
    CHECK_FALSE(box.exists("in.txt"));
  }
}

TEST_CASE("each stretch tells the digests of the files that its functions read") {
  const Sandbox box;
  box.write("in.txt", "1 2 3");
  box.write("p.rql", "DECLARE v DOUBLE STREAM x, 1 FILE 'in.txt'\nSELECT fir(v, 'taps.txt') STREAM y FROM x\n");
  const auto digest_after = [&](const std::string& taps) {
    box.write("taps.txt", taps);
    return box.output("rql run p.rql --append; sha256sum taps.txt").substr(0, 64);
  };
  const std::string first = digest_after("2");
  const std::string second = digest_after("3");
  CHECK(box.output("rql cat y --about | grep '^files\\|^Before'") ==
        "files      path taps.txt, sha256 " + second + "\nBefore index 3:\nfiles      path taps.txt, sha256 " + first +
            "\n");
}
