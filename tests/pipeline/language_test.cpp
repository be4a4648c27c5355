// Constants, durations and the forms of function, as the commands meet it.
#include "tests/support/sandbox.hpp"

using namespace rql::test;

namespace {

struct Signal : Sandbox {
  Signal() { write("ramp.txt", "0 1 2 3 4 5 6 7 8 9 10 11 12"); }

  /// What the compiler says of these statements, and whether it accepts them.
  Outcome compile(const std::string& statements, const std::string& options = "") const {
    write("q.rql", "DECLARE x DOUBLE, n INTEGER STREAM a, 1/4 FILE 'ramp.txt'\n" + statements);
    return run("rql compile q.rql " + options);
  }
};

} // namespace

TEST_CASE_FIXTURE(Signal, "every command that compiles takes --set and --source") {
  write("q.rql", "LET K = 2 DECLARE x INTEGER STREAM a, 1/4 SELECT sum(x) STREAM q FROM a EVERY ?K");
  const std::string changes = " q.rql --set K=1s --source a=ramp.txt";
  CHECK(output("rql run" + changes + " --print q --format csv") == "index,q_0\n0,6\n1,22\n2,38\n");
  CHECK_CONTAINS(output("rql compile" + changes), "STREAM_EVERY(4)");
  CHECK(output("xretractor -c" + changes) == output("rql compile" + changes));
  CHECK_CONTAINS(output("rql verify" + changes), "no optional pass changes a value");
  CHECK(run("rql compile q.rql --set K").code == 2);
  CHECK_CONTAINS(run("rql compile q.rql --set K=3 --set K=1s").err, "--set gives 'K' both '3' and '1s'");
  CHECK_CONTAINS(run("rql declare a.csv --with skip=1 --with skip=2").err, "--with gives 'skip' more than once");
  CHECK_CONTAINS(run("rql compile q.rql --set J=1").err, "the plan has no constant of that name");
}

TEST_CASE_FIXTURE(Signal, "the passes for calls and durations cannot be switched off") {
  for (const char* const pass : {"resolveCallForms", "readSettings", "resolveDurations", "checkCallSettings"})
    CHECK_CONTAINS(compile("", std::string("--disable ") + pass).err, "cannot be disabled");
}

TEST_CASE_FIXTURE(Signal, "a plan of every form can be saved and resumed between the passes that shape it") {
  const std::string whole =
      compile("SELECT diff(quantile(ema(x, 20ms), 1/3)), MAX(time() : 1s) STREAM q FROM a EVERY 2s\n"
              "SELECT holdoff(r[0] : 1min) STREAM r FROM resample(a, 1e1)")
          .out;
  CHECK_CONTAINS(whole, "RECURRENCE(holdoff,rows=6)");
  for (const std::string pass : {"resolveCallForms", "readSettings", "resolveStreamIntervals", "checkCallSettings"}) {
    output("rql compile q.rql --stop-after " + pass + " >saved.json");
    CHECK(output("rql compile saved.json --start-after " + pass) == whole);
  }
}

TEST_CASE_FIXTURE(Signal, "a long floating AVG or SUMC gets one note, which names the faster function") {
  const std::string said = compile("SELECT AVG(x + $ : 1000), SUMC(x : 250s) STREAM g[3] FROM a").err;
  CHECK_CONTAINS(said, "q.rql:2:8: note: a floating AVG");
  CHECK_CONTAINS(said, "write mean(... : 1000)");
  CHECK_CONTAINS(said, "write sum(... : 1000)");
  CHECK(said.find("floating AVG") == said.rfind("floating AVG"));
  CHECK(compile("SELECT AVG(x : 999), AVG(n : 1000), MAX(x : 1000), AVG(x) STREAM q FROM a EVERY 1000").err.empty());
}

TEST_CASE_FIXTURE(Signal, "a generator whose wildcards cannot fit is refused before it is expanded") {
  for (const char* const statements :
       {"SELECT a[_]+$ STREAM o[500000] FROM a@(1,60000)",
        "SELECT * STREAM w FROM a@(1,60000) SELECT rms(w[_]+$) STREAM o[500000] FROM w EVERY 1s",
        "SELECT * STREAM o[900] FROM g[$-$] SELECT w[_]+$ STREAM g[2] FROM w\n"
        "SELECT v[_] STREAM w FROM v SELECT * STREAM v FROM a@(1,60000)"})
    CHECK_CONTAINS(compile(statements, "--stop-after expandStreamGenerators").err, "size budget");
}
