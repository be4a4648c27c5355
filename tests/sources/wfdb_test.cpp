// WFDB records, from bytes worked out by hand.
#include <rql/format.hpp>

#include "reading.hpp"

namespace rql::test {
namespace {

using namespace std::string_view_literals;

std::string wfdb(std::string_view header, std::string_view samples, const value::Schema& schema = {integer("a")},
                 Fraction interval = {1, 250}, std::int64_t first = 0) {
  const Sandbox box;
  box.write("in/r.hea", header);
  box.write("in/r.dat", samples);
  box.write("in/other.dat", "\x81\x82\x83");
  return contents(box.path("in/r.hea"), schema, interval, first);
}

TEST_CASE("each format, with its mark of a missing sample") {
  CHECK(wfdb("r 1\nr.dat 16", "\x01\x02\xFF\xFF\x00\x80"sv) == "513|-1|NULL");
  CHECK(wfdb("r 1\nr.dat 24", "\x01\x02\x03\x01\x00\x80\x00\x00\x80"sv) == "197121|-8388607|NULL");
  CHECK(wfdb("r 1\nr.dat 32", "\xFF\xFF\xFF\x7F\x00\x00\x00\x80"sv) == "2147483647|NULL");
  CHECK(wfdb("r 1\nr.dat 80", "\xFF\x01\x00"sv) == "127|-127|NULL");
  CHECK(wfdb("r 1\nr.dat 212", "\x01\xF2\xFE\x00\x78\xFF\x05\x00"sv) == "513|-2|NULL|2047|5");
}

TEST_CASE("seeking lands on either half of a 212 pair") {
  const auto from = [](std::int64_t first) {
    return wfdb("r 1\nr.dat 212+2", "--\x01\x00\x02\x03\x00\x04\x05\x00"sv, {integer("a")}, {1, 250}, first);
  };
  CHECK(from(1) == "2|3|4|5");
  CHECK(from(4) == "5");
  CHECK(from(9).empty());
}

TEST_CASE("floating fields get physical units, and signals may lie in several files") {
  const char* const header = "# A comment\r\n\r\nr 3 62.5/10(3) 2 10:00:00\r\n"
                             "r.dat 80+1 4(1)/mV 8 9\r\nr.dat 80 0 8 -100 0 0 0 Lead II\r\nother.dat 80\r\n";
  CHECK(wfdb(header, "-\x83\x80\x00\xE4"sv, {real("a"), real("b"), integer("c")}, {2, 125}) == "0.5 0.5 1|NULL 1 2");
  CHECK_CONTAINS(wfdb(header, "-1234"), "has 3 signals\nsay which to read, as in: WITH (signals = 'signal_0')");
}

TEST_CASE("the interval must be the header's") {
  CHECK_CONTAINS(wfdb("r 1 360.0\nr.dat 80", "1"),
                 "an interval of 1/250 s, but its file has one of 1/360 s\nwrite DECLARE a INTEGER STREAM s, 1/360");
  CHECK(wfdb("r 1 0.0166666666667\nr.dat 80", "\x81", {integer("a")}, 60) == "1");
  CHECK(wfdb("r 1 124.945\nr.dat 80", "\x81", {integer("a")}, {1000, 124945}) == "1");
}

TEST_CASE("no output replaces a signal file or a manifest") {
  const Sandbox box;
  box.write("r.hea", "r 1\nr.dat 80");
  box.write("r.dat", "1234");
  box.write("site.yaml", "extends: default");
  for (const auto& [file, role] : {std::pair{"r.dat", "a part of the source of 's'"}, {"site.yaml", "a manifest"}}) {
    const std::string before = box.read(file);
    box.write("q.rql", std::string("DECLARE a INTEGER STREAM s, 1/250 FILE 'r.hea'\nSELECT a STREAM t FROM s FILE '") +
                           file + "'");
    CHECK_CONTAINS(box.run("rql run q.rql --overwrite --pipeline site.yaml").err, role);
    CHECK(box.read(file) == before);
  }
}

TEST_CASE("the rarer formats") {
  CHECK(wfdb("r 1\nr.dat 61", "\x02\x01\xFF\xFE\x80\x00"sv) == "513|-2|NULL");
  CHECK(wfdb("r 1\nr.dat 160", "\x01\x82\xFE\x7F\x00\x00"sv) == "513|-2|NULL");
  CHECK(wfdb("r 1\nr.dat 8 200 12 0 1000", "\x01\x80\x7F"sv) == "1001|873|1000");
  CHECK(wfdb("r 1\nr.dat 310", "\x02\x18\xFC\x0F\x00\x04"sv) == "1|-2|35|NULL");
  CHECK(wfdb("r 1\nr.dat 311", "\x01\xF8\x3F\x02\x00\x16\x00"sv) == "1|-2|35|NULL|5");
  CHECK(wfdb("r 1\nr.dat 8", std::string(40'000, '\1'), {integer("a")}, {1, 250}, 39'998) == "39999|40000");
  CHECK_CONTAINS(wfdb("r 1\nr.dat 17", ""), "2:7: WFDB has no format 17");
}

TEST_CASE("signals of two rates, and skew") {
  const Sandbox box;
  box.write("r.hea",
            "r 3 100\nr.dat 80x2 1 8 0 0 0 0 II\nr.dat 80:1 1 8 0 0 0 0 sig 1, late\nr.dat 80x2 1 8 0 0 0 0 V");
  box.write("r.dat", "\x81\x82\x83\x84\x85\x86\x87\x88\x89\x8A");
  const std::string path = box.path("r.hea");
  CHECK(declarations(path) == "DECLARE II DOUBLE, V DOUBLE STREAM r, 1/200 FILE '' WITH (signals = 'II, V')\n"
                              "DECLARE sig_1_late DOUBLE STREAM r_2, 1/100 FILE '' WITH (signals = 'sig_1_late')");
  const value::Schema two{integer("a"), integer("b")};
  CHECK(contents_with({{"signals", "v, II"}}, path, two, {1, 200}) == "4 1|5 2|9 6|10 7");
  CHECK(contents(path, two, {1, 200}, 1) == "2 5|6 9|7 10");
  CHECK(contents_with({{"signals", "sig 1, late"}}, path, {integer("a")}, {1, 100}) == "8|NULL");
  CHECK_CONTAINS(contents_with({{"signals", "II, sig_1_late"}}, path, two, {1, 200}), "differ in rate");
  CHECK_CONTAINS(contents_with({{"signals", "III"}}, path, two), "no signal 'III'");
  CHECK_CONTAINS(contents(path, two, {1, 100}), "for an interval of 1/200: WITH (signals = 'II, V')");
}

TEST_CASE("segments, each with some of the layout's signals") {
  const Sandbox box;
  box.write("r.hea", "r/4 2 250 5\nlayout 0\none 2\n~ 1\ntwo 2\n");
  box.write("layout.hea", "layout 2 250 0\n~ 0 1 8 0 0 0 0 A\n~ 0 1 8 0 0 0 0 B\n");
  box.write("one.hea", "one 2 250 2\none.dat 80 2 8 0 0 0 0 B\none.dat 80 1 8 0 0 0 0 A\n");
  box.write("two.hea", "two 1 250 2\ntwo.dat 80 4(1) 8 0 0 0 0 B\n");
  box.write("one.dat", "\x81\x82\x83\x84");
  box.write("two.dat", "\x85\x89");
  const std::string path = box.path("r.hea");
  CHECK(declarations(path) == "DECLARE A DOUBLE, B DOUBLE STREAM r, 1/250 FILE ''");
  CHECK(contents(path, {integer("A"), real("B")}, {1, 250}) == "2 0.5|4 1.5|NULL NULL|NULL 1|NULL 2");
  CHECK(contents(path, {integer("A"), real("B")}, {1, 250}, 4) == "NULL 2");
  CHECK_CONTAINS(contents_with({}, path, {integer("A"), integer("B")}, {1, 250}), "field 'B' would get raw samples");
  CHECK_CONTAINS(wfdb("r/1 1\nr 5", ""), "2:1: a segment cannot have segments");
}

TEST_CASE("a file that does not add up to its checksum is refused") {
  const auto with_checksum = [](std::string_view frames, std::string_view sum) {
    return wfdb(format("r 1 250 {}\nr.dat 80 1 8 0 0 {} 0 A", frames, sum), "\x81\x7D\x85");
  };
  for (const char* sum : {"-2", "65534", "0", "nan"}) CHECK(with_checksum("2", sum) == "1|-3");
  CHECK(with_checksum("0", "7") == "1|-3|5");
  CHECK_CONTAINS(with_checksum("3", "-2"), "WITH (checksums = false)");

  const Sandbox box;
  const std::string path = box.path("r.hea");
  box.write("r.hea", "r 2 1 20000\nr.dat 80x2 1 8 0 0 40000 0 A\nr.dat 80 1 8 0 0 20000 0 B");
  box.write("r.dat", std::string(60'000, '\x81'));
  CHECK(contents(path, {real("B")}, 1, 9'999).ends_with("|1"));
  box.write("r.dat", "\x81\x81\x82" + std::string(59'997, '\x81'));
  CHECK_CONTAINS(contents(path, {real("B")}, 1, 9'999), "the checksum on line 3");
  CHECK(contents_with({{"checksums", "false"}}, path, {real("B")}).starts_with("2|1|"));
}

TEST_CASE("fields that no reader needs may break the rules") {
  CHECK(wfdb("r 1 250 1 0:0 1-Jan-20\nr.dat 80 200 8 0 1.0 37933809665 0 II\nr.dat 16 junk", "\x81") == "1");
  CHECK(wfdb("r 1\nr.dat 80 2 8 3 ECG lead", "\x81", {real("ECG_lead")}) == "-1");
}

TEST_CASE("a record that is cut short is read on request, and its segments keep their times") {
  const Sandbox box;
  box.write("a.hea", "a 1 1 3\na.dat 80");
  box.write("a.dat", "\x81\x82");
  box.write("r.hea", "r/2 1 1 6\na 3\na 3");
  CHECK_CONTAINS(contents(box.path("a.hea"), {integer("x")}), "WITH (length = 'file')");
  CHECK(contents_with({{"length", "file"}}, box.path("a.hea"), {integer("x")}) == "1|2");
  CHECK(contents_with({{"length", "file"}}, box.path("r.hea"), {integer("x")}) == "1|2|NULL|1|2|NULL");
}

TEST_CASE("a header that is malformed, or that lies, is refused") {
  CHECK_CONTAINS(wfdb("r 1 250 9000000000000000000\nr.dat 16", "1234"),
                 "promises 9000000000000000000 samples of each signal, but it holds 2");
  CHECK_CONTAINS(wfdb("r 2000000000\nr.dat 16", ""), "promises 2000000000 signals, but describes 1");
  CHECK_CONTAINS(wfdb("r 1\nr.dat 16+9", "12"), "end before the byte offset 9");
  CHECK_CONTAINS(wfdb("r 1\nnone.dat 16", ""), "No such file");
  CHECK_CONTAINS(wfdb("r 2\nr.dat 80\nother.dat 80", "12", {real("a"), real("b")}), "its files differ");
  CHECK_CONTAINS(wfdb("r 2\nr.dat 80\nr.dat 16", "", {real("a"), real("b")}), "must share its format");
  CHECK_CONTAINS(wfdb("r 1 0\nr.dat 16", ""), "1:5: '0' cannot be the sampling rate");
  CHECK_CONTAINS(wfdb("r 1 1e300\nr.dat 16", ""), "the sampling rate is out of range");
  CHECK_CONTAINS(wfdb("r 1 62,5\nr.dat 16", ""), "',5' is not expected here");
  CHECK_CONTAINS(wfdb("r 1\nr.dat 16 nan", ""), "'nan' cannot be the gain");
  CHECK_CONTAINS(wfdb("# only\n", ""), "no record line");
  CHECK_CONTAINS(wfdb("r 1\nr.dat 80", "\x81\x7F", {byte("a")}), "record 1 holds -1, which the BYTE field 'a' cannot");
}

} // namespace
} // namespace rql::test
