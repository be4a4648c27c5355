// `rql cat`, on files such as RetractorDB and its tools leave.
#include "fixtures.hpp"

using namespace rql::test;

namespace {

/// Ten records, 0 to 90, of which the third and fourth are NULL. The header holds a time, as older releases wrote it.
void write_tens(const Sandbox& box) {
  box.write("x.desc", "{\tINTEGER v\n}");
  box.write("x", raw({0, 10, 0, 0, 40, 50, 60, 70, 80, 90}));
  box.write("x.meta", raw64(1'700'000'000'000'000'000) + index_entry(2, 1, 0) + index_entry(2, 1, 1));
}

/// The rows of CSV after its header, on one line.
std::string rows(const Sandbox& box, const std::string& arguments) {
  return box.output("rql cat --format csv " + arguments + " >rows && tail -n +2 rows | tr '\\n' ' '");
}

std::string failure(const Sandbox& box, const std::string& arguments, int code = 1) {
  const Outcome outcome = box.run("rql cat " + arguments);
  CHECK(outcome.code == code);
  CHECK(outcome.out.empty());
  return outcome.err;
}

} // namespace

TEST_CASE("cat shows a range, the first or last records, or the schema") {
  const Sandbox box;
  write_tens(box);
  CHECK(box.output("rql cat x --first 3") == "index     v\n    0     0\n    1    10\n    2  NULL\n");
  CHECK(rows(box, "x.desc --last 2") == "8,80 9,90 ");
  CHECK(rows(box, "x --storage . --from 3 --to 5") == "3, 4,40 ");
  CHECK(rows(box, "x --to 6 --last 1") == "5,50 ");
  CHECK(rows(box, "x --origin 100 --from 109") == "109,90 ");
  CHECK(rows(box, "x --interval 1/10 --from 0.7s --to 801ms") == "7,70 8,80 ");
  CHECK(box.output("rql cat x --from 99 --format csv") == "index,v\n");
  CHECK(box.output("rql cat x --schema --format csv") == "index,name,type,length,count,offset\n0,v,INTEGER,4,1,0\n");
  CHECK_CONTAINS(failure(box, "x --from 2s"), "--interval");
  CHECK_CONTAINS(failure(box, "x --from 2.5", 2), "a time has a unit");
  CHECK_CONTAINS(failure(box, "x --from 5 --to 2", 2), "lies before");
  CHECK_CONTAINS(failure(box, "x --interval 1/0 --to 1s", 2), "not an interval");
}

TEST_CASE("gaps, and whatever is cut short at the end of a file, are no records") {
  const Sandbox box;
  write_tens(box);
  box.write("x", raw({1, 0, 3}) + "ab");
  box.write("x.meta", raw64(0) + index_entry(1, 1, 0) + index_entry(50, 1, 1, 1) + index_entry(1, 1, 1) +
                          index_entry(9, 1, 1).substr(0, 17));
  box.write("x.shadow", raw64(0) + "ab");
  CHECK(rows(box, "x") == "0,1 1, 2,3 ");
}

TEST_CASE("a stored fraction without a denominator is NULL") {
  const Sandbox box;
  box.write("x.desc", "{\tRATIONAL v\n}");
  box.write("x", raw({7, 2, 0, 0, 5, 0, 1, 1}));
  box.write("x.meta", raw64(0) + index_entry(1, 1, 0) + index_entry(1, 1, 1) + index_entry(2, 1, 0));
  CHECK(rows(box, "x --where 'isnull(to_integer(v / 2))'") == "1, 2, ");
}

TEST_CASE("the last correction of a record wins, and no file changes") {
  const Sandbox box;
  write_tens(box);
  box.write("x.shadow", raw64(4) + raw({11}) + raw64(8) + raw({22}) + raw64(4) + raw({12}) + raw64(400) + raw({1}));
  box.write("x.meta.shadow", index_entry(2, 1, 1) + index_entry(2, 1, 0) + index_entry(4, 1, 1));
  const std::string before = box.output("stat -c '%n %s %y' x*");
  CHECK(rows(box, "x --first 6") == "0,0 1,12 2,22 3, 4, 5,50 ");
  CHECK(box.output("stat -c '%n %s %y' x*") == before);
}

TEST_CASE("settings take flags too, and an array has one") {
  const Sandbox box;
  box.write("x.desc", "\xEF\xBB\xBF# by hand\r\n{ REF \"data.bin\" /* two */ INTEGER a[2] // one\r\n INTEGER b }\r\n");
  box.write("data.bin", raw({0, 0, 3, 4, 5, 0}));
  box.write("data.bin.meta", raw64(0) + index_entry(1, 3, 2) + index_entry(1, 3, 4));
  CHECK(rows(box, "x") == "0,,,3 1,4,5, ");
}

TEST_CASE("segments keep their positions, in archives too") {
  const Sandbox box;
  box.write("x.desc", "{ INTEGER v RETENTION 2 3 }");
  box.write("x_segment_9.old4", raw({18, 19}));
  box.write("x_segment_10.old4", raw({0}));
  box.write("x_segment_9.shadow.old4", raw64(4) + raw({-19}));
  box.write("x_segment_11.old3", raw({1}));
  box.write("x.meta.old4", raw64(0) + index_entry(20, 2, 0) + index_entry(1, 2, 1));
  CHECK(rows(box, "x.old4") == "18,18 19,-19 20, ");
  CHECK_CONTAINS(failure(box, "x"), "the latest of its archives is 'x.old4'");
  CHECK_CONTAINS(box.run("rql cat x.old3").err, "no NULL index");
  box.write("x_segment_7.old4", raw({14, 15}));
  CHECK_CONTAINS(box.run("rql cat x.old4").err, "records 16 to 17 of 'x' are in no segment");
  box.write("x_segment_7.old4", raw({14, 15, 16}));
  CHECK_CONTAINS(failure(box, "x.old4"), "segments of 2 records");
}

TEST_CASE("a dump or another data file is read with its stream's schema") {
  const Sandbox box;
  write_tens(box);
  box.write("x_peak_dump_3.tmp", raw({5, 6}));
  box.write("other.bin", raw({7}));
  CHECK(rows(box, "x_peak_dump_3.tmp") == "0,5 1,6 ");
  CHECK(rows(box, "x --data other.bin") == "0,7 ");
  CHECK_CONTAINS(failure(box, "other.bin"), "--data");
  box.output("rm x && mv x.meta other.bin.meta");
  CHECK_CONTAINS(failure(box, "x"), "'other.bin' is a data file with no descriptor");
}

TEST_CASE("what cannot be read is explained") {
  const Sandbox box;
  write_tens(box);
  box.write("pulse.desc", "{ INTEGER v RETMEMORY 1 TYPE MEMORY }");
  box.write("in.desc", "{ INTEGER v REF \"in.csv\" TYPE DEVICE }");
  CHECK_CONTAINS(failure(box, "plse"), "did you mean 'pulse'?");
  CHECK_CONTAINS(failure(box, "pulse"), "kept in memory");
  CHECK_CONTAINS(failure(box, "in"), "is a declaration");
  CHECK_CONTAINS(box.output("rql cat in --schema"), "INTEGER");

  box.write("x.shadow", raw64(3) + raw({1}));
  CHECK_CONTAINS(failure(box, "x"), "corrects byte 3");
  box.write("x.shadow", "");
  box.write("x.meta", raw64(0) + index_entry(1, 1, 0) + index_entry(1, UINT64_MAX, 0));
  CHECK_CONTAINS(failure(box, "x"), "the entry at byte 26 of 'x.meta'");
  box.write("x.meta", raw64(0) + index_entry(1, 1, 0, 7));
  CHECK_CONTAINS(failure(box, "x"), "neither a run of records nor a gap");
  box.output("rm x.meta && mkfifo x.meta");
  CHECK_CONTAINS(failure(box, "x"), "not a regular file");

  const std::pair<const char*, const char*> descriptors[] = {{"", "x.desc:1:1"},
                                                             {"{ }", "no data field"},
                                                             {"{\n INTEGR v }", "did you mean 'INTEGER'?"},
                                                             {"{ INTEGER v", "the end of the file"},
                                                             {"{ STRING s }", "expected '['"},
                                                             {"{ BYTE v[0] }", "between 1 and"},
                                                             {"{ BYTE v[99999999999999999999] }", "between 1 and"},
                                                             {"{ DOUBLE v[4611686018427387904] }", "passes the limit"},
                                                             {"{ BYTE v TYPE A TYPE B }", "a second TYPE"},
                                                             {"{ BYTE v /* }", "never closed"},
                                                             {"{ BYTE v } }", "text follows"},
                                                             {"\xFF\xFE{", "UTF-16"}};
  for (const auto& [text, message] : descriptors) {
    box.write("x.desc", text);
    CHECK_CONTAINS(failure(box, "x"), message);
  }
}
