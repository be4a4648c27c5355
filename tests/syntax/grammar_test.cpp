// What valid text means.
#include <cmath>

#include <rql/names.hpp>

#include "core/syntax/token.hpp"
#include "tests/syntax/parsing.hpp"

using namespace rql;
using namespace rql::test;

namespace {

/// A program with its operands bare, as in "a 2 ADD".
std::string postfix(const plan::Plan& plan, plan::NodeId tree) {
  std::string text = present::program(plan, tree);
  for (const std::string_view token : {"PUSH_ID(", "PUSH_VAL(", "PUSH_STREAM("})
    for (std::size_t at = 0; (at = text.find(token, at)) != std::string::npos;) {
      text.erase(at, token.size());
      text.erase(text.find(')', at), 1);
    }
  return text;
}

plan::NodeId first_item(const plan::Plan& plan) { return plan.operands(plan::fields(plan, plan.find("q"))[0])[0]; }

std::string item(const std::string& text) {
  const plan::Plan plan = parse(with_item(text));
  return postfix(plan, first_item(plan));
}

std::string from(const std::string& text) {
  const plan::Plan plan = parse(with_from(text));
  return postfix(plan, plan::from(plan, plan.find("q")));
}

std::string condition(const std::string& text) {
  const plan::Plan plan = parse(with_condition(text));
  return postfix(plan, plan.operands(plan::rules(plan, plan.find("q"))[0])[0]);
}

std::string interval(const std::string& text) {
  const plan::Plan plan = parse("DECLARE v BYTE STREAM a, " + text + " FILE 'a'");
  return plan.fraction(plan.find("a"), Key::interval).to_string();
}

std::string_view profile(const std::string& preamble, const std::string& clauses) {
  const plan::Plan plan = parse(preamble + "\n" + with_from("a ") + clauses);
  return name_of(static_cast<Profile>(plan.integer(plan.find("q"), Key::profile)));
}

} // namespace

TEST_CASE("arithmetic associates to the left, and powers to the right") {
  CHECK(item("a-b+c") == "a b SUBTRACT c ADD");
  CHECK(item("a/b*c") == "a b DIVIDE c MULTIPLY");
  CHECK(item("a+b*c") == "a b c MULTIPLY ADD");
  CHECK(item("(a+b)*c") == "a b ADD c MULTIPLY");
  CHECK(item("a^b^c") == "a b c POWER POWER");
  CHECK(item("a^-b*c") == "a b NEGATE POWER c MULTIPLY");
  CHECK(item("a^-b^c") == "a b c POWER NEGATE POWER");
}

TEST_CASE("a minus before a number is part of it, and a sign takes one operand") {
  CHECK(item("-3^2") == "-3 2 POWER");
  CHECK(item("-x^2") == "x 2 POWER NEGATE");
  CHECK(item("-(3)^2") == "3 2 POWER NEGATE");
  CHECK(item("a -3") == "a 3 SUBTRACT");
  CHECK(item("a- - 3") == "a -3 SUBTRACT");
  CHECK(item("-2147483648") == "-2147483648");
  CHECK(item("-a+b") == "a NEGATE b ADD");
  CHECK(item("+~a*NOT b") == "a BIT_NOT b NOT MULTIPLY");
}

TEST_CASE("references, calls and aggregates") {
  CHECK(item("a.f + a[3] + a[_] + g$2[$]") == "a.f a[3] ADD a[_] ADD g$2[$] ADD");
  CHECK(item("a[(2-$)*3+1]") == "2 $ SUBTRACT 3 MULTIPLY 1 ADD a[]");
  CHECK(item("clamp(a+1, 0, f(b))") == "a 1 ADD 0 b CALL(f) CALL(clamp)");
  CHECK(item("str(a : 8)") == "a CALL2(str[8])");
  CHECK(item("2*sumc(a*a : 5)") == "2 a a MULTIPLY WINDOW_SUM(rows=5) MULTIPLY");
  CHECK(item("avg + MIN(a)") == "STREAM_AVG a STREAM_MIN ADD");
  CHECK(item("a.*") == "a.*");
  CHECK(item("Min + Select + float(as)") == "Min Select ADD as CALL(float) ADD");
  CHECK_CONTAINS(listed(with_item("AS AS AS, 1 as one")), "\tAS: ?\n\t\tPUSH_ID(AS)\n\tone: ?\n");
}

TEST_CASE("a decimal is the nearest FLOAT to its text") {
  const auto value = [](const std::string& text) {
    const plan::Plan plan = parse(with_item(text));
    CHECK(plan::shape(plan, first_item(plan)).type == Type::float32);
    CHECK(plan.text(first_item(plan), Key::spelling) == text);
    return std::get<double>(plan.get(first_item(plan), Key::value));
  };
  CHECK(value("0.1") == double{0.1F});
  CHECK(value("1.") == 1);
  CHECK(value("-.5") == -0.5);
  CHECK(value("2.5E-2") == double{0.025F});
  CHECK(value("1e+3") == 1000);
  CHECK(std::signbit(value("-0.0")));
  // Rounding to a DOUBLE first would land on the tie, and go down to 1.
  CHECK(value("1.00000005960464477539062500001") == double{std::nextafter(1.0F, 2.0F)});
}

TEST_CASE("conditions") {
  CHECK(condition("a OR b AND c < d+1") == "a b c d 1 ADD CMP_LT AND OR");
  CHECK(condition("NOT a < 0 AND b") == "a 0 CMP_LT NOT b AND");
  CHECK(condition("a = NOT b + 1") == "a b NOT 1 ADD CMP_EQUAL");
  CHECK(condition("(a > 1 OR b >= 1) AND c != 0") == "a 1 CMP_GT b 1 CMP_GE OR c 0 CMP_NOT_EQUAL AND");
  CHECK(condition("NOT (((a+1)*2 <= b))") == "a 1 ADD 2 MULTIPLY b CMP_LE NOT");
  CHECK(condition("(NOT a + 1) > 0") == "a NOT 1 ADD 0 CMP_GT");
  CHECK(condition("(NOT a + 1 > 0)") == "a 1 ADD 0 CMP_GT NOT");
}

TEST_CASE("a condition is a value") {
  CHECK(item("a OR b AND c < d+1") == "a b c d 1 ADD CMP_LT AND OR");
  CHECK(item("2 * (a > 1) + f(a = b, c)") == "2 a 1 CMP_GT MULTIPLY a b CMP_EQUAL c CALL(f) ADD");
  CHECK(item("(a < b) = c") == "a b CMP_LT c CMP_EQUAL");
  CHECK(item("NOT a + 1, b > 0") == "a NOT 1 ADD");
  CHECK(item("NOT a + 1 > 0") == "a 1 ADD 0 CMP_GT NOT");
  CHECK(item("NOT a + f(NOT b + 1, NOT c > 0)") == "a NOT b NOT 1 ADD c 0 CMP_GT NOT CALL(f) ADD");
  CHECK(item("f(NOT a + 1, NOT b > 0, NOT c + 1)") == "a NOT 1 ADD b 0 CMP_GT NOT c NOT 1 ADD CALL(f)");
  CHECK(condition("f(x > 1) + pi()") == "x 1 CMP_GT CALL(f) CALL(pi) ADD");
}

TEST_CASE("stream operators") {
  CHECK(from("a+b#c>2") == "a b c STREAM_TIMEMOVE(2) STREAM_HASH STREAM_ADD");
  CHECK(from("(a+b)-0.5@(2,-3)") == "a b STREAM_ADD STREAM_SUBTRACT(1/2) STREAM_AGSE(2,-3)");
  CHECK(from("a&1/3%2") == "a 1/3 STREAM_DEHASH_DIV 2/1 STREAM_DEHASH_MOD");
  CHECK(from("MAX(a # g[1])>1") == "a g[1] STREAM_HASH STREAM_MAX STREAM_TIMEMOVE(1)");
  CHECK(from("f(a-1/2, 8, -0.5)>1 + g(b+c)") ==
        "a STREAM_SUBTRACT(1/2) 8 -0.5 STREAM_CALL(f) STREAM_TIMEMOVE(1) b c STREAM_ADD STREAM_CALL(g) STREAM_ADD");
  CHECK(from("a+b.avg") == from("a+AVG(b)"));
}

TEST_CASE("intervals are exact") {
  CHECK(interval("0.04") == "1/25");
  CHECK(interval("0.0507") == "507/10000");
  CHECK(interval("6/4") == "3/2");
  CHECK(interval("2.5E-2") == "1/40");
  CHECK(interval("12e+2") == "1200/1");
  CHECK(interval("0.000000000931322574615478515625") == "1/1073741824");
  CHECK(interval(repeated("0", 99) + "1.5" + repeated("0", 99)) == "3/2");
}

TEST_CASE("statements") {
  const plan::Plan plan =
      parse("storage 'out' SUBSTRAT 'Memory'; ROTATION 'n'\n"
            "declare c Char, t INTEGER[3], one UINT[1], s STRING, w STRING[9] stream a, 1 file 'it''s'"
            " oneshot hold\n"
            "SELECT $ STREAM g[2] FROM a RETENTION 5 0 STORAGE DIRECT\n"
            "RULE r ON g WHEN 1 DO DUMP -2 TO 3 RETENTION 4 RULE s ON g WHEN 1 DO SYSTEM 'true'");
  std::string types;
  for (const plan::NodeId field : plan::fields(plan, plan.find("a"))) types += present::full_type(plan, field) + " ";
  CHECK(types == "BYTE INTEGER[3] UINT STRING[1] STRING[9] ");
  CHECK(plan.has(plan.find("a"), Key::hold));
  CHECK(!plan.has(plan.find("a"), Key::disposable));
  CHECK(plan.integer(plan.find("g"), Key::retention) == 5);
  CHECK(plan.integer(plan.find("g"), Key::segments, -1) == 0);
  const std::string listing = present::listing(plan);
  CHECK(listing.starts_with(":STORAGE\tout/\n:SUBSTRAT\tMemory\n:ROTATION\tn\na(1/1)\tit's\n"));
  CHECK(listing.ends_with("\t\tDO DUMP -2 TO 3 RETENTION 4\n\tRULE s\n\t\tPUSH_VAL(1)\n\t\tDO SYSTEM 'true'\n"));
}

TEST_CASE("the profile in force") {
  CHECK(profile("", "") == "DEFAULT");
  CHECK(profile("", "VOLATILE STORAGE DIRECT") == "MEMORY");
  CHECK(profile("", "\nSTORAGE 'memory'") == "DEFAULT");
  CHECK(profile("DEFAULT VOLATILE", "") == "MEMORY");
  CHECK(profile("DEFAULT VOLATILE", "PERSISTENT") == "DEFAULT");
  CHECK(profile("DEFAULT VOLATILE", "STORAGE posixshd") == "POSIXSHD");
}

TEST_CASE("layout and comments change nothing") {
  const std::string plain = listed("SELECT x - 1, 'p q' STREAM q FROM a#b");
  for (const char* const text : {
           "\xEF\xBB\xBF# it's a title\r\nSELECT x - 1, 'p q'\r\nSTREAM q\rFROM a # b;\r\n",
           "SELECT x \\ \t\r\n\n  # dropped \n - 1, 'p\\\n# dropped\nq' STREAM q FROM a#b \\",
           "-- one\n--\nSELECT x /* a /* b */\n c */ - 1, 'p q' // d\n\t-- e\nSTREAM q FROM a #\n b // f",
           "\u00A0--\u00A0one\nSELECT\u00A0x - 1, 'p q' STREAM q FROM a#b\u00A0",
           "// swallows \\\nthis line\nSELECT x - 1, 'p q' STREAM q FROM a#b",
       })
    CHECK(listed(text) == plain);
  CHECK(item("x \\\n-- y") == "x y NEGATE SUBTRACT");
  CHECK(item("'// /* # \\ '") == "// /* # \\ ");
}

TEST_CASE("UTF-16 with a byte order mark is read as the same text") {
  std::string little;
  std::string big;
  for (const char16_t unit : std::u16string_view(u"\uFEFFSTORAGE 'ż'\r\n")) {
    little += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
    big += {static_cast<char>(unit >> 8), static_cast<char>(unit)};
  }
  CHECK(listed(little) == ":STORAGE\tż/\n");
  CHECK(listed(big) == ":STORAGE\tż/\n");
  CHECK_CONTAINS(messages(little + "x"), "not UTF-8");
}

TEST_CASE("every node points at its text") {
  const plan::Plan plan = parse("SELECT a[$+1]*f(-2) AS x STREAM q FROM MIN(a@(1,2))");
  std::string texts;
  plan.for_each(plan.find("q"), [&](plan::NodeId node) {
    if (plan.kind(node) != Kind::list)
      texts += plan.source().text.substr(plan.location(node).offset, plan.location(node).size) + "|";
  });
  CHECK(texts == "$|1|+|a[$+1]|-2|f|*|a[$+1]*f(-2) AS x|a|@(1,2)|MIN(a@(1,2))|q|");
}

TEST_CASE("nesting of every kind is accepted up to the limit, and refused past it") {
  const auto check = [](const auto& nested) {
    CHECK(messages(nested(10'000)).empty());
    CHECK_CONTAINS(messages(nested(10'001)), "deeper than the limit of 10000");
  };
  for (const char* const opening : {"(", "f(", "1+(", "AVG("})
    check([&](int depth) { return with_item(repeated(opening, depth) + "x" + repeated(")", depth)); });
  for (const char* const sign : {"-", "+", "~", "NOT ", "x^"})
    check([&](int depth) { return with_item(repeated(sign, depth) + "x"); });
  for (const char* const opening : {"(", "MIN("})
    check([&](int depth) { return with_from(repeated(opening, depth) + "a" + repeated(")", depth)); });
  check([](int depth) { return with_condition(repeated("(", depth) + "x > 1" + repeated(")", depth)); });
  check([](int depth) { return with_condition(repeated("NOT ", depth) + "x > 1"); });
  check([](int depth) { return with_item("a[" + repeated("(", depth) + "1" + repeated(")", depth) + "]"); });
  CHECK(messages(with_item(repeated("-(x)+", 100'000) + "x")).empty());
}

TEST_CASE("the SDK and the lexer reserve the same words") {
  using syntax::Symbol;
  for (auto number = static_cast<int>(Symbol::select); number <= static_cast<int>(Symbol::string_type); ++number) {
    const std::string upper(syntax::spelling_of(static_cast<Symbol>(number)));
    const std::string lower = lower_case(upper);
    for (const std::string& word : {upper, lower, upper[0] + lower.substr(1), lower + "s"})
      CHECK_MESSAGE(detail::is_name(word) == (syntax::classify(word) == Symbol::name), word);
  }
}
