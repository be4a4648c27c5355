// The shell for stored streams.
#include "tests/server/support.hpp"

using namespace rql::test;

namespace {

std::string xtrdb(const Sandbox& sandbox, std::string_view commands) {
  sandbox.write("../commands", commands);
  return sandbox.output("xtrdb noprompt <../commands");
}

} // namespace

TEST_CASE("xtrdb makes a stream, and shows it in every way") {
  const Sandbox sandbox;
  sandbox.output("mkdir temp");
  CHECK(xtrdb(sandbox,
              "size\nlist 3\nbogus\n# a comment\r\necho hello\r\nstorage temp\nopen q\n{ STRING s[3]\n"
              "INTEGER v[2] RATIONAL x }\nstatus set s abcd set v 10 -1 set x null status append status\n"
              "input x -4/6 s z v 1 2 append append size list 4 rlist 1 descc desc\n"
              "read 0 status printt print dump getpos 1 getpos 3 hex setpos 1 255 printt meta metaraw q size") ==
        R"(unconnected
unconnected
?
 hello
clean
changed
stored
3 Record(s)
19 Byte(s) per record.
{ s:abc v:10 -1 x:null }
{ s:z v:1 2 x:-2/3 }
{ s:z v:1 2 x:-2/3 }
record out of range - list command
{ s:z v:1 2 x:-2/3 }
{ STRING s[3] INTEGER v[2] RATIONAL x }
)"
        "{\tSTRING s[3]\n\tINTEGER v[2]\n\tRATIONAL x\n}\nfetched\n{ s:abc v:10 -1 x:null }\n"
        "{\ts:abc\n\tv:10 -1\n\tx:null\n}\n61 62 63 0a 00 00 00 ff ff ff ff 00 00 00 00 01 00 00 00 \n"
        R"(10
x: null
{ s:abc v:000000ff ffffffff x:null }
meta: temp/q.meta
interval: 1/1  total records: 3
[0] [s:ok v:ok x:null] runs:1
[1] [s:ok v:ok x:ok] runs:2
2 segment(s)
meta raw: temp/q.meta
header size: 8
entry size: 18
sampling interval: 1/1
entry[0] count:1 gap:0 bitsetSize:3 bitsetHex:04
entries: 1
)");
  CHECK(sandbox.output("printf 'storage temp open q purge size qd' | xtrdb; ls temp") ==
        ".ok\n.ok\n.ok\n.0 Record(s)\n19 Byte(s) per record.\n.");
}

TEST_CASE("a correction leaves the data alone, and rql cat shows it") {
  const Station station("DECLARE v INTEGER STREAM a, 1 FILE 'a.txt'\nSELECT v STREAM q FROM a RETENTION 2 2");
  station.output("rql run q.rql; cp q_segment_2 before");
  CHECK(xtrdb(station, "open q set q_0 77 write 5 set q_0 null write 2 write 0 write 6 list 3") ==
        "record out of range - write command\nrecord out of range - write command\nfetch error\nfetch error\n{ "
        "q_0:null }\n");
  CHECK(station.script("cmp q_segment_2 before; values q") == "2, 3,4 4,5 5,77\n");
  xtrdb(station, "open q set q_0 8 append");
  CHECK(station.script("values q; ls q_segment_*[0-9]") == "4,5 5,77 6,8\nq_segment_2\nq_segment_3\n");
  const std::string map = station.output("xtrdb -s q");
  for (const char* part : {"Storage map: q\n", "DATA TOTAL", "s2", "s3", "records, no nulls"})
    CHECK_CONTAINS(map, part);
}

TEST_CASE("xtrdb reads declarations, archives and indexes with gaps") {
  const Station station(
      "ROTATION 'n'\nDECLARE v INTEGER STREAM a, 1 FILE 'a.txt'\nSELECT v, 2 / (v - 2) STREAM q FROM a");
  station.output("xretractor q.rql -f -m 3; xretractor q.rql -f -m 2\n"
                 "printf '\\1\\5\\0\\0\\0\\0\\0\\0\\0\\2\\0\\0\\0\\0\\0\\0\\0\\3' >>q.meta.old0");
  CHECK(xtrdb(station, "open a descc rread 0 rread 0 printt rread 1 printt open q.old0 list 2 system echo ran\n"
                       "dropfile { a.desc missing } open q.old1 { BYTE ignored } size") ==
        "{ INTEGER v REF \"a.txt\" TYPE TEXTSOURCE }\n{ v:2 }\n{ v:1 }\n{ q_0:1 q_1:-2 }\n{ q_0:2 q_1:null }\nran\n"
        "1 Record(s)\n8 Byte(s) per record.\n");
  CHECK(!station.exists("a.desc"));
  const std::string map = station.output("xtrdb -s q.old0");
  for (const char* part : {"[====] 1 records, no nulls\n", "[----] 1 records, some nulls\n", "[XXXX] 5 records, gap\n",
                           "ROTATED FILES", "[0]", "[1]", "q.meta.old1"})
    CHECK_CONTAINS(map, part);
}

TEST_CASE("a bad command is reported at its place and changes nothing") {
  const Sandbox sandbox;
  const Outcome outcome =
      sandbox.run("printf 'open q { BYTE b }\\nset b 300 append\\nopen r { BYT b }\\nopen q size' | xtrdb -n");
  CHECK(outcome.code == 0);
  CHECK(outcome.out == "0 Record(s)\n1 Byte(s) per record.\n");
  CHECK_CONTAINS(outcome.err, "<input>:2:7: error: '300' is not a value of the type BYTE");
  CHECK_CONTAINS(outcome.err, "did you mean 'BYTE'?");
  CHECK(!sandbox.exists("r.desc"));
}

TEST_CASE("xtrdb keeps away from a running server and from a run's files") {
  const Station station(fed_plan);
  CHECK(station.script(R"sh(
    open_feed; serve q.rql -f
    try xtrdb -n | head -1
    mkdir ../apart
    echo open q append | TMPDIR=../apart try xtrdb -n | head -1
    xqry -k; wait $server)sh") ==
        "1 error: xretractor is running\n0 <input>:1:8: error: 'q' is being written by a run\n");
}
