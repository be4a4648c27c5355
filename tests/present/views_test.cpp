// The views of a compiled plan, through the programs.
#include "tests/support/sandbox.hpp"

using namespace rql::test;

namespace {

struct Project : Sandbox {
  Project() {
    write("q.rql", "DECLARE t INTEGER[2] STREAM a, 1/2 FILE '<a>&\\N\t.txt'\n"
                   "DECLARE s STRING[4] STREAM b, 1/3 FILE '=b.txt'\n"
                   "SELECT MAX(t[1] : 2), SUMC(t[0] * 0.5 : 2) STREAM top FROM a\n"
                   "SELECT str(s : 8) + '\"' STREAM late FROM (b>1)%1\n"
                   "RULE high ON top WHEN top[0] > 9 DO SYSTEM 'echo \"<hi>\"'\n");
  }
};

} // namespace

TEST_CASE_FIXTURE(Project, "the listing") {
  CHECK(output("xretractor -c q.rql") == "b(1/3)\t=b.txt\n"
                                         "\ts: STRING\n"
                                         "STREAM_TIMEMOVE_1_b(1/3)\torigin=1\n"
                                         "\t:- PUSH_STREAM(b)\n"
                                         "\t:- STREAM_TIMEMOVE(1)\n"
                                         "\ts: STRING\n"
                                         "\t\tPUSH_ID(STREAM_TIMEMOVE_1_b[0])\n"
                                         "a(1/2)\t<a>&\\N\t.txt\n"
                                         "\tt: INTEGER\n"
                                         "top(1/2)\torigin=1\n"
                                         "\t:- PUSH_STREAM(a)\n"
                                         "\ttop_0: RATIONAL\n"
                                         "\t\tWINDOW_MAX(0)\n"
                                         "\ttop_1: FLOAT\n"
                                         "\t\tWINDOW_SUM(1)\n"
                                         "\tWINDOW 0: a[1] rows=2\n"
                                         "\tWINDOW 1: a rows=2\n"
                                         "\t\tPUSH_ID(a[0])\n"
                                         "\t\tPUSH_VAL(0.5)\n"
                                         "\t\tMULTIPLY\n"
                                         "\tRULE high\n"
                                         "\t\tPUSH_ID(top[0])\n"
                                         "\t\tPUSH_VAL(9)\n"
                                         "\t\tCMP_GT\n"
                                         "\t\tDO SYSTEM 'echo \"<hi>\"'\n"
                                         "late(1/2)\torigin=1\n"
                                         "\t:- PUSH_STREAM(STREAM_TIMEMOVE_1_b)\n"
                                         "\t:- PUSH_VAL(1/1)\n"
                                         "\t:- STREAM_DEHASH_MOD\n"
                                         "\tlate_0: STRING\n"
                                         "\t\tPUSH_ID(late[0])\n"
                                         "\t\tCALL2(to_string[8])\n"
                                         "\t\tPUSH_VAL(\")\n"
                                         "\t\tADD\n");
}

TEST_CASE_FIXTURE(Project, "the graph shows what its flags ask for, and users' text stays text") {
  const std::string plain = output("xretractor -c -d q.rql");
  CHECK_CONTAINS(plain, "s0 -> s1 [label=\" >1\"];");
  CHECK_CONTAINS(plain, "&lt;a&gt;&amp;\\\\N\\\\x09.txt");
  for (const auto& [flags, part] :
       std::initializer_list<std::pair<std::string, const char*>>{{"-f", "late_0: STRING[9"},
                                                                  {"-ft", "WINDOW_MAX(0)"},
                                                                  {"-s", ":- PUSH_STREAM(a)"},
                                                                  {"-u", "CMP_GT"},
                                                                  {"-ui", "echo \"&lt;hi&gt;\""},
                                                                  {"-p", "transparent"}}) {
    CHECK(!contains(plain, part));
    CHECK_CONTAINS(output("xretractor -c -d q.rql " + flags), part);
  }
  CHECK(!contains(output("xretractor -c -dui q.rql"), "CMP_GT"));
}

TEST_CASE_FIXTURE(Project, "the tables keep one cell to a value") {
  const std::string tables = output("xretractor -c -m q.rql");
  CHECK_CONTAINS(tables, "\na\tdeclaration\t1/2\t0\t0\t4\t<a>&\\N\\x09.txt\n");
  CHECK_CONTAINS(tables, "\t./=b.txt\n");
  CHECK_CONTAINS(tables, "\ntop\tWINDOW 0 rows=2\tPUSH_ID(a[1])\n");
  CHECK_CONTAINS(tables, "\n\nstream\tfield\ttype\tprogram\nb\ts\tSTRING[4]\t\n");
  CHECK(tables.ends_with("\ntop\thigh\tPUSH_ID(top[0]) PUSH_VAL(9) CMP_GT\tDO SYSTEM 'echo \"<hi>\"'\n"));
}

TEST_CASE_FIXTURE(Project, "the diagram") {
  CHECK(output("xretractor -c -w 1:2 q.rql")
            .starts_with("                    0 s     1 s\n"
                         "b                   |0---1-2|3---4-5-> every 1/3 s\n"
                         "STREAM_TIMEMOVE_1_b |.---1-2|3---4-5-> every 1/3 s\n"
                         "a                   |--0---1|--2---3-> every 1/2 s\n"
                         "top                 |--.---1|--2---3-> every 1/2 s\n"));
  CHECK_CONTAINS(output("xretractor -c -w 0:9000000000000000000 q.rql"), "Cut short after 500 columns, at 125 s");
  for (const std::string bad : {"2:1", "1:0", "1:", "1:2x", "1"}) CHECK(run("xretractor -c q.rql -w " + bad).code == 4);
}

TEST_CASE_FIXTURE(Sandbox, "a view that is far larger than its plan is streamed, or else refused") {
  std::string sum = "x";
  for (int term = 1; term < 70'000; ++term) sum += "+x";
  write("q.rql", "DECLARE x BYTE STREAM a, 1 FILE 'a' SELECT " + sum + " STREAM " + std::string(4000, 's') + " FROM a");
  CHECK(output("rql compile q.rql | grep -c PUSH_ID") == "70000\n");
  CHECK_CONTAINS(run("rql compile q.rql --print-after topologicalSort").err, "larger than the limit of 256 MiB");
}
