// What SciPy cannot check of the functions of signal processing: their other types, and their refusals.
#include <rql/format.hpp>

#include "driving.hpp"
#include "tests/support/sandbox.hpp"

namespace rql::test {
namespace {

/// The records of a stream, without the heading, each after a blank.
std::string records_of(std::string_view fields, std::string_view data, std::string_view items,
                       std::string_view from = "a") {
  const Sandbox box;
  box.write("a.txt", data);
  box.write("q.rql",
            format("DECLARE {} STREAM a, 1 FILE 'a.txt'\nSELECT {} STREAM b FROM {} VOLATILE\n", fields, items, from));
  return box.output("set -o pipefail; rql run q.rql --print b --format csv --exact | tail -n +2 | cut -d, -f2- | paste "
                    "-sd' ' | tr -d '\\n'");
}

TEST_CASE("whole and rational values stay exact, and are NULL where they do not fit") {
  CHECK(records_of("x INTEGER, y INTEGER", "-7 2\n7 -2\n1 0\n-2147483648 -1\n2147483647 NULL\n",
                   "mod(x, y), least(x, y), greatest(x, 0.5), diff(x), coalesce(y, x)") ==
        "-1,-7,0.5,,2 1,-2,7,14,-2 ,0,1,-6,0 0,-2147483648,0.5,,-1 ,,2147483600,,2147483647");
  CHECK(records_of("x BYTE, y UINT", "5 5\n3 3\n", "diff(x), diff(y), previous(x)") == ",, -2,,5");
  CHECK(records_of("x INTEGER", "1\n2\n5\n", "mod(AVG(x : 2), 1), diff(AVG(x : 2)), least(AVG(x : 2), 2)") ==
        "1/2,,3/2 1/2,2/1,2/1");
  CHECK(records_of("x INTEGER", "2147483647\n2147483647\n", "sum(x), last(x)", "a EVERY 2") == "4294967294,2147483647");
}

TEST_CASE("functions that only pass values on take text") {
  CHECK(records_of("s STRING[4]", "ab\nNULL\ncd\n",
                   "first(s : 2), last(s : 2), count(s : 2), ffill(s), previous(s), if(isnull(s), 'no', s)") ==
        "ab,ab,1,ab,,no cd,cd,1,cd,ab,cd");
}

TEST_CASE("equal values have a variance of exactly 0") {
  Signal x(40, 1e9 + 0.1);
  x[0] = 1e300;
  x[9] = null;
  const Signal variances = Driver(bundled(), "variance", {{}, 1, 13}).run(x, cuts_of(40));
  CHECK(Signal(variances.begin() + 1, variances.end()) == Signal(27, 0.0));
}

TEST_CASE("an offset is no power, and finite values give no NaN") {
  CHECK(records_of("x DOUBLE", "100 100 100 100", "bandpower(x, 0.25, 0.5 : 4)") == "0");
  CHECK(records_of("x DOUBLE", "1e200 3e200 -1e200", "stddev(x : 3), skewness(x : 3), kurtosis(x : 3)") == "inf,,");
}

TEST_CASE("a bad setting is refused at its place") {
  const auto refused = [](std::string_view name, std::vector<host::OptionValue> settings, std::int64_t width = 1) {
    return refusal_of(bundled(), name, {std::move(settings), {1, 100}, width});
  };
  CHECK(refused("lowpass", {50.0}) ==
        "0: the frequency must be above 0 and below 50 Hz, which is half the rate, not 50 Hz");
  CHECK(refused("highpass", {0.0}).starts_with("0: the frequency"));
  CHECK(refused("bandpass", {20.0, 10.0}).starts_with("1: the band's high edge"));
  CHECK(refused("bandstop", {10.0, 20.0, 1e9}).starts_with("2: the order must be from 1 to 64"));
  CHECK(refused("notch", {10.0, 0.1}).starts_with("1: q must be above 0.2"));
  CHECK(refused("ema", {1.5}).starts_with("0: alpha must be"));
  CHECK(refused("quantile", {95.0}).starts_with("0: a quantile must be"));
  CHECK(refused("bandpower", {1.0, 51.0}).starts_with("1: the frequency"));
  CHECK(refused("bandpower", {1.0, 2.0}, 2'000'000'011).starts_with("call: 'bandpower' would need"));
  CHECK(refused("resample", {16000.0}).starts_with("0: the ratio of the two intervals is 1600000/1"));
  CHECK(refused("interpolate", {-1.0}).starts_with("0: the interval must be above 0"));
  CHECK(refused("spectrum", {1e9, 1.0}).starts_with("0: the size must be"));
  CHECK(refused("spectrum", {8.0, 0.0}).starts_with("1: the hop must be"));
  CHECK(refused("coherence", {8.0, 8.0}, 3).starts_with("call: 'coherence' needs a stream of two slots"));
}

TEST_CASE("a duration is no count and no frequency, and a setting has no name") {
  const Sandbox box;
  const auto said = [&](const std::string& select) {
    box.write("q.rql", "DECLARE x DOUBLE STREAM a, 1/100\nLET T = 2s\n" + select);
    return box.run("rql compile q.rql").err;
  };
  CHECK_CONTAINS(said("SELECT lowpass(x, 1, ?T) STREAM q FROM a"), "that time holds 200 records");
  CHECK_CONTAINS(said("SELECT lowpass(x, 100ms) STREAM q FROM a"), "in hertz, not a duration");
  for (const std::string call : {"notch(x, 5, 30s)", "quantile(x, 500ms : 3)", "lowpass(x, 2 * ?T)"})
    CHECK_CONTAINS(said("SELECT " + call + " STREAM q FROM a"), "not a duration");
  CHECK(said("SELECT lowpass(x, 1 / ?T) STREAM q FROM resample(a, 20ms)") == "");
  CHECK_CONTAINS(said("SELECT lowpass(x, 1, order = 2) STREAM q FROM a"), "leave out 'order ='");
}

TEST_CASE("a list is a setting, in place, from a LET or from outside") {
  const Sandbox box;
  box.write("a.txt", "8 0 0 0");
  const auto run = [&](const std::string& statements, std::string_view options = "") {
    box.write("q.rql",
              "DEFAULT VOLATILE\nDECLARE x DOUBLE STREAM a, 1 FILE 'a.txt'\n" + statements + " STREAM b FROM a");
    const Outcome outcome = box.run(format("rql run q.rql --print b --format csv {}", options));
    return outcome.code == 0 ? outcome.out.substr(outcome.out.find('\n') + 1) : outcome.err;
  };
  CHECK(run("LET K = 2\nSELECT fir(x, [0.25, 1/2, -?K,])") == "0,2\n1,4\n2,-16\n3,0\n");
  CHECK(run("LET S = [[2, 0, 0, 2, -1, 0],\n [1, 1, 0, 1, 0, 0]]\nSELECT sosfilt(x, ?S)") == "0,8\n1,12\n2,6\n3,3\n");
  CHECK(run("LET T = [1]\nSELECT fir(x, ?T)", "--set 'T=[0, 1e-1]'") == "0,0\n1,0.8\n2,0\n3,0\n");
  // A listing shows these two alike.
  CHECK(run("SELECT fir(x, [1, 0, 0, 0, 0, 0, 0]) - fir(x, [0, 1, 0, 0, 0, 0, 0])") == "0,8\n1,-8\n2,0\n3,0\n");

  CHECK_CONTAINS(run("LET T = [1]\nSELECT fir(x, ?T)", "--set 'T=[1, nan]'"), "must be a list of finite numbers");
  for (const auto& [item, message] : {std::pair("fir(x, [])", "at least one number"),
                                      {"fir(x, [1 2])", "expected ',' or ']'"},
                                      {"fir(x, [1, 2ms])", "is a duration"},
                                      {"fir(x, [[1, 2], [3]])", "this row has 1 numbers, but the first has 2"},
                                      {"fir(x, 2 * [1, 2])", "computes with a list"},
                                      {"x + [1]", "can only be a function's setting"},
                                      {"Abs([1])", "can only be a function's setting"},
                                      {"lowpass(x, [0.1])", "must be a number"},
                                      {"sosfilt(x, [1, 2, 3])", "each section has six"},
                                      {"lfilter(x, 1, [0, 1])", "cannot divide by the first term of a"}})
    CHECK_CONTAINS(run(format("SELECT {}", item)), message);
  CHECK_CONTAINS(run("LET T = [1]\nSELECT mean(x : ?T)"), "is a list, and one number is needed here");
}

TEST_CASE("ema survives a step that is too large for a DOUBLE") {
  CHECK(Driver(bundled(), "ema", {{0.5}, 1}).run({1.7e308, -1.7e308, 2}, cuts_of(1)) == Signal{1.7e308, 0, 1});
}

TEST_CASE("coefficients are read as people save them, or refused with the line") {
  const Sandbox box;
  const host::CallSite site{{box.path("c.txt")}, 1};
  for (const char* text : {"1\n-2\n.5\n", "\xEF\xBB\xBF# taps\r\n+1\r\n\r\n-2e0 # two\r\n0.5", "1\r-2\r0.5\r",
                           "1\t-2  0.5", "1, -2,0.5,\n"}) {
    box.write("c.txt", text);
    CHECK(Driver(bundled(), "fir", site).run({1, 0, 0, 0}, cuts_of(1)) == Signal{1, -2, 0.5, 0});
  }
  const auto refused = [&](std::string_view name, std::string_view text) {
    box.write("c.txt", text);
    return refusal_of(bundled(), name, site);
  };
  CHECK_CONTAINS(refused("fir", "0,25\n0,5\n"), "has 2 numbers");
  for (const char* text : {"0.2\n#DIV/0!\n0.6", "0.2,#N/A,0.6", "0.2 #NAME? 0.6"})
    CHECK_CONTAINS(refused("fir", text), "is not a finite number");
  CHECK_CONTAINS(refused("fir", "0,25\n"), "one number or two");
  CHECK_CONTAINS(refused("fir", "0,25 0,5"), "has '25 0', which is not a finite number");
  CHECK_CONTAINS(refused("fir", "1\r\nnan\r\n"), "0: line 2 of");
  CHECK_CONTAINS(refused("fir", "# nothing\n"), "holds no numbers");
  CHECK_CONTAINS(refused("fir", std::string("1\0\n\0", 4)), "UTF-16");
  CHECK_CONTAINS(refused("sosfilt", "1 2 1 1 0\n"), "has 5 numbers, but a section has six");
  CHECK_CONTAINS(refused("sosfilt", "1 2 1 0 0 0\n"), "has 0 for a0");
  CHECK_CONTAINS(refusal_of(bundled(), "fir", {{box.path("missing")}, 1}), "No such file");
  CHECK_CONTAINS(refusal_of(bundled(), "fir", {{box.path()}, 1}), "not a regular file");
}

} // namespace
} // namespace rql::test
