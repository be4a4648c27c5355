// Threads, parts and verification: ways of computing a plan that must all agree.
#include <map>

#include "core/pipeline/compile.hpp"
#include "core/run/run.hpp"
#include "tests/run/support.hpp"
#include "tests/support/observer.hpp"

namespace rql::test {
namespace {

const std::string streams = "SELECT AVG(v : 50), MIN(v : 3) STREAM smooth FROM a\n"
                            "SELECT * STREAM woven FROM (a>7)#b\n"
                            "SELECT * STREAM rare FROM woven-1/7\n"
                            "SELECT v*w STREAM x FROM a+b\n"
                            "RULE big ON x WHEN x[0] > 9000 DO DUMP -40 TO 60\n";

/// Writes numbers with a NULL now and then, and gives a plan that reads them.
std::string prepare(const Sandbox& box, std::string_view first_file, int records) {
  std::string text;
  for (int each = 0; each < records; ++each) text += each % 97 == 5 ? "NULL\n" : format("{}\n", each * 37 % 101);
  box.write(first_file, text);
  box.write("b.txt", text);
  return format("DECLARE v INTEGER STREAM a, 1/360 FILE '{}'\nDECLARE w INTEGER STREAM b, 1/250 FILE '{}'\n{}",
                box.path(first_file), box.path("b.txt"), streams);
}

plan::Plan compiled(const pipeline::Deployment& deployment, const std::string& text) {
  return pipeline::compile(deployment, {"q.rql", text}, [](const Diagnostic&) {});
}

/// For each stream its bytes and its NULL marks, and for each rule its firings.
using Transcript = std::map<std::string, std::string>;

void add_run(Transcript& transcript, const plan::Plan& plan, const pipeline::Deployment& deployment,
             run::Options options) {
  const auto on_records = [&](std::string_view stream, const value::Records& records) {
    const std::size_t slots = records.count * (stream == "smooth" ? 2 : 1);
    transcript[std::string(stream)].append(reinterpret_cast<const char*>(records.bytes),
                                           slots * (stream == "smooth" ? 8 : 4));
    std::string& marks = transcript[format("{} marks", stream)];
    records.valid == nullptr ? marks.append(slots, 1) : marks.append(records.valid, records.valid + slots);
  };
  const auto on_firing = [&](std::string_view, std::string_view rule, std::int64_t index) {
    transcript[std::string(rule)] += format("{} ", index);
  };
  test::Observer observer(plan, on_records, on_firing);
  options.sinks = {&observer};
  run::run(plan, deployment, options, [](const Diagnostic&) {});
}

TEST_CASE("records, NULL marks and firings are the same for any share unit, threads and parts") {
  const Sandbox box;
  const pipeline::Deployment deployment;
  // The CSV file is too long to be kept whole, so it is read in order.
  for (const auto& [file, records] : {std::pair("a.txt", 3'000), std::pair("a.csv", 70'000)}) {
    const plan::Plan plan = compiled(deployment, prepare(box, file, records));
    for (run::Options options :
         {run::Options{}, run::Options{.ending = run::Ending::limit, .duration = records / 150}}) {
      Transcript whole;
      options.threads = 1;
      add_run(whole, plan, deployment, options);
      REQUIRE(whole.size() == 9);
      for (const auto& [threads, share_unit, parts] :
           {std::tuple(3, 17, 1), std::tuple(1, 0, 2), std::tuple(2, 500, 7)}) {
        Transcript joined;
        options.threads = threads;
        options.share_unit = share_unit;
        for (options.part = {1, parts}; options.part->index <= parts; ++options.part->index)
          add_run(joined, plan, deployment, options);
        CHECK((joined == whole));
      }
    }
  }
}

TEST_CASE("stored and printed results are the same for any number of threads") {
  const Bench bench("");
  bench.write("q.rql", prepare(bench, "a.txt", 300'000));
  bench.output("sed /RULE/d q.rql >plain.rql; for n in 1 4; do rql run plain.rql --threads $n --storage plain$n && "
               "rql run q.rql --threads $n --storage all$n --print x --print rare --format jsonl >all$n.jsonl; done");
  CHECK(bench.output("diff -r -x '.*' plain1 plain4 && diff -r -x '.*' all1 all4 && cmp all[14].jsonl").empty());
}

TEST_CASE("with threads, the first bad value is the one that is reported, and each counts once") {
  const Bench bench("DECLARE v INTEGER STREAM a, 1 FILE 'a.txt'\nSELECT MAX(v : 2000) STREAM x FROM a\n");
  bench.output("seq 1000000 | sed '400000,$s/999$/x/' >a.txt");
  CHECK_CONTAINS(bench.run("rql run q.rql --threads 8").err, "a.txt:400999:1");
  const Outcome lenient = bench.run("rql run q.rql --threads 8 --on-bad-value null");
  CHECK_CONTAINS(lenient.err, "a.txt:400999:1");
  CHECK_CONTAINS(lenient.err, "600 bad values");
}

TEST_CASE("the parts' files, joined, are the whole run's, and a dump reaches across a cut") {
  const Bench bench("DECLARE v INTEGER STREAM a, 1 FILE 'a.txt'\nSELECT * STREAM x FROM a>1\n"
                    "RULE three ON x WHEN x[0] = 3 DO DUMP -3 TO 4\n");
  bench.output("for i in 1 2 3 4 5 6 7 8 9; do rql run q.rql --part $i/9 --storage part$i || exit; done");
  CHECK(bench.integers("part?/x") == "1 2 3 4 5 6");
  CHECK(bench.integers("part?/x_three_dump.tmp") == "0 1 2 3 4 5 6");
}

TEST_CASE("a plan that cannot be split says why") {
  const Bench bench("ROTATION 'count'\nDECLARE v INTEGER STREAM a, 1 FILE 'a.txt' DISPOSABLE\n"
                    "DECLARE v INTEGER STREAM b, 1 FILE 'feed'\nSELECT v STREAM x FROM a RETENTION 5 2\n"
                    "RULE r ON x WHEN x[0] > 0 DO DUMP 0 TO 1 RETENTION 3\n");
  const Outcome outcome = bench.run("mkfifo feed; rql run q.rql --part 1/2");
  CHECK(outcome.code == 1);
  for (const char* reason :
       {"has ROTATION", "is DISPOSABLE", "live source", "RETENTION segments", "DUMP with RETENTION"})
    CHECK_CONTAINS(outcome.err, reason);
  for (const char* bad : {"0/2", "3/2", "1", "1/0", "a/b"})
    CHECK(bench.run(format("rql run q.rql --part {}", bad)).code == 2);
}

TEST_CASE("verifying a sound plan finds nothing and writes nothing") {
  const Bench bench("");
  bench.write("q.rql", prepare(bench, "a.txt", 1'000));
  CHECK_CONTAINS(bench.output("rql verify q.rql"), "same     deduplicateSubstrats");
  CHECK_CONTAINS(bench.output("rql verify q.rql --loop --duration 10"), "no optional pass changes a value");
  CHECK(bench.output("ls -A | xargs") == "a.txt b.txt q.rql\n");
}

TEST_CASE("verifying names a third-party pass that changes a value, and no other") {
  const Bench bench("DECLARE v INTEGER STREAM a, 1 FILE 'a.txt'\nSELECT v / 2 * 2 STREAM even FROM a VOLATILE\n"
                    "SELECT * STREAM later FROM even>1\n");
  bench.write("a.txt", "2 4 7 9");
  const Outcome outcome = bench.run("rql verify q.rql --plugin " + build_path("tests/run/libcancel_division.so"));
  CHECK(outcome.code == 1);
  CHECK_CONTAINS(outcome.out, "DIFFERS  cancelDivision: stream 'even', record 2, field 'even_0': 7 with it, 6 without");
  CHECK(outcome.out.find("DIFFERS") == outcome.out.rfind("DIFFERS"));
  CHECK_CONTAINS(outcome.err, "--disable cancelDivision");
}

} // namespace
} // namespace rql::test
