// CSV files as people save them.
#include <rql/format.hpp>

#include "reading.hpp"

namespace rql::test {
namespace {

using namespace std::string_view_literals;

std::string csv(std::string_view content, const value::Schema& schema = {real("x"), integer("y")}) {
  const Sandbox box;
  box.write("data.csv", content);
  return contents(box.path("data.csv"), schema);
}

TEST_CASE("every spelling of a table gives the same records") {
  for (const std::string_view content : {
           "x,y\n1.5,2\n-3,4\n"sv,
           "1.5,2\n-3,4"sv,
           "a,b\n1.5,2\n-3,4\n"sv,
           "\xEF\xBB\xBFx,y\r\n1.5,2\r\n-3,4\r\n"sv,
           "x,y\r1.5,2\r-3,4\r"sv,
           "x,y\r\r\n1.5,2\r\r\n-3,4\r\r\n"sv,
           "\xFF\xFEx\0\t\0y\0\n\0001\0.\0005\0\t\0002\0\n\0-\0003\0\t\0004\0"sv,
           " Y , note,X\n2,a;b,1.5\n4,c;d,-3\n"sv,
           "x;y\n1,5;2\n-3;4\n"sv,
           "1,5;2\n-3,0;4\n"sv,
           "x\ty\n1,5\t2\n-3\t4\n"sv,
           "\"x\",\"y\"\n\"1,5\",\" 2 \"\n\"-3\",\"4\"\n\"\",\"\"\n"sv,
           "x,note,y\n1.5,\"two\nlines, \"\"quoted\"\"\",2\n-3,,4\n"sv,
           "Run 7, left probe\n\nx,y\n1.5,2\n-3,4\n"sv,
           "2024 run,\nRate,360\nx,volts\n\nx,y\n1.5,2\n-3,4\n"sv,
           "The 5\" probe\na;b\n1,5;2\n-3;4\n"sv,
           "Title,\n,\na,b\n1.5,2\n-3,4\n"sv,
           "A title\n1.5,2\n-3,4\n"sv,
           "sep=|\nx|y\n1.5|2\n-3|4\n"sv,
           "\n\nx,y\n\n1.5,2\n  \n-3,4\n,\n\n,\n"sv,
           "x,y,\n1.5,2,\n-3,4,\n"sv,
           "a,b\n1.5,2,\n-3,4,\n"sv,
           "1.5,2,\n-3,4,\n"sv,
           ",x,y\n0,1.5,2\n1,-3,4\n"sv,
           "x,y\n+15e-1,2.0\n\xE2\x88\x92"
           "3,4E+00\n"sv,
       }) {
    CAPTURE(std::string(content));
    CHECK(csv(content) == "1.5 2|-3 4");
  }
}

TEST_CASE("a row's position is its time") {
  CHECK(csv("x,y\n,\n1,NA\n,\n,\nNULL,2\n,\n") == "NULL NULL|1 NULL|NULL NULL|NULL NULL|NULL 2");
  CHECK(csv(",\nNA,NA\n1,2\nNA,NA\n") == "NULL NULL|NULL NULL|1 2|NULL NULL");
  CHECK(csv("x,y,note\n1,2,a\n,,b\n") == "1 2|NULL NULL");
  CHECK(csv("x,y\n").empty());
  for (const char* content : {"x\n1\n\n\n2\n\n", "\n1\r\n\r\n\r\n2\r\n", "1\r\r\r2\r\r", "A title\nx\n1\n \nNA\n2"})
    CHECK(csv(content, {integer("x")}) == "1|NULL|NULL|2");
  CHECK(csv("x\n\n1\n\"\"\n", {integer("x")}) == "NULL|1|NULL");
}

TEST_CASE("a first row that may be data is not dropped as a header or a title") {
  for (const std::string cell : {"?", "#DIV/0!", "--"}) {
    CHECK_CONTAINS(csv(cell + "\n1\n2\n", {integer("x")}), "holds '" + cell + "'");
    CHECK_CONTAINS(csv(format("{},{}\n1,2\n3,4\n", cell, cell)), "holds '" + cell + "'");
  }
  const value::Schema labelled{text("a", 8), real("b")};
  CHECK(csv("Jan 1,NA\nJan 2,2\nJan 3,3\n", labelled) == "Jan 1 NULL|Jan 2 2|Jan 3 3");
  CHECK(csv("state,temp\nidle,NA\n\nidle,\nrun,2\n", labelled) == "idle NULL|idle NULL|run 2");
  CHECK_CONTAINS(csv("Temp C\nERR\n1\n2\n", {real("x")}), "holds 'ERR'");
  CHECK_CONTAINS(csv("a,b\nNA,NA\nERR,ERR\n1,2\n3,4\n"), "holds 'ERR'");
  CHECK(csv("#,-\n1.5,2\n") == "1.5 2");
  for (const char* content : {"Pump 7\n\n1\n2\n", "Pump 7\n\"\"\n1\n2\n"}) {
    CHECK_CONTAINS(csv(content, {integer("x")}), "this blank line is ambiguous");
    CHECK(csv(content, {integer("Pump_7")}) == "NULL|1|2");
  }
}

TEST_CASE("fields of every kind") {
  CHECK(csv("v[1],name,v[0]\n1,abcd,2\n3,\"a,b\",4\n", {{"v", {Type::uint}, 2}, text("name", 4)}) ==
        "2 1 abcd|4 3 a,b");
  CHECK(csv("red\ngreen, or blue\npink\n", {text("colour", 20)}) == "red|green, or blue|pink");
  CHECK(csv("colour\nred\n", {text("colour", 8)}) == "red");
  CHECK(csv("1,y\n2,z\n", {integer("x"), text("y", 1)}) == "1 y|2 z");
  CHECK(csv("x\n1,5\n2,25\n", {real("x")}) == "1.5|2.25");
  CHECK_CONTAINS(csv("A title\n\n1,5\n2,25\n", {real("x")}), "declares 1 slot, but its file has 2");
  CHECK(csv("a,A\n1,2\n", {integer("A"), integer("a")}) == "2 1");
  CHECK(csv("x\nnan\n-inf\n0.1\n", {{"x", {Type::float32}}}) == "NULL|-inf|0.1");
  CHECK(csv("x,y\nNaN,-nan\n1,2\n") == "NULL NULL|1 2");
}

TEST_CASE("no cell is cut or rounded in silence") {
  for (const std::string word : {"abcdefgh", "żółć", "\"abcd\""})
    CHECK_CONTAINS(csv("s,y\nab,1\n" + word + ",2\n", {text("s", 3), integer("y")}), "is too long for STRING[3]");
  CHECK_CONTAINS(csv("x,y\n1767225600000000001,1\n"), "WITH (round = true)");
  CHECK(csv("x,y\n9007199254740992,1\n1e23,2\n") == "9007199254740992 1|1e+23 2");
}

TEST_CASE("a mark before three digits is decimal only if something says so") {
  CHECK(csv("x;y\n1,234;1\n") == "1.234 1");
  CHECK(csv("x\ty\n1,234\t1\n0,5\t1\n") == "1.234 1|0.5 1");
  CHECK(csv("x,y\n1.234,1.000\n") == "1.234 1");
  CHECK_CONTAINS(csv("x,y\n\"1,234\",1\n"), "2:1: column 1 (field 'x') holds '1,234', which is ambiguous");
  CHECK_CONTAINS(csv("x;y\n0,5;1\n1.234;1\n"), "3:1: column 1 (field 'x') holds '1.234', which is ambiguous");
  CHECK_CONTAINS(csv("x;y\n1;1.000\n"), "2:2: column 2 (field 'y') holds '1.000', which is ambiguous");
  CHECK_CONTAINS(csv("x;y\n940;1\n1.025;1\n"), "holds '1.025', which is ambiguous");
  CHECK_CONTAINS(csv("x\ty\n940\t1\n1.180\t1\n"), "holds '1.180', which is ambiguous");
  CHECK_CONTAINS(csv("x;y\n1.234,5;1\n"), "which is not a number");
}

TEST_CASE("a fault has a line, a column and a cause") {
  CHECK_CONTAINS(csv("x,y\n1,2\n3\n"), "3:2: this row is too short: it has 1 cell, but the table has 2 columns");
  CHECK_CONTAINS(csv("3\n1,2\n"), "1:2: this row is too short");
  CHECK_CONTAINS(csv("x,y\n1,2\n3,5,4\n"), "3:3: this row is too long");
  CHECK_CONTAINS(csv("x,y\n1,5,2\n3,5,4\n"), "2:3: this row is too long");
  CHECK_CONTAINS(csv("x,n,y\r\n1,\"a\r\nb\",2\r\n\r\n3,c,4.5\r\n"),
                 "5:3: column 3 (field 'y') holds '4.5', which is not a whole");
  CHECK_CONTAINS(csv("x,y\n1,3000000000\n"),
                 "2:2: column 2 (field 'y') holds '3000000000', which is out of range for INTEGER");
  CHECK_CONTAINS(csv("x,y\n1e999,1\n"), "out of range for DOUBLE");
  CHECK_CONTAINS(csv("x,y\n1,2\n3,\"4\n5,6\n"), "3:2: the quote that opens this cell is never closed");
  CHECK_CONTAINS(csv("x,y\n1,2\n3,4\"\n"), "3:2: column 2 (field 'y') holds '4\"', which is not a number");
  CHECK_CONTAINS(csv(""), "the file is empty");
  CHECK_CONTAINS(csv("x,y\n\0\1"sv), "zero bytes");
}

TEST_CASE("the table decides what its heading is") {
  CHECK(csv("x,y,remark\n1.5,2\n-3,4\n") == "1.5 2|-3 4");
  CHECK(csv("n,x,y\n0,1,9\n1,2\n2,3\n3,4,8\n") == "1 9|2 NULL|3 NULL|4 8");
  CHECK(csv("\"x\",\"y\"\n\"1\",1.5,2\n\"2\",-3,4\n") == "1.5 2|-3 4");
  CHECK_CONTAINS(csv("x,y\nA,1.5,2\nB,-3,4\n"), "WITH (row_names = true)");
  CHECK(csv("Shed\n#,x,y,note\n1,1.5,2,\n2,-3,4,\n") == "1.5 2|-3 4");
  CHECK(csv("Meter\nRange:,V,A\nGain:,10,20\n\n7,1.5,2\n8,-3,4\n", {real("V"), real("A")}) == "1.5 2|-3 4");
  CHECK(csv("name,x,y\na,1.5,2\nb,-3,4\nTotal,-1.5,6\n") == "1.5 2|-3 4");
  CHECK(csv("name,x,y\ntotal,1.5,2\ntotal,-3,4\n") == "1.5 2|-3 4");
  CHECK_CONTAINS(csv("1700000000.0\n64.0\n1.5\n2.5\n", {real("x")}), "WITH (skip = 2)");
  CHECK_CONTAINS(csv("0,1\n1.5,2.5\n3.5,4.5\n", {real("x"), real("y")}), "WITH (header = true)");
}

TEST_CASE("a damaged first row is not taken for a header") {
  CHECK_CONTAINS(csv("oops,2\n3,4\n5,6\n"), "1:1: column 1 (field 'x') holds 'oops'");
  CHECK_CONTAINS(csv("a,b\nfault,fault\n3,4\n5,6\n"), "2:1: ");
  CHECK_CONTAINS(csv("12x\n3\n4\n", {integer("x")}), "1:1: ");
  CHECK_CONTAINS(csv("value\nerror\n3\n4\n", {integer("x")}), "2:1: ");
}

TEST_CASE("columns that do not match the declaration") {
  CHECK(csv("x,speed\n1,2\n", {real("x"), real("sped")}) ==
        "1:1: the header has no column 'sped', though other fields match by name\ndid you mean 'speed'?\nthe columns "
        "are x, speed");
  CHECK_CONTAINS(csv("x,y,X\n1,2,3\n", {real("y"), real("X_1")}), "2 1");
  CHECK_CONTAINS(csv("x,y,x\n1,2,3\n"), "1:3: the field 'x' is ambiguous: columns 1 and 3");
  CHECK_CONTAINS(
      csv("a,b,c\n1,2.5,z\n"),
      "declares 2 slots, but its file has 3\nwrite DECLARE a INTEGER, b DOUBLE, c STRING[1] STREAM s, 1 FILE");
}

TEST_CASE("bad values can read as NULL") {
  const Sandbox box;
  box.write("data.csv", "x,y\n?,1\n2,300\n");
  const host::Declaration declaration{"s", {real("x"), byte("y")}, 1, box.path("data.csv")};
  std::string places;
  host::Recording recording(bundled_reader(".csv"), declaration, {.on_bad_value = [&](const Diagnostic& each) {
                              places += format("{}:{} ", each.place.line, each.place.column);
                            }});
  CHECK(spelled(recording, declaration.schema) == "NULL 1|2 NULL");
  CHECK(places == "2:1 3:2 ");
}

TEST_CASE("rows, NULLs and line numbers carry over from chunk to chunk") {
  for (const char* line_end : {"\n", "\r\n", "\r"}) {
    std::string content = format("x,note,y{}", line_end);
    std::string expected;
    // A wide field makes chunks short.
    const value::Schema schema{integer("x"), text("note", 100'000), integer("y")};
    for (int i = 0; i < 300; ++i) {
      const bool is_blank = i % 100 >= 10 && i % 100 < 90;
      content += is_blank ? format(",,{}", line_end) : format("{},\"a{}b\",{}{}", i, line_end, -i, line_end);
      expected += (i == 0 ? "" : "|") + (is_blank ? "NULL NULL NULL" : format("{} a{}b {}", i, line_end, -i));
    }
    CHECK(csv(content, schema) == expected);
    CHECK_CONTAINS(csv(content + "1,a,?", schema), "362:3: ");
  }
}

TEST_CASE("both programs read a table, whole or in parts") {
  const Sandbox box;
  box.write("q.rql", "DECLARE n INTEGER STREAM s, 1/1000 FILE 'n.txt.csv'\nSELECT SUMC(n : 2) STREAM r FROM s");
  box.output("(echo skipped,n; seq -f ,%.0f 100000) > n.txt.csv");
  const std::string print = "rql run q.rql --print r --format csv ";
  const std::string whole = box.output(print + "--threads 1 | tail -n +2");
  CHECK(whole.ends_with("\n99999,199999\n"));
  CHECK(box.output(print + "--threads 3 | tail -n +2") == whole);
  CHECK(box.output("for i in 1 2; do " + print + "--part $i/2 --storage part$i | tail -n +2; done") == whole);
  CHECK(box.output("xretractor q.rql -k -m 4 > /dev/null && rql cat r --format csv | cut -d, -f2") == "r_0\n3\n5\n");
}

TEST_CASE("rql declare sees past a title and a stray word") {
  const Sandbox box;
  CHECK_CONTAINS(box.output("printf 'Pump 7, morning run\\nTime,Flow\\n0,12.5\\n1,13\\n' >f.csv; rql declare f.csv"),
                 "DECLARE Time INTEGER, Flow DOUBLE STREAM f, 1 FILE 'f.csv' WITH (time = 'Time')");
  CHECK_CONTAINS(box.output("(echo Time; echo s; seq 500) >f.csv; rql declare f.csv"), "DECLARE Time INTEGER STREAM");
}

TEST_CASE("what rql declare prints reads the file") {
  const Sandbox box;
  box.write("it's 1.CSV", "Time (s);min;;2nd;v;v;温度\n0,5;1;a;3000000000;NA;1;x\n1;2;bcd;4;;2;y\n");
  const std::string declaration = box.output("rql declare *.CSV");
  CHECK(declaration ==
        "DECLARE Time_s DOUBLE, min_ INTEGER, column_3 STRING[3], column_2nd DOUBLE, v_5 INTEGER, "
        "v_6 INTEGER, column_7 STRING[1] STREAM it_s_1, 1/2 FILE 'it''s 1.CSV' WITH (time = 'Time_s')\n");
  box.write("q.rql", declaration + "SELECT min_ * v_6, column_3 + column_7 STREAM r FROM it_s_1");
  CHECK(box.output("rql run q.rql --print r --format csv | tail -n +2") == "0,1,ax\n1,4,bcdy\n");
  CHECK_CONTAINS(box.run("rql declare q.rql").err, "no source reader claims");
  CHECK_CONTAINS(box.run("rql declare none.csv").err, "No such file");
}

} // namespace
} // namespace rql::test
