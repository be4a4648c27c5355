// What a session writes, and when it refuses to.
#include <algorithm>
#include <numeric>
#include <random>
#include <thread>

#include "fixtures.hpp"

using namespace rql;
using namespace rql::test;
using namespace rql::storage;

namespace {

Setup setup_in(const Sandbox& box, Publishing publishing = Publishing::staged) {
  return {
      .directory = box.path(), .publishing = publishing, .layout = Layout::classic, .outputs = {integers_called("x")}};
}

constexpr Publishing both_ways[] = {Publishing::staged, Publishing::in_place};

} // namespace

TEST_CASE("an artifact is a descriptor, packed records, and runs of NULLs that are as long as possible") {
  for (const Publishing publishing : both_ways) {
    for (const std::size_t step : {1, 2, 100}) {
      const Sandbox box;
      store(setup_in(box, publishing), {1, 2, 3, null, null, -6}, step);
      CHECK(listing(box.path()) == "x x.desc x.meta x.shadow");
      CHECK(box.read("x.desc") == "{\tINTEGER x_0\n}");
      CHECK(box.read("x") == raw({1, 2, 3, 0, 0, -6}));
      CHECK(box.read("x.meta") == raw64(0) + index_entry(3, 1, 0) + index_entry(2, 1, 1) + index_entry(1, 1, 0));
    }
  }
}

TEST_CASE("the ninth field's flag is in the second byte") {
  const Sandbox box;
  Setup setup = setup_in(box);
  setup.outputs[0].schema.assign(9, {"b", {Type::byte}});
  const std::uint8_t valid[18] = {1, 0, 1, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 1, 1, 1, 0};
  const std::byte bytes[18] = {};
  Session session(setup, ignore);
  session.write(0, {0, 2, bytes, valid});
  session.commit();
  CHECK(box.read("x.meta") == raw64(0) + index_entry(1, 9, 2) + '\1' + index_entry(1, 9, 0) + '\1');
  CHECK(session.totals(0).records == 2);
  CHECK(session.totals(0).nulls == 3);
}

TEST_CASE("each profile has its files, and a substrate or a memory stream its settings") {
  const Sandbox box;
  Setup setup{.directory = box.path(), .layout = Layout::classic};
  for (const Profile profile :
       {Profile::direct, Profile::generic, Profile::memory, Profile::posix, Profile::posix_shadowed}) {
    setup.outputs.push_back(integers_called(std::string(name_of(profile))));
    setup.outputs.back().profile = profile;
  }
  setup.outputs[0].substrate = true;
  setup.outputs[2].memory_records = 7;
  setup.outputs[3].retention = {2, 2};
  setup.declarations = {{"in", {{"v", {Type::integer}, 3}, {"s", {Type::string, 1}}}, "a b.txt", true},
                        {"once", {{"v", {Type::byte}}}, "once.dat", false, true}};
  store(setup, {null});
  CHECK(listing(box.path()) == "DIRECT DIRECT.desc DIRECT.meta GENERIC GENERIC.desc GENERIC.meta MEMORY.desc POSIX "
                               "POSIX.desc POSIX.meta POSIXSHD POSIXSHD.desc POSIXSHD.meta POSIXSHD.shadow in.desc");
  CHECK(box.read("DIRECT.desc") == "{\tINTEGER DIRECT_0\n\tRETMEMORY 1\n\tTYPE DIRECT\n}");
  CHECK(box.read("DIRECT.meta") == raw64(0) + index_entry(1, 3, 1));
  CHECK(box.read("MEMORY.desc") == "{\tINTEGER MEMORY_0\n\tRETMEMORY 7\n\tTYPE MEMORY\n}");
  CHECK(box.read("POSIX.desc") == "{\tINTEGER POSIX_0\n}");
  CHECK(box.read("in.desc") == "{\tINTEGER v[3]\n\tSTRING s[1]\n\tREF \"a b.txt\"\n\tTYPE TEXTSOURCE\n}");
}

TEST_CASE("retention keeps the latest segments, and the index of them all") {
  for (const Publishing publishing : both_ways) {
    for (const std::size_t step : {1, 4, 100}) {
      const Sandbox box;
      Setup setup = setup_in(box, publishing);
      setup.outputs[0].retention = {3, 2};
      store(setup, {null, 2, 3, 4, 5, 6, 7, null, 9, 10}, step);
      CHECK(listing(box.path()) == "x.desc x.meta x_segment_2 x_segment_2.shadow x_segment_3 x_segment_3.shadow");
      CHECK(stored(box.path("x")) == "7 - 9 10");
      store(setup, {1, 2, 3}, step);
      CHECK(listing(box.path()) == "x.desc x.meta x_segment_0 x_segment_0.shadow");
      store(setup_in(box), {});
      CHECK(listing(box.path()) == "x x.desc x.meta x.shadow");
      CHECK(box.read("x.meta") == raw64(0));
    }
  }
}

TEST_CASE("threads that write stretches in any order leave the bytes that one writer does") {
  std::mt19937 random(1);
  Values values(30'000);
  for (std::size_t i = 0; i < values.size(); ++i)
    if (i / 1000 % 3 == 0 || random() % 3 != 0) values[i] = static_cast<std::int32_t>(i);
  const Integers integers(values);
  const Sandbox box;
  Setup setup{.directory = box.path("one"), .publishing = Publishing::in_place};
  setup.outputs = {integers_called("x"), integers_called("y")};
  setup.outputs[0].first = 5;
  setup.outputs[1].retention = {700, 5};
  store(setup, values, 13);

  setup.directory = box.path("many");
  setup.publishing = Publishing::staged;
  Session session(setup, ignore);
  std::vector<std::size_t> order(values.size() / 250);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  const auto work = [&](std::size_t thread) {
    for (std::size_t i = thread; i < order.size(); i += 3)
      for (const std::size_t output : {0, 1})
        session.write(output, integers.stretch(order[i] * 250, order[i] * 250 + 250, setup.outputs[output].first));
  };
  for (std::thread threads[] = {std::thread(work, 0), std::thread(work, 1), std::thread(work, 2)};
       auto& thread : threads)
    thread.join();
  session.commit();
  CHECK(box.output("diff -r one many").empty());
  CHECK(stored(box.path("many/x")) == spelt(values));
}

TEST_CASE("a plan may have more outputs than are kept open") {
  const Sandbox box;
  Setup setup = setup_in(box, Publishing::in_place);
  for (int i = 0; i < 300; ++i) setup.outputs.push_back(integers_called("s" + std::to_string(i)));
  store(setup, {1, null, 3}, 2);
  CHECK(stored(box.path("s299")) == "1 - 3");
  const Session running(setup, ignore);
  CHECK_CONTAINS(refusal(setup_in(box)), "another run is writing");
}

TEST_CASE("dumps are what a record-by-record run gives, in batches of any size") {
  Values values;
  for (int i = 1; i <= 12; ++i) values.emplace_back(i);
  const Integers integers(values);
  const std::vector<std::int64_t> firings{101, 104, 105, 110};
  for (const std::size_t step : {1, 2, 3, 12}) {
    const Sandbox box;
    const Setup setup{.directory = box.path(),
                      .publishing = step == 2 ? Publishing::in_place : Publishing::staged,
                      .dumps = {{"x", "all", 4, -3, 2, 9},
                                {"x", "last", 4, -1, 5},
                                {"x", "after", 4, 2, 5, 3},
                                {"x", "past", 4, -5, -2, 4}}};
    Session session(setup, ignore);
    for (std::size_t at = 0; at < values.size(); at += step) {
      const auto from = [&](std::size_t position) {
        return std::ranges::lower_bound(firings, std::int64_t(100 + position));
      };
      for (std::size_t rule = 0; rule < setup.dumps.size(); ++rule)
        session.dump(rule, integers.stretch(0, at, 100), integers.stretch(at, at + step, 100),
                     {from(at), from(at + step)});
    }
    session.commit();
    CHECK(box.read("x_all_dump_0.tmp") == raw({0, 0, 1, 2, 3}));
    CHECK(box.read("x_all_dump_1.tmp") == raw({2, 3, 4, 5, 6}));
    CHECK(box.read("x_all_dump_2.tmp") == raw({3, 4, 5, 6, 7}));
    CHECK(box.read("x_last_dump.tmp") == raw({10, 11, 12}));
    CHECK(box.read("x_after_dump_0.tmp").empty());
    CHECK(box.read("x_after_dump_2.tmp") == raw({8, 9, 10}));
    CHECK(box.read("x_past_dump_0.tmp") == raw({0, 0, 0}));
    CHECK(box.read("x_past_dump_1.tmp") == raw({0, 1, 2}));
    CHECK(box.read("x_past_dump_3.tmp") == raw({6, 7, 8}));
  }
}

TEST_CASE("rotation archives each run, and what an unfinished one left") {
  for (const Publishing publishing : both_ways) {
    const Sandbox box;
    box.output("mkdir out");
    Setup setup{.directory = box.path("out"),
                .publishing = Publishing::in_place,
                .layout = Layout::classic,
                .rotation = box.path("count"),
                .outputs = {integers_called("x")}};
    store(setup, {1, null});
    CHECK(listing(box.path("out")) == "x.desc x.meta.old0 x.old0 x.shadow.old0");
    Session(setup, ignore).write(0, Integers({null, 5}).all());
    setup.publishing = publishing;
    store(setup, {7});
    CHECK(box.read("count") == "3");
    CHECK(stored(box.path("out/x.old0")) == "1 -");
    CHECK(stored(box.path("out/x.old1")) == "- 5");
    CHECK(stored(box.path("out/x.old2")) == "7");

    box.write("count", "1");
    CHECK_CONTAINS(refusal(setup), "would overwrite the archive");
    box.write("count", "3\n");
    CHECK_CONTAINS(refusal(setup), "no line feed");
    box.write("out/x", "");
    box.write("count", "3");
    CHECK_CONTAINS(refusal(setup), "x.old2");
    box.write("count", "0");
    CHECK_CONTAINS(refusal(setup), "shows no earlier run");
  }
}

TEST_CASE("another schema is refused and nothing changes, unless it is to be overwritten") {
  const Sandbox box;
  Setup setup = setup_in(box, Publishing::in_place);
  store(setup, {1, 2});
  for (const char* other : {"{ DOUBLE x_0 }", "{ INTEGER a INTEGER b }", "{ INTEGER a[2] }", "", "nonsense"}) {
    box.write("x.desc", other);
    const std::string message = refusal(setup);
    for (const char* part :
         {"descriptor schema mismatch", "x.desc", other, "{ INTEGER x_0 }", "remove the stream's files"})
      CHECK_CONTAINS(message, part);
    CHECK(box.read("x") == raw({1, 2}));
    CHECK(listing(box.path()) == "x x.desc x.meta x.shadow");
  }
  for (const char* same : {"{ INTEGER renamed RETENTION 2 2 }", "{ DOUBLE x_0 RETMEMORY 1 TYPE MEMORY }"}) {
    box.write("x.desc", same);
    CHECK(refusal(setup).empty());
  }
  box.write("x.desc", "{ DOUBLE x_0 }");
  setup.mode = Mode::overwrite;
  store(setup, {3});
  CHECK(stored(box.path("x")) == "3");
}

TEST_CASE("a declaration must keep its source, and a rotated stream its retention") {
  const Sandbox box;
  Setup setup = setup_in(box);
  setup.declarations = {{"in", {{"v", {Type::byte}}}, "in.dat"}};
  box.write("in.desc", "{ BYTE v REF \"in.dat\" TYPE BINFILE }");
  CHECK(refusal(setup).empty());
  setup.declarations[0].path = "other.dat";
  CHECK_CONTAINS(refusal(setup), "another source");
  setup.declarations.clear();
  setup.rotation = box.path("count");
  box.write("x.desc", "{ INTEGER a RETENTION 2 2 }");
  CHECK_CONTAINS(refusal(setup), "another RETENTION");
}

TEST_CASE("no output may be another's file, an input or something that is not a file") {
  const Sandbox box;
  box.write("in.dat", "precious");
  box.output("mkdir sub && ln -s . here && ln -s in.dat link && ln in.dat y_segment_7 && mkfifo pipe");
  const auto refusal_of = [&](const std::string& file, bool segments = false) {
    Setup setup = setup_in(box, Publishing::in_place);
    setup.outputs[0].retention = {4, 4};
    setup.outputs.push_back(integers_called("y"));
    setup.outputs[1].file = file;
    if (segments) setup.outputs[1].retention = {4, 4};
    setup.inputs = {{box.path("link"), "the source of 'in'"}};
    setup.dumps = {{"x", "r", 4, 0, 1, 2}};
    return refusal(setup);
  };
  for (const char* file : {"x", "here/x.meta", "sub/../x.desc", "y.desc", "x_segment_12", "x_r_dump_1.tmp"})
    CHECK_CONTAINS(refusal_of(file), "would both write");
  for (const char* file : {"in.dat", "link", "here/in.dat"}) CHECK_CONTAINS(refusal_of(file), "the source of 'in'");
  CHECK_CONTAINS(refusal_of("", true), "the source of 'in'");
  CHECK_CONTAINS(refusal_of("sub"), "a directory");
  CHECK_CONTAINS(refusal_of("pipe"), "not a regular file");
  CHECK_CONTAINS(refusal_of("sub/"), "not a file's name");
  CHECK_CONTAINS(refusal_of("absent/y"), "does not exist");
  CHECK_CONTAINS(refusal_of(".rql-y"), "reserved");
  CHECK_CONTAINS(refusal_of(std::string(250, 'y')), "too long");
  CHECK(listing(box.path()) == "here in.dat link pipe sub y_segment_7");
  CHECK(refusal_of("").empty());
  CHECK(box.read("y_segment_7") == "precious");
}

TEST_CASE("a second run is refused while the first has any of its files, and not otherwise") {
  for (const Publishing publishing : both_ways) {
    const Sandbox box;
    Setup first = setup_in(box, publishing);
    first.declarations = {{"in", {{"v", {Type::byte}}}, "in.dat"}};
    Session running(first, ignore);
    running.write(0, Integers({1, 2}).all());
    CHECK_CONTAINS(refusal(first), "another run is writing");

    Setup second = first;
    second.directory = box.path("sub");
    second.layout = Layout::labelled;
    second.outputs[0].file = "../x";
    CHECK_CONTAINS(refusal(second), "another run is writing");
    second = first;
    second.outputs = {integers_called("y")};
    store(second, {9});
    running.commit();
    CHECK(stored(box.path("x")) == "1 2");
    CHECK(stored(box.path("y")) == "9");
  }
}
