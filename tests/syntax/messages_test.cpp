// What mistaken text is told.
#include <algorithm>

#include "tests/syntax/parsing.hpp"

using namespace rql::test;

namespace {

std::string with_interval(const std::string& interval) {
  return "DECLARE v BYTE STREAM a, " + interval + " FILE 'a'\n";
}
std::string with_columns(const std::string& columns) { return "DECLARE " + columns + " STREAM a, 1 FILE 'a'\n"; }

} // namespace

TEST_CASE("values that cannot be") {
  check_all({
      {with_item("2147483648"), "1:8 The number 2147483648 is out of range"},
      {with_item("-2147483649"), "is out of range"},
      {with_item("1e309"), "is out of range for a FLOAT"},
      {with_item("1e-600"), "is out of range for a FLOAT"},
      {with_item("a[99999999999999999999999]"), "is out of range"},
      {with_interval("1/0"), "1:26 The interval 1/0 has a zero denominator"},
      {with_interval("0.000"), "must be greater than zero"},
      {with_interval("1/2147483648"), "is out of range"},
      {with_interval("0.3333333333"), "is out of range"},
      {with_interval("1e99999999999"), "is out of range"},
      {with_columns("v BYTE[0]"), "must be greater than zero"},
      {with_columns("v DOUBLE[8388609]"), "past the limit of 64 MiB"},
      {with_from("a@(0,1)"), "step must be greater than zero"},
      {with_from("a@(1,-0)"), "length must be greater than zero"},
      {with_from("a@(1,-2147483648)"), "is out of range"},
      {with_from("a RETENTION 0 2"), "must be greater than zero"},
      {with_from("a FILE ''"), "FILE requires a non-empty"},
      {with_from(std::string("a FILE 'x\0y'", 12)), "zero byte"},
      {"STORAGE ''", "STORAGE requires a non-empty"},
  });
}

TEST_CASE("statements that contradict each other") {
  const std::string rule = "\nRULE r ON q WHEN 1 DO DUMP 0 TO 1";
  check_all({
      {with_columns("v BYTE") + "SELECT * STREAM a[2] FROM b",
       "2:17 Stream 'a' is defined more than once (it is first defined on line 1)"},
      {with_columns("v BYTE, v UINT"), "Column 'v' is defined more than once"},
      {"ROTATION 'a' ROTATION 'a'", "is defined more than once"},
      {"SELECT * STREAM OUT_OF_BUSSINESS FROM a", "is reserved stream name"},
      {"DEFAULT VOLATILE DEFAULT VOLATILE", "may occur only once"},
      {with_from("a\nDEFAULT VOLATILE"), "must precede DECLARE, SELECT and RULE"},
      {"SUBSTRAT 'device'", "'device' is not a storage profile"},
      {with_from("a STORAGE TEXTSOURCE"), "is not a storage profile"},
      {with_from("a STORAGE Memory"), "is not a storage profile (did you mean 'MEMORY'?)"},
      {with_from("a PERSISTENT STORAGE MEMORY"), "PERSISTENT conflicts with STORAGE MEMORY"},
      {with_from("a RETENTION 5"), "sets only the size of a MEMORY ring"},
      {with_from("a RETENTION 5 2 VOLATILE"), "sets segments on disk"},
      {rule + "\n" + with_from("a"), "no such stream is defined (a rule must come after"},
      {"SELECT $ STREAM g[2] FROM a RULE r ON g$1 WHEN 1 DO DUMP 0 TO 1", "a rule ON g is copied"},
      {with_columns("v BYTE") + "RULE r ON a WHEN 1 DO DUMP 0 TO 1", "cannot be attached to declaration stream 'a'"},
      {with_from("a") + rule + rule, "3:6 Rule 'r' is already defined on stream 'q'"},
      {with_from("a RULE r ON q WHEN 1 DO DUMP 1 TO 1"), "left bound must be less than right bound"},
  });
}

TEST_CASE("text outside the grammar") {
  check_all({
      {"", "Empty file."},
      {"# one\n/* two */ // three\n", "Empty file."},
      {with_from("a;;"), "1:26 Syntax error"},
      {"SELECT * STREAM q\n\n" + with_columns("v BYTE"),
       "1:18 Syntax error: expected FROM, found the end of the statement"},
      {with_item("f(x"), "expected ')' to close 'f('"},
      {with_item("'open"), "1:8 Syntax error: this string is not closed"},
      {with_item("1 /* /* */"), "1:10 Syntax error: this comment is never closed (comments nest"},
      {with_item("*, 1"), "a star must be the whole list"},
      {with_item("a[_+1]"), "'_' is a whole index"},
      {with_item("a[-1]"), "an index counts from 0"},
      {with_condition("0 < x < 9"), "comparisons do not chain"},
      {with_from("a>-1"), "with no sign"},
      {with_from("a VOLATILE FILE 'x'"), "'FILE' is out of place"},
      {std::string("S\0E\0L\0", 6), "UTF-16"},
  });
}

TEST_CASE("misspellings and habits get their cure") {
  check_all({
      {"SELCT * STREAM q FROM a", "did you mean 'SELECT'?"},
      {"Select * STREAM q FROM a", "all upper or all lower case"},
      {"SELECT x STRAEM q FROM a", "did you mean 'STREAM'?"},
      {"SELECT x STREAM q FORM a", "did you mean 'FROM'?"},
      {"SELECT x FROM a", "names its result before FROM"},
      {with_from("a\n  VOLATIL"), "did you mean 'VOLATILE'?"},
      {with_from("a HAVING x > 1"), "FROM stream WHERE condition"},
      {with_from("a, b"), "write a + b"},
      {with_from("a - b"), "changes the rate"},
      {with_from("a # two words"), "'#' starts a comment only"},
      {with_from("a -- note"), "only at the start of a line"},
      {with_from("a FILE \"x\""), "straight single quotes"},
      {with_from("a FILE \u2018x\u2019"), "straight single quotes"},
      {with_from("a\u2009+ b"), "looks like a space"},
      {with_columns("v float"), "did you mean 'FLOAT'?"},
      {with_columns("v INT"), "is INTEGER"},
      {with_columns("INTEGER v"), "the name comes before the type"},
      {with_columns("max BYTE"), "'max' is a reserved word"},
      {with_interval("0,5"), "with a point"},
      {with_from("a-0,5"), "with a point"},
      {with_interval("360 Hz"), "360 Hz is 1/360"},
      {with_item("x y"), "or AS before"},
      {with_item("(x))"), "no '(' is open"},
      {with_item("'it's'"), "written twice"},
      {with_from("a*2"), "arithmetic goes in the SELECT list"},
      {with_from("a>0.5"), "counts records"},
      {with_from("a MEMORY"), "STORAGE MEMORY"},
      {"SELECT x STREAM my-q FROM a", "a name has only"},
      {with_item("x ** 2"), "'^'"},
      {with_item("x,"), "remove the last comma"},
      {with_item("FLOAT(x)"), "to_float"},
      {with_item("AVG(x, 3)"), "AVG(expression : 10)"},
      {with_item("m.avg"), "m[0]"},
      {with_item("rule"), "'rule' is a reserved word"},
      {with_condition("x == 1"), "equality is '='"},
      {with_condition("x <> 1"), "'!='"},
      {with_condition("x && y"), "with AND"},
  });
}

TEST_CASE("likely mistakes are warned of") {
  check_all({
      {with_from("a.avg"), "warning: '.avg' is deprecated (write AVG(a))"},
      {with_from("a\n  # b>1 VOLATILE"), "2:3 warning: this line is a comment"},
      {with_from("a \\\n#MIN(b)\n+ c"), "2:1 warning: this line is a comment"},
      {"// in C:\\data\\\n" + with_columns("v BYTE") + with_from("a"), "2:1 warning: this line is part of the '//'"},
      {with_from("a STORAGE 'memory'"), "warning: STORAGE 'memory' names the directory"},
      {with_from("a RETENTION 5 2 STORAGE POSIX"), "warning: RETENTION is ignored"},
  });
  for (const std::string& text : {with_from("a-1/3\n# two words"), with_from("a\n\n# b"), with_from("a;\n# b"),
                                  with_from("a\n# (see above"), with_from("a\n# gain(dB)")})
    CHECK(messages(text).empty());
}

TEST_CASE("every independent error is reported, and none that follows from another") {
  const std::string said = messages("DECLARE v BYTE[0] STREAM a, 1/0 FILE 'a'\n"
                                    "SELECT (v\n"
                                    "  STREAM q FROM a\n"
                                    "RULE r ON q WHEN 1 DO DUMP 0 TO 1\n"
                                    "SELCT v STREAM p FROM a\n"
                                    "RULE r ON p WHEN 1 DO DUMP 0 TO 1; RULE r ON gone WHEN + DO DUMP 0 TO 1\n"
                                    "DECLARE a INT, b NUMERIC(9,2) STREAM d, 1 Hz FILE 'd'\n"
                                    "SELECT x ** 2 STREAM e FROM\n");
  std::string places;
  for (std::size_t at = 0; at < said.size(); at = said.find('\n', at) + 1)
    places += said.substr(at, said.find(' ', at) + 1 - at);
  CHECK(places == "1:16 1:29 3:3 5:1 6:46 6:58 7:11 7:18 7:43 8:11 8:28 ");
}

TEST_CASE("messages stay few and short") {
  const std::string many = messages(repeated("SELECT ?\n", 1000));
  CHECK(std::ranges::count(many, '\n') == 51);
  CHECK(many.ends_with("stopped after 50 errors\n"));
  CHECK_CONTAINS(messages(with_from("a" + repeated(".avg", 60))), "10 more warnings are not shown");
  CHECK(messages(with_item(repeated("9", 100'000))).size() < 200);
  CHECK(messages(repeated("x", 100'000)).size() < 300);
}
