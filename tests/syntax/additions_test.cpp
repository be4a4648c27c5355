// Constants, durations, EVERY, WITH and the kinds of source.
#include "tests/syntax/parsing.hpp"

using namespace rql;
using namespace rql::test;

namespace {

std::string source(const std::string& rest) { return "DECLARE v BYTE STREAM a, " + rest + "\n"; }

std::string typed_value(const std::string& let, const std::string& use = "?X") {
  const plan::Plan plan = parse(let + "\n" + with_item(use));
  const plan::NodeId constant = plan.operands(plan::fields(plan, plan.find("q"))[0])[0];
  return std::string(name_of(plan::shape(plan, constant).type)) + " " + present::program(plan, constant);
}

std::string refusal_of(const std::string& text, const syntax::Overrides& overrides) {
  try {
    syntax::parse({"q.rql", text}, {}, overrides);
  } catch (const Error& error) {
    return error.what();
  }
  return "none";
}

} // namespace

TEST_CASE("a constant may stand wherever a number does") {
  CHECK(listed("LET N = 3 LET DT = 1/4; let G = -0.5\nLET K : INTEGER = 6/2 LET Z = 0 LET H = 0.5\n"
               "DECLARE v INTEGER[?N], s STRING[?K] STREAM a, ?DT DEVICE 'p' TIMEOUT ?Z\n"
               "SELECT a[?Z+$]*?G, -?G, -?N^2, ?N/?K, AVG(v[0] : ?N), str(1 : ?N), '?N' STREAM q[?N]\n"
               "FROM a@(?N,-?K)>?K-?H&?K%?DT RETENTION ?N ?Z RULE r ON q WHEN 1 DO DUMP -?N TO ?Z RETENTION ?K") ==
        listed("DECLARE v INTEGER[3], s STRING[3] STREAM a, 1/4 DEVICE 'p' TIMEOUT 0\n"
               "SELECT a[0+$]*-0.5, 0.5, -3^2, 3/3, AVG(v[0] : 3), str(1 : 3), '?N' STREAM q[3]\n"
               "FROM a@(3,-3)>3-0.5&3%1/4 RETENTION 3 0 RULE r ON q WHEN 1 DO DUMP -3 TO 0 RETENTION 3"));
}

TEST_CASE("an annotated constant converts from its text") {
  CHECK(typed_value("LET X : INTEGER = 6.0") == "INTEGER PUSH_VAL(6)");
  CHECK(typed_value("LET X : UINT = 4000000000") == "UINT PUSH_VAL(4000000000)");
  CHECK(typed_value("LET X : UINT = 0", "-?X") == "UINT PUSH_VAL(0)");
  CHECK(typed_value("LET X : RATIONAL = 0.2") == "RATIONAL PUSH_VAL(1/5)");
  CHECK(typed_value("LET X : RATIONAL = -7", "-?X") == "RATIONAL PUSH_VAL(7/1)");
  CHECK(typed_value("LET X : FLOAT = 2/3") == "FLOAT PUSH_VAL(0.666667)");
  CHECK(typed_value("LET X : DOUBLE = 1e300") == "DOUBLE PUSH_VAL(1e+300)");
  CHECK(typed_value("LET X : DOUBLE = 1.5min") == "DOUBLE PUSH_VAL(90)");
  CHECK(typed_value("LET X = 2.5e-3") == "FLOAT PUSH_VAL(0.0025)");
}

TEST_CASE("mistakes with constants") {
  check_all({
      {with_item("?X"), "1:8 constant ?X is not declared; LET must precede its first use"},
      {"LET GAIN = 1 " + with_item("?GIAN"), "did you mean 'GAIN'?"},
      {"\nLET X = 1\nLET X = 2", "3:5 constant ?X is already declared on line 2"},
      {"LET X$1 = 1", "constant ?X$1 must not contain '$'"},
      {with_item("?X$"), "must not contain '$'"},
      {"LET X = 1/0 " + with_item("?X"), "1:9 constant ?X has a zero denominator"},
      {"LET X = 2147483648", "is out of range"},
      {"LET X = 1e999", "is out of range"},
      {"LET X : INTEGER = 6.5", "is out of range for INTEGER"},
      {"LET X : UINT = -2", "is out of range for UINT"},
      {"LET X : UINT = 1/2", "is out of range for UINT"},
      {"LET X : RATIONAL = 4000000000", "is out of range for RATIONAL"},
      {"LET X : RATIONAL = 0.00000000001", "is out of range for RATIONAL"},
      {"LET X : FLOAT = 1e39", "is out of range for FLOAT"},
      {"LET X : UINT = 2 " + with_item("-?X"), "is out of range for UINT"},
      {"LET X = -2147483648 " + with_item("-?X"), "is out of range for INTEGER"},
      {"LET X : INTEGER = 2s", "is a duration"},
      {"LET X : BYTE = 2", "a constant's type is"},
      {"LET X = 2.0 " + with_from("a>?X"), "constant ?X is not an integer"},
      {"LET X = 4/2 " + with_item("AVG(v : ?X)"), "is not an integer"},
      {"LET X = 1/4 " + with_item("?X"), "constant ?X is a fraction, which an expression has no literal for"},
      {"LET X : UINT = 2 " + with_from("a>?X"), "constant ?X cannot be used in the shift"},
      {"LET X : DOUBLE = 2 " + source("?X"), "cannot be used in the interval"},
      {"LET X = 0 " + source("?X"), "must be greater than zero"},
      {"LET X = -1 " + with_from("a-?X"), "must be greater than zero"},
      {"LET X = 0 " + with_item("AVG(v : ?X)"), "constant ?X must be greater than zero"},
      {"LET X = 0 " + with_from("a@(1,?X)"), "constant ?X must be greater than zero"},
      {"LET X = -1 " + with_item("a[?X]"), "constant ?X must not be negative"},
      {"LET X = 1 " + source("?X/40"), "Syntax error: a constant cannot be a term"},
      {"LET X = 1 " + source("1/?X"), "hold the whole fraction"},
      {"LET X = 1 LET Y = ?X", "holds one number"},
      {"LET X = 2 * 3", "holds one number"},
      {"LET X = 1 // ?X", "1:5 warning: constant ?X is declared but never used"},
      {with_from("a\nVAR X = 1"), "2:1 Syntax error: VAR is not supported (a function can remember: latch"},
      {with_from("a RULE r ON q WHEN 1 DO SET ?X = 1"), "DO SET is not supported"},
  });
}

TEST_CASE("the caller may replace constants and paths") {
  const std::string text = "LET DT = 1 LET N : UINT = 1\n" + source("?DT") + with_item("?N");
  CHECK(present::listing(syntax::parse({"q.rql", text}, {}, {{{"DT", "20ms"}, {"N", "7"}}, {{"a", "it's"}}})) ==
        listed(source("1/50 FILE 'it''s'") + with_item("7")));
  CHECK_CONTAINS(refusal_of(text, {.constants = {{"M", "1"}}}), "'M': the plan has no constant");
  CHECK_CONTAINS(refusal_of(text, {.constants = {{"N", "1 SELECT"}}}), "?N must be a number");
  CHECK_CONTAINS(refusal_of(text, {.constants = {{"N", "-1"}}}), "is out of range for UINT");
  CHECK_CONTAINS(refusal_of(text, {.sources = {{"q", "x"}}}), "'q': the plan has no declared stream");
}

TEST_CASE("a duration is exact") {
  for (const auto& [duration, interval] :
       {std::pair("250us", "1/4000"), std::pair("2.5ms", "1/400"), std::pair("1/360s", "1/360"),
        std::pair("1e1min", "600"), std::pair(".5h", "1800")})
    CHECK(listed(source(duration) + with_from(std::string("a-") + duration)) ==
          listed(source(interval) + with_from(std::string("a-") + interval)));
  check_all({
      {with_item("x > 5s"), "1:12 5s is a duration, which an expression has no literal for"},
      {with_item("mean(x : 100 ms)"), "as in 100ms"},
      {with_item("mean(x : 2sec)"), "the units of a duration"},
      {with_item("mean(x : 0.5)"), "for seconds, write 0.5s"},
      {with_item("mean(x : 0s)"), "must be greater than zero"},
      {with_item("quantile(x : 5, 0.5)"), "after the last argument"},
      {source("1/2min"), "as in 0.5min"},
      {source("1e35h"), "is out of range"},
      {with_from("a>1s"), "counts records"},
      {with_from("a EVERY 0"), "must be greater than zero"},
      {with_from("a VOLATILE EVERY 2"), "directly after"},
      {with_from("a EVRY 2"), "did you mean 'EVERY'?"},
  });
}

TEST_CASE("the new words are still names") {
  CHECK(
      messages(
          "DECLARE let BYTE, with BYTE, every BYTE, timeout BYTE, s BYTE STREAM binfile, 1 binfile 'x'\n"
          "SELECT\nlet, with, with AS with with (a.b = 1), var, true STREAM every FROM\nlet\n"
          "SELECT every(1) STREAM with FROM every every 2 with (a.b = 1) let let = 1 SELECT ?let STREAM let FROM with")
          .empty());
}

TEST_CASE("kinds of source") {
  const plan::Plan plan = parse(source("1 TEXTFILE 'x' ONESHOT") + "DECLARE v BYTE STREAM b, 1");
  CHECK(plan.text(plan.find("a"), Key::source_kind) == "TEXTFILE");
  CHECK(!plan.has(plan.find("b"), Key::path));
  CHECK(listed(source("1 DEVICE 'p' TIMEOUT 0.01 ONESHOT")).starts_with("a(1/1)\tp\ttimeout=1/100\n"));
  CHECK(listed(source("1 DEVICE 'p' TIMEOUT 0")).starts_with("a(1/1)\tp\ttimeout=0/1\n"));
  check_all({
      {source("1 BINFILE 'p' TIMEOUT 1"), "TIMEOUT applies to DEVICE"},
      {source("1 FILE 'p' TIMEOUT 1"), "write DEVICE"},
      {source("1 DEVICE 'p' TIMEOUT -1"), "must not be negative"},
      {source("1 DEVICE 'p' TIMEOUT 86400.5"), "exceeds the limit 86400 s"},
      {source("1 DEVICE 'p' TIMEOUT 2"), "warning: TIMEOUT 2/1 is longer than the interval"},
      {source("1 DEVICE 'p' HOLD"), "DEVICE does not take HOLD"},
      {source("1 DEVICE 'p' DISPOSABLE"), "DEVICE does not take DISPOSABLE"},
      {source("1 BINFILE ''"), "BINFILE requires a non-empty path"},
      {source("1 TXTFILE 'p'"), "did you mean 'TEXTFILE'?"},
      {source("1 'p'"), "expected FILE"},
  });
}

TEST_CASE("WITH gives attributes and reader options") {
  const plan::Plan plan =
      parse("LET R = 1/8 DECLARE v FLOAT WITH (site.unit = 'V', site.max = -2.5) STREAM a, 1 FILE 'a'\n"
            "  WITH (format = 'csv', site.on = true, skip = 2, header = false, step = ?R)\n"
            "SELECT v AS w WITH (site.unit = 'mV') STREAM q FROM a VOLATILE WITH (site.lag = 20ms)");
  const auto attribute = [&](plan::NodeId node, std::string_view name) {
    return plan.get(node, plan.keys().named(name).value());
  };
  const plan::NodeId a = plan.find("a");
  CHECK(attribute(plan::fields(plan, a)[0], "site.unit") == plan::Value(std::string_view("V")));
  CHECK(attribute(plan::fields(plan, a)[0], "site.max") == plan::Value(-2.5));
  CHECK(attribute(a, "site.on") == plan::Value(std::int64_t{1}));
  CHECK(attribute(plan::fields(plan, plan.find("q"))[0], "site.unit") == plan::Value(std::string_view("mV")));
  CHECK(attribute(plan.find("q"), "site.lag") == plan::Value(Fraction(1, 50)));
  std::string options;
  for (const plan::NodeId option : plan.operands(std::get<plan::NodeId>(plan.get(a, Key::with))))
    options += std::string(plan::name(plan, option)) + "=" + std::string(plan.text(option, Key::spelling)) + " ";
  CHECK(options == "format=csv skip=2 header=false step=1/8 ");
  check_all({
      {with_from("a WITH (unit = 'V')"), "1:32 'unit' has no dot"},
      {source("1 WITH (a = 1, a = 2)"), "'a' is given more than once"},
      {source("1 WITH (format = csv)"), "text in single quotes"},
      {source("1 WITH (a = 99999999999999999999)"), "is out of range"},
      {source("1 WITH ()"), "expected a name"},
  });
}
