// Labels, archives and appending: what becomes of earlier results.
#include <array>
#include <set>

#include "core/storage/artifact.hpp"
#include "faults.hpp"
#include "fixtures.hpp"

using namespace rql;
using namespace rql::test;
using namespace rql::storage;

namespace {

Setup labelled(const std::string& directory, Publishing publishing = Publishing::in_place) {
  return {.directory = directory,
          .publishing = publishing,
          .about = R"({"plan":"first"})",
          .outputs = {integers_called("x")}};
}

Label label_of(const std::string& stream) { return Artifact({stream}, ignore).label().value(); }

/// Every third is NULL, so the index has two entries for three records.
Values gappy(int count) {
  Values values;
  for (int i = 0; i < count; ++i) values.push_back(i % 3 == 0 ? null : std::optional(i));
  return values;
}

} // namespace

TEST_CASE("a label carries the timing, the axis and the data file through a plain copy") {
  const Sandbox box;
  Setup setup = labelled(box.path("out"), Publishing::staged);
  store(setup, {1, 2});
  Output& output = setup.outputs[0];
  output.file = "x \"1\".bin";
  output.first = 49;
  output.interval = {1, 360};
  output.axis = {"Hz", 0.1};
  store(setup, {3, null});
  box.output("cp -r out copy");
  CHECK(stored(box.path("copy/x")) == "3 -");
  const Label label = label_of(box.path("copy/x.rql.json"));
  CHECK(label.timing->first == 49);
  CHECK(label.timing->interval == Fraction(1, 360));
  CHECK(label.axis == output.axis);
  CHECK(label.about == setup.about);
  CHECK_FALSE(label.is_recording());

  SUBCASE("and is not left to describe a stream that was stored without one") {
    setup.layout = Layout::classic;
    store(setup, {5});
    CHECK_FALSE(box.exists("out/x.rql.json"));
  }
  SUBCASE("and says why it cannot be read") {
    const std::string good = box.read("copy/x.rql.json");
    for (const auto& [edit, cause] : {std::pair("s/version\":1/version\":2/", "later release"),
                                      {"s,1/360,0/1,", "'interval' must be"},
                                      {"s/INTEGER/INT/", "is not a type"},
                                      {"s/step\":0.1/step\":9e308/", "Number too big"},
                                      {"$d", "the label cannot be read"}}) {
      box.write("copy/x.rql.json", good);
      box.output(std::string("sed -i '") + edit + "' copy/x.rql.json");
      CHECK_CONTAINS(stored(box.path("copy/x")), cause);
    }
    box.write("copy/x.rql.json", "\xEF\xBB\xBF{\"new\":[1],\r\n" + good.substr(1));
    CHECK(stored(box.path("copy/x")) == "3 -");
  }
  SUBCASE("and its numbers are read exactly, however they are written") {
    const std::string good = box.read("copy/x.rql.json");
    for (const auto& [digits, step] : {std::pair<std::string, double>("0.00000000000000000000000000000000", 0),
                                       {"0.0000000001e-2147483639", 0},
                                       {"4.9e-324", 4.9e-324},
                                       {"-1.7976931348623157E+308", -1.7976931348623157e308},
                                       {"18446744073709551616", 0x1p64}}) {
      box.write("copy/x.rql.json", std::string(good).replace(good.find("0.1}"), 3, digits));
      CHECK(label_of(box.path("copy/x.rql.json")).axis->step == step);
    }
  }
}

TEST_CASE("each archive keeps its own schema") {
  for (const Publishing publishing : {Publishing::staged, Publishing::in_place}) {
    const Sandbox box;
    Setup setup = labelled(box.path(), publishing);
    setup.rotation = box.path("count");
    setup.layout = Layout::classic;
    store(setup, {1, null});
    setup.layout = Layout::labelled;
    setup.outputs[0].schema[0].name = "renamed";
    store(setup, {2, null});
    setup.outputs[0].schema = {{"a", {Type::integer}}, {"b", {Type::float64}}};
    setup.mode = Mode::overwrite;
    store(setup, {});
    CHECK(Artifact({box.path("x.old0")}, ignore).schema()[0].name == "x_0");
    CHECK(Artifact({box.path("x.old1")}, ignore).schema()[0].name == "renamed");
    CHECK(Artifact({box.path("x.old2")}, ignore).schema().size() == 2);
    CHECK(stored(box.path("x.old0")) + ", " + stored(box.path("x.old1")) == "1 -, 2 -");
  }
}

TEST_CASE("a recording is archived with its dumps, unless it is to be overwritten") {
  const Sandbox box;
  Setup setup = labelled(box.path());
  setup.live = true;
  setup.dumps = {{"x", "r", 4, 0, 1}};
  store(setup, {1, null});
  box.write("x_r_dump.tmp", raw({1}));
  store(setup, {});
  store(setup, {2});
  CHECK(listing(box.path()) == "x x.desc x.meta x.meta.old0 x.old0 x.old0.rql.json x.rql.json x.shadow x.shadow.old0 "
                               "x_r_dump.tmp.old0");
  SUBCASE("by a run on files too") {
    store(labelled(box.path(), Publishing::staged), {3});
    store(labelled(box.path(), Publishing::staged), {4});
    CHECK(stored(box.path("x.old1")) == "2");
    CHECK(label_of(box.path("x.old1")).is_recording());
  }
  SUBCASE("whatever the new schema is") {
    setup.outputs[0].schema[0].shape.type = Type::uint;
    store(setup, {4});
    CHECK(Artifact({box.path("x.old1")}, ignore).schema()[0].shape.type == Type::integer);
  }
  SUBCASE("overwritten") {
    setup.mode = Mode::overwrite;
    store(setup, {4});
    CHECK_FALSE(box.exists("x.old1"));
  }
  SUBCASE("but only once there is input") {
    setup.awaits_input = true;
    {
      const Session waiting(setup, ignore);
    }
    CHECK(stored(box.path("x")) == "2");
    store(setup, {4});
  }
  CHECK(stored(box.path("x")) == "4");
  CHECK(stored(box.path("x.old0")) == "1 -");
  CHECK_FALSE(box.exists("x.old2"));
}

TEST_CASE("a recording outlives a change of its stream's FILE or name") {
  const Sandbox box;
  Setup setup = labelled(box.path());
  setup.live = true;
  for (const auto& [file, value] : {std::pair{"day1.bin", 1}, {"day2.bin", 2}, {"", 3}, {"day1.bin", 4}}) {
    setup.outputs[0].file = file;
    store(setup, {value});
  }
  for (const auto& [name, value] : {std::pair{"x.old0", "1"}, {"x.old1", "2"}, {"x.old2", "3"}, {"x", "4"}})
    CHECK(stored(box.path(name)) == value);
  setup.outputs[0].stream = "renamed";
  CHECK_THROWS_WITH(store(setup, {5}), doctest::Contains("which holds the recording"));
}

TEST_CASE("appending gives the bytes of one run, wherever the last was cut off") {
  const Values values{1, null, null, 4, 5, null, 7, 8};
  for (const bool segments : {false, true}) {
    const Sandbox box;
    Setup setup = labelled(box.path("whole"));
    setup.mode = Mode::append;
    if (segments) setup.outputs[0].retention = {3, 0};
    store(setup, values);
    std::set<std::size_t> counts;
    for (int call = 0;; ++call) {
      INFO("killed at call ", call);
      setup.directory = box.path("cut" + std::to_string(call));
      store(setup, {values.begin(), values.begin() + 2});
      const Ending ending = run_with(Mishap::kill, call, [&] { store(setup, {values.begin() + 2, values.end()}, 2); });
      const std::string kept = stored(setup.directory + "/x");
      REQUIRE(spelt(values).starts_with(kept));
      const std::size_t count = (kept.size() + 1) / 2;
      counts.insert(count);
      store(setup, {values.begin() + static_cast<std::ptrdiff_t>(count), values.end()});
      CHECK(listing(setup.directory) == listing(box.path("whole")));
      CHECK(box.read("cut" + std::to_string(call) + "/x.meta") == box.read("whole/x.meta"));
      CHECK(stored(setup.directory + "/x") == spelt(values));
      if (ending == Ending::untouched) break;
    }
    CHECK(counts == std::set<std::size_t>{2, 3, 4, 5, 6, 7, 8});
  }
}

TEST_CASE("appending mends a torn record and an index that is too long, too short or missing") {
  for (const auto& [damage, expected] : {std::pair("truncate -s 11 x", "1 - 9 -"),
                                         {"truncate -s 30 x.meta", "1 - - 4 9 -"},
                                         {"truncate -s 50 x.meta", "1 - - 4 9 -"},
                                         {"rm x.meta", "1 - - 4 9 -"}}) {
    const Sandbox box;
    Setup setup = labelled(box.path());
    store(setup, {1, null, null, 4});
    box.output(damage);
    setup.mode = Mode::append;
    store(setup, {9, null});
    CHECK(stored(box.path("x")) == expected);
  }
}

TEST_CASE("no NULL reads as zero where a power cut has left the data longer than the index") {
  for (const Layout layout : {Layout::labelled, Layout::classic}) {
    const Sandbox box;
    Setup setup = labelled(box.path());
    setup.layout = layout;
    setup.outputs[0].retention = {2, 0};
    store(setup, {0, 1, null, 4, null});
    box.output("truncate -s 26 x.meta");
    CHECK(stored(box.path("x")) == "0 1 - 4 -");
    setup.mode = Mode::append;
    store(setup, {0});
    CHECK(stored(box.path("x")) == "0 1 - 4 - 0");
  }
}

TEST_CASE("a label keeps the dates of its sources, through pauses and appending, without becoming a recording") {
  const Sandbox box;
  Setup setup = labelled(box.path());
  setup.mode = Mode::append;
  setup.outputs[0].first = 1;
  setup.outputs[0].clock = {1,
                            {{0, *parse_date("2024-03-01T09:00+01:00")}, {2, *parse_date("2024-03-01T10:00+01:00")}}};
  store(setup, {1, 2});
  setup.outputs[0].clock = {1, {{0, *parse_date("2024-03-02T09:00+01:00")}}};
  store(setup, {3});
  const Clock clock = clock_of(label_of(box.path("x")));
  CHECK(time_text(clock.at(1)) == "2024-03-01T09:00:01+01:00");
  CHECK(time_text(clock.at(2)) == "2024-03-01T10:00:00+01:00");
  CHECK(time_text(clock.at(3)) == "2024-03-02T09:00:01+01:00");
  CHECK_FALSE(label_of(box.path("x")).is_recording());
  setup.outputs[0].clock = {};
  store(setup, {4});
  CHECK_FALSE(clock_of(label_of(box.path("x"))));
}

TEST_CASE("appending refuses another schema, interval, retention or file, and changes nothing") {
  const Sandbox box;
  Setup setup = labelled(box.path());
  store(setup, {1, 2});
  setup.mode = Mode::append;
  const std::string before = box.output("cksum *");
  const auto refusal_after = [&](const std::function<void(Setup&)>& change) {
    Setup changed = setup;
    change(changed);
    return refusal(changed);
  };
  CHECK_CONTAINS(refusal_after([](Setup& s) { s.outputs[0].schema[0].shape.type = Type::uint; }), "another schema");
  CHECK_CONTAINS(refusal_after([](Setup& s) { s.outputs[0].schema[0].name = "y"; }), "the field 'x_0'");
  CHECK_CONTAINS(refusal_after([](Setup& s) { s.outputs[0].interval = 2; }), "its interval is 1/1");
  CHECK_CONTAINS(refusal_after([](Setup& s) { s.outputs[0].retention = {2, 2}; }), "RETENTION");
  CHECK_CONTAINS(refusal_after([](Setup& s) { s.outputs[0].file = "y"; }), "its data is in 'x'");
  CHECK_CONTAINS(refusal_after([&](Setup& s) { s.rotation = box.path("count"); }), "ROTATION");
  CHECK(box.output("cksum *") == before);
}

TEST_CASE("each stretch has its first index, its clock time and what produced it") {
  const Sandbox box;
  Setup setup = labelled(box.path());
  setup.mode = Mode::append;
  setup.live = true;
  setup.outputs[0].first = 3;
  setup.outputs[0].interval = {1, 2};
  const auto record = [&](int day, const Values& values) {
    Session session(setup, ignore);
    session.begin(std::chrono::system_clock::time_point(std::chrono::hours(24 * day)));
    session.write(0, Integers(values).stretch(0, values.size(), setup.outputs[0].first));
    return session.index_offset(0);
  };
  CHECK(record(0, {1, 2}) == 0);
  CHECK(record(1, {}) == 2);
  CHECK(record(2, {3}) == 2);
  setup.about = R"({"plan":"second"})";
  setup.outputs[0].first = 0;
  CHECK(record(3, {4}) == 6);
  CHECK(box.read("x.rql.json").ends_with(R"("about":{"plan":"second"},
"stretches":[
  {"index":3,"began":"1970-01-01T00:00:01.500000Z"},
  {"index":5,"about":{"plan":"first"},"began":"1970-01-03T00:00:01.500000Z"},
  {"index":6,"began":"1970-01-04T00:00:00.000000Z"}]}
)"));
  CHECK(label_of(box.path("x")).timing->first == 3);
}

TEST_CASE("retention bounds the index and the list of stretches") {
  const Sandbox box;
  const Values values = gappy(3000);
  std::set<std::string> indexes;
  for (const Publishing publishing : {Publishing::staged, Publishing::in_place}) {
    for (const std::size_t step : {7, 5000}) {
      Setup setup = labelled(box.path(), publishing);
      if (step == 7) setup.layout = Layout::classic;
      setup.outputs[0].retention = {100, 2};
      store(setup, values, step);
      CHECK(stored(box.path("x")) == spelt({values.end() - 200, values.end()}));
      indexes.insert(box.read("x.meta"));
    }
  }
  REQUIRE(indexes.size() == 1);
  CHECK(indexes.begin()->size() < 150 * 18);

  Setup setup = labelled(box.path());
  setup.outputs[0].retention = {100, 2};
  setup.mode = Mode::append;
  for (int run = 0; run < 12; ++run) store(setup, gappy(100));
  CHECK(stored(box.path("x")) == spelt(gappy(100)) + " " + spelt(gappy(100)));
  CHECK(label_of(box.path("x")).stretches.size() == 3);
  CHECK(box.read("x.meta").size() < 4096 + 150 * 18);
}

TEST_CASE("a file that is no artifact is replaced only on request") {
  for (const char* name : {"x", "x.meta", "x.shadow", "thesis.tex"}) {
    const Sandbox box;
    Setup setup = labelled(box.path());
    if (contains(name, "thesis")) store(setup, {1});
    if (contains(name, "thesis")) setup.outputs[0].file = name;
    box.write(name, "Nothing that a run could have written.\n");
    CHECK_CONTAINS(refusal(setup), "which is not a stored stream");
    CHECK(box.read(name).starts_with("Nothing"));
    setup.mode = Mode::overwrite;
    store(setup, {2});
    CHECK(stored(box.path("x")) == "2");
  }
}

TEST_CASE("a file with a dump's name is deleted only if it is a dump that could be made again") {
  for (const Layout layout : {Layout::labelled, Layout::classic}) {
    const Sandbox box;
    Setup setup{.directory = box.path(), .layout = layout, .dumps = {{"x", "r", 4, 0, 1}}};
    const auto fire = [&](std::int32_t value, bool live) {
      setup.dumps[0].live = live;
      Session session(setup, ignore);
      session.dump(0, {}, Integers({value}).all(), std::array<std::int64_t, 1>{0});
      session.commit();
    };
    box.write("x_r_dump.tmp", "mine");
    fire(1, false);
    fire(2, true);
    fire(3, false);
    CHECK(listing(box.path()) == "x_r_dump.tmp x_r_dump.tmp.old0 x_r_dump.tmp.old1");
    CHECK(box.read("x_r_dump.tmp.old0") == "mine");
    CHECK(box.read("x_r_dump.tmp.old1") == raw({2}));
  }
}

TEST_CASE("a new run keeps the permissions of the results, and none of their dumps") {
  for (const Publishing publishing : {Publishing::staged, Publishing::in_place}) {
    const Sandbox box;
    Setup setup = labelled(box.path(), publishing);
    setup.outputs[0].retention = {1, 0};
    setup.dumps = {{"x", "r", 4, 0, 1}};
    store(setup, {1});
    box.output("touch x_r_dump.tmp x_r_dump_3.tmp; chmod 600 *; chmod 640 x.desc");
    store(setup, {1, 2});
    CHECK(box.output("stat -c '%n %a' * | grep -v ' 600'") == "x.desc 640\n");
    CHECK_FALSE(contains(listing(box.path()), "dump"));
  }
}

TEST_CASE("a run whose directory is deleted does not end well") {
  for (const Publishing publishing : {Publishing::staged, Publishing::in_place}) {
    const Sandbox box;
    Session session(labelled(box.path("out"), publishing), ignore);
    session.write(0, Integers({1}).all());
    box.output("rm -r out");
    CHECK_THROWS_WITH(session.commit(), doctest::Contains("deleted or moved"));
  }
}

TEST_CASE("a reader takes in what is added, with its NULLs") {
  const Sandbox box;
  const Integers integers({1, null, null, 4});
  Session session(labelled(box.path()), ignore);
  Artifact artifact({box.path("x")}, ignore);
  std::string marks;
  for (std::int64_t at = 0; at < 4; ++at) {
    CHECK_FALSE(artifact.grow());
    session.write(0, integers.stretch(at, at + 1));
    REQUIRE(artifact.grow());
    artifact.read({at, at + 1}, [&](const value::Records& got) { marks += got.valid && !got.valid[0] ? '-' : '+'; });
  }
  CHECK(marks == "+--+");
  CHECK_FALSE(artifact.is_outdated());
}
