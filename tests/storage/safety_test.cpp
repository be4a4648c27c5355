// Runs that are killed, or find the disk full, at every one of their system calls in turn.
#include <csignal>
#include <cstdio>
#include <set>

#include <sys/wait.h>
#include <unistd.h>

#include "faults.hpp"
#include "fixtures.hpp"

using namespace rql;
using namespace rql::test;
using namespace rql::storage;

namespace {

const Values old_values{1, null, 3, 4, 5, 6, null};
const Values new_values{null, 20, 30, null, null};

/// A plain stream, one in segments, and one whose data is in another directory.
Setup three_streams(const std::string& directory, Publishing publishing) {
  Setup setup{.directory = directory, .publishing = publishing};
  setup.outputs = {integers_called("a"), integers_called("b"), integers_called("c")};
  setup.outputs[1].retention = {3, 0};
  setup.outputs[2].file = "sub/c";
  return setup;
}

std::vector<std::string> contents(const std::string& directory, const std::string& archive = {}) {
  return {stored(directory + "/a" + archive), stored(directory + "/b" + archive),
          stored(directory + "/c" + archive, directory + "/sub/c")};
}

std::vector<std::string> all_of(const Values& values) { return {3, spelt(values)}; }

/// A run of another plan, which finishes or clears whatever it finds.
void run_something_else(const std::string& directory) {
  store({.directory = directory}, {});
  CHECK_FALSE(contains(listing(directory) + listing(directory + "/sub"), ".rql-"));
}

/// Calls `check(directory)` after a second run has met the mishap, for each place at which it can.
void for_each_mishap(Publishing publishing, bool rotating, const std::function<void(const std::string&)>& check) {
  const Sandbox box;
  for (const Mishap mishap : {Mishap::kill, Mishap::full_disk}) {
    if (rotating && mishap == Mishap::full_disk) continue;
    int call = 0;
    for (;; ++call) {
      INFO("mishap ", static_cast<int>(mishap), " at call ", call);
      const std::string directory = box.path(std::to_string(static_cast<int>(mishap)) + "-" + std::to_string(call));
      Setup setup = three_streams(directory, publishing);
      if (rotating) setup.rotation = directory + "/count";
      store(setup, old_values);
      const Ending ending = run_with(mishap, call, [&] { store(setup, new_values, 2); });
      if (ending == Ending::untouched) break;
      REQUIRE(ending == (mishap == Mishap::kill ? Ending::killed : Ending::reported));
      check(directory);
    }
    CHECK(call > 50);
  }
}

} // namespace

TEST_CASE("a staged run leaves all the old results or all the new, and the next run agrees") {
  std::set<std::vector<std::string>> outcomes;
  for_each_mishap(Publishing::staged, false, [&](const std::string& directory) {
    const std::string files = listing(directory);
    const auto seen = contents(directory);
    outcomes.insert(seen);
    CHECK(listing(directory) == files);
    run_something_else(directory);
    CHECK(contents(directory) == seen);
  });
  CHECK(outcomes == std::set{all_of(old_values), all_of(new_values)});
}

TEST_CASE("a run in place leaves the old results, or a prefix of the new in which no NULL is a zero") {
  std::set<std::string> prefixes;
  for_each_mishap(Publishing::in_place, false, [&](const std::string& directory) {
    const auto seen = contents(directory);
    if (seen != all_of(old_values)) prefixes.insert(seen.begin(), seen.end());
    run_something_else(directory);
    CHECK(contents(directory) == seen);
  });
  CHECK(prefixes == std::set<std::string>{"", "-", "- 20", "- 20 30", "- 20 30 -", "- 20 30 - -"});
}

TEST_CASE("no interrupted rotation harms an archive or keeps the next run from starting") {
  for (const Publishing publishing : {Publishing::staged, Publishing::in_place}) {
    for_each_mishap(publishing, true, [&](const std::string& directory) {
      const auto second = contents(directory, ".old1");
      CHECK((second == all_of(new_values) || (second[0].starts_with("error") && second[2].starts_with("error"))));
      Setup setup = three_streams(directory, publishing);
      setup.rotation = directory + "/count";
      store(setup, old_values);
      CHECK(contents(directory, ".old0") == all_of(old_values));
      for (const std::string& values : contents(directory, ".old1"))
        CHECK((values == spelt(old_values) || spelt(new_values).starts_with(values)));
    });
  }
}

TEST_CASE("earlier results go only once the new ones are on the disk, and a first run does not wait for it") {
  const Sandbox box;
  const Setup setup{.directory = box.path(), .outputs = {integers_called("a")}};
  CHECK(calls_on("a", [&] { store(setup, old_values); }) == "dr");
  CHECK(calls_on("a", [&] { store(setup, new_values); }) == "fdr");
}

TEST_CASE("names that differ in case are refused just where the file system takes them for one") {
  const Sandbox box;
  box.write("ECG", "precious");
  const Setup over_file{.directory = box.path(), .mode = Mode::overwrite, .outputs = {integers_called("ecg")}};
  const Setup streams{.directory = box.path(), .outputs = {integers_called("v"), integers_called("V")}};
  const Setup dumps{.directory = box.path(), .dumps = {{"x", "r", 4, 0, 1, 2}, {"x", "R", 4, 0, 1, 2}}};
  ignoring_case([&] {
    for (const Setup& setup : {over_file, streams, dumps}) CHECK_CONTAINS(refusal(setup), "the same name");
  });
  CHECK(listing(box.path()) == "ECG");
  for (const Setup& setup : {over_file, streams, dumps}) store(setup, {1});
  CHECK(box.read("ECG") == "precious");
  CHECK(stored(box.path("v")) + stored(box.path("V")) == "11");
}

TEST_CASE("a forked process does not keep the locks of a run that has ended") {
  const Sandbox box;
  const Setup setup{.directory = box.path(), .outputs = {integers_called("a")}};
  std::optional<Session> session(std::in_place, setup, ignore);
  const pid_t child = ::fork();
  if (child == 0) ::_exit(::pause());
  session.reset();
  CHECK(refusal(setup) == "");
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
}

TEST_CASE("a recovery may itself be killed, and its directory moved") {
  const Sandbox box;
  int just_committed = 40;
  for (int call = 0;; ++call) {
    const std::string first = box.path("first");
    const std::string moved = box.path("moved" + std::to_string(call));
    const Setup setup = three_streams(first, Publishing::staged);
    store(setup, old_values);
    for (;; ++just_committed) {
      REQUIRE(run_with(Mishap::kill, just_committed, [&] { store(setup, new_values); }) == Ending::killed);
      if (contents(first) == all_of(new_values)) break;
    }
    REQUIRE(std::rename(first.c_str(), moved.c_str()) == 0);
    const Ending ending = run_with(Mishap::kill, 3 * call, [&] { store({.directory = moved}, {}); });
    CHECK(contents(moved) == all_of(new_values));
    run_something_else(moved);
    CHECK(contents(moved) == all_of(new_values));
    if (ending == Ending::untouched) break;
  }
}

TEST_CASE("a reader beside a run that publishes again and again sees one run's files") {
  const Sandbox box;
  const Setup setup{.directory = box.path(), .outputs = {integers_called("a")}};
  store(setup, old_values);
  const pid_t writer = ::fork();
  if (writer == 0) {
    for (int round = 0; round < 60; ++round, ::usleep(3000)) store(setup, round % 2 == 0 ? new_values : old_values);
    ::_exit(0);
  }
  std::set<std::string> seen;
  while (::waitpid(writer, nullptr, WNOHANG) == 0) seen.insert(stored(box.path("a")));
  seen.erase(spelt(old_values));
  seen.erase(spelt(new_values));
  for (const std::string& other : seen) FAIL_CHECK(other);
}

TEST_CASE("a journal that came with the data reaches no file outside the directories that it prepared") {
  using namespace std::string_literals;
  const Sandbox box;
  box.write("mine", "precious");
  box.write("data/.rql-1.journal", "stage\0..\0\0\0remove\0..\0mine\0\0commit\0\0\0\0"s);
  store({.directory = box.path("data")}, {});
  box.write("data/.rql-2/x", "");
  box.write("data/.rql-2.journal", "stage\0\0\0\0remove\0\0../mine\0\0commit\0\0\0\0"s);
  CHECK_THROWS_WITH(store({.directory = box.path("data")}, {}), doctest::Contains("is damaged"));
  CHECK(box.read("mine") == "precious");
}
