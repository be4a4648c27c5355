// librql through its C interface alone.
#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <thread>
#include <vector>

#include <rql/librql.h>

#include "tests/support/sandbox.hpp"

namespace rql::test {
namespace {

template <class T>
using Owner = std::unique_ptr<T, void (*)(T*)>;

constexpr std::string_view peaks = "DECLARE v INTEGER STREAM a, 1/8\n"
                                   "SELECT MAX(v : 3) AS most, ema(v, 0.5) AS level STREAM x FROM a\n";

/// A compiled query, and a run of it that wants `x`.
struct Client {
  explicit Client(std::string_view text = peaks, const RqlRunOptions* options = nullptr)
      : query(rql_compile(text.data(), text.size(), nullptr, messages.get()), rql_query_free),
        run(rql_run_new(query.get(), options, messages.get()), rql_run_free) {
    rql_run_want(run.get(), "x", messages.get());
  }

  std::string said() const {
    std::string text;
    while (const RqlMessage* each = rql_messages_next(messages.get())) text += each->text;
    return text;
  }

  RqlStatus give(decltype(rql_run_push) how, const std::int32_t* values, std::int64_t count,
                 const std::uint8_t* nulls = nullptr) const {
    const RqlArray array{values, sizeof *values, nulls, 1};
    return how(run.get(), "a", count, &array, 1, messages.get());
  }

  Owner<RqlTable> take() const { return {rql_run_take(run.get(), "x", messages.get()), rql_table_free}; }

  /// Adds the records so far to those taken before.
  void collect(std::vector<double>& levels) const {
    if (const Owner<RqlTable> table = take()) {
      const auto* const level = static_cast<const double*>(table->values[1]);
      levels.insert(levels.end(), level, level + table->count);
    }
  }

  Owner<RqlMessages> messages{rql_messages_new(), rql_messages_free};
  Owner<RqlQuery> query;
  Owner<RqlRun> run;
};

TEST_CASE("a query tells its streams, and a table outlives the query and the run") {
  Client client("DECLARE v INTEGER STREAM a, 1/8\nSELECT MIN(v : 2) AS low, v AS v STREAM x FROM a");
  const RqlStream* const declared = rql_query_stream(client.query.get(), 0);
  REQUIRE(declared != nullptr);
  CHECK(declared->kind == RQL_DECLARED_WITHOUT_FILE);
  CHECK(declared->interval.denominator == 8);
  CHECK(rql_query_stream(client.query.get(), 2) == nullptr);
  client.query.reset();

  const std::array<std::int32_t, 4> values{5, 3, 9, 4};
  const std::array<std::uint8_t, 4> nulls{0, 0, 1, 0};
  REQUIRE(client.give(rql_run_feed, values.data(), 4, nulls.data()) == RQL_OK);
  REQUIRE(rql_run_finish(client.run.get(), nullptr) == RQL_OK);
  const Owner<RqlTable> table = client.take();
  client.run.reset();

  REQUIRE(table->count == 3);
  CHECK(table->first == 1);
  CHECK(std::string_view(table->stream->fields[1]->name) == "v");
  const auto* const v = static_cast<const std::int32_t*>(table->values[1]);
  CHECK((std::vector(v, v + 3) == std::vector{3, 0, 4}));
  CHECK(table->nulls[0] == nullptr);
  CHECK((std::vector<int>(table->nulls[1], table->nulls[1] + 3) == std::vector{0, 1, 0}));
}

TEST_CASE("threads compile and run at once, on whole arrays and on chunks") {
  std::vector<std::int32_t> values(3000);
  std::iota(values.begin(), values.end(), 0);
  std::array<std::vector<double>, 8> levels;
  {
    std::vector<std::jthread> threads;
    for (std::int64_t each = 0; each < std::ssize(levels); ++each)
      threads.emplace_back([&, each] {
        const Client client;
        if (each == 0) client.give(rql_run_feed, values.data(), std::ssize(values));
        for (std::int64_t done = 0, chunk = 37 * each; each > 0 && done < std::ssize(values); done += chunk) {
          client.give(rql_run_push, values.data() + done, std::min(chunk, std::ssize(values) - done));
          rql_run_advance(client.run.get(), nullptr);
          client.collect(levels[each]);
        }
        rql_run_finish(client.run.get(), nullptr);
        client.collect(levels[each]);
      });
  }
  REQUIRE(levels[0].size() == values.size() - 2);
  CHECK(levels[0].back() == values.back() - 1);
  for (const std::vector<double>& each : levels) CHECK((each == levels[0]));
}

TEST_CASE("the threads of one run fill one table") {
  std::vector<std::int32_t> values(300'000);
  std::iota(values.begin(), values.end(), 0);
  std::vector<std::uint8_t> nulls(values.size());
  nulls[250'000] = 1;
  // In a loop the length is not known beforehand, so the table grows while they write.
  RqlRunOptions options{};
  options.size = sizeof options;
  options.threads = 3;
  options.duration = {600'000, 1};
  options.loop = 1;
  const Client client("DECLARE v INTEGER STREAM a, 1\nSELECT v STREAM x FROM a", &options);
  client.give(rql_run_feed, values.data(), std::ssize(values), nulls.data());
  REQUIRE(rql_run_finish(client.run.get(), nullptr) == RQL_OK);
  const Owner<RqlTable> table = client.take();
  REQUIRE(table->count == 600'000);
  values[250'000] = 0;
  for (const std::size_t lap : {0, 300'000}) {
    CHECK(std::equal(values.begin(), values.end(), static_cast<const std::int32_t*>(table->values[0]) + lap));
    CHECK(std::equal(nulls.begin(), nulls.end(), table->nulls[0] + lap));
  }
}

TEST_CASE("like slots go in and come out as one matrix, in any order, and keep their places as the table grows") {
  constexpr std::int64_t count = 40'000;
  std::vector<double> values(3 * count);
  std::iota(values.begin(), values.end(), 0);
  std::vector<std::uint8_t> nulls(values.size());
  nulls[30'001] = 255;
  for (const std::int32_t only_matrices : {0, 1})
    for (const auto& [by_record, by_slot] : {std::pair<std::int64_t, std::int64_t>{3, 1}, {1, count}, {3, -1}}) {
      RqlRunOptions options{};
      options.size = sizeof options;
      options.only_matrices = only_matrices;
      options.duration = {count, 1};
      options.loop = 1;
      const Client client("DECLARE v DOUBLE[3] STREAM a, 1\nSELECT * STREAM x FROM a", &options);
      const std::int64_t start = by_slot < 0 ? 2 : 0;
      const RqlMatrix given{3, &values[start], 8 * by_record, 8 * by_slot, &nulls[start], by_record, by_slot};
      REQUIRE(rql_run_feed_matrices(client.run.get(), "a", count, &given, 1, nullptr) == RQL_OK);
      REQUIRE(rql_run_finish(client.run.get(), nullptr) == RQL_OK);
      const Owner<RqlTable> table = client.take();
      REQUIRE(table->count == count);
      REQUIRE(table->matrix_count == 1);
      CHECK((table->values == nullptr) == (only_matrices == 1));
      const RqlMatrix& got = table->matrices[0];
      std::int64_t wrong = 0;
      for (std::int64_t record = 0; record < count; ++record)
        for (std::int64_t slot = 0; slot < 3; ++slot) {
          const std::int64_t at = start + record * by_record + slot * by_slot;
          const double value =
              static_cast<const double*>(got.values)[(record * got.record_stride + slot * got.slot_stride) / 8];
          const bool is_null = got.nulls[record * got.nulls_record_stride + slot * got.nulls_slot_stride] != 0;
          if (is_null != (nulls[at] != 0) || value != (is_null ? 0 : values[at])) ++wrong;
        }
      CHECK(wrong == 0);
    }

  const Client mixed("DECLARE v DOUBLE, w FLOAT STREAM a, 1\nSELECT * STREAM x FROM a");
  const RqlMatrix both{2, values.data(), 16, 8, nullptr, 0, 0};
  CHECK(rql_run_feed_matrices(mixed.run.get(), "a", 1, &both, 1, mixed.messages.get()) == RQL_STOP);
  CHECK_CONTAINS(mixed.said(), "whose types differ");
}

TEST_CASE("another thread stops a run that would not end") {
  const Sandbox box;
  box.output("mkfifo feed");
  const Client client("DECLARE v INTEGER STREAM a, 1 FILE '" + box.path("feed") + "'\nSELECT v STREAM x FROM a");
  const std::jthread stopper([&] { rql_run_stop(client.run.get()); });
  CHECK(rql_run_finish(client.run.get(), client.messages.get()) == RQL_STOP);
  CHECK_CONTAINS(client.said(), "the run was stopped");
  CHECK(rql_run_advance(client.run.get(), client.messages.get()) == RQL_STOP);
  CHECK_CONTAINS(client.said(), "cannot go on");
}

TEST_CASE("misuse gets a message, and leaves the run as it was") {
  CHECK_CONTAINS(Client("SELECT").said(), "<query>:1:");
  CHECK(rql_load(nullptr, nullptr, nullptr) == nullptr);
  RqlRunOptions unsized{};
  CHECK_CONTAINS(Client(peaks, &unsized).said(), "'size' is not set");
  struct {
    RqlRunOptions known{};
    std::int64_t newer = 0;
  } longer;
  longer.known.size = sizeof longer;
  CHECK(Client(peaks, &longer.known).said().empty());
  longer.newer = 1;
  CHECK_CONTAINS(Client(peaks, &longer.known).said(), "does not have");

  const Client client;
  RqlRun* const run = client.run.get();
  RqlMessages* const messages = client.messages.get();
  const std::array<std::int32_t, 3> values{1, 2, 3};
  const std::array<RqlArray, 2> two{};
  const auto refuses = [&](RqlStatus status, std::string_view reason) {
    CHECK(status == RQL_STOP);
    CHECK_CONTAINS(client.said(), reason);
  };
  refuses(rql_run_push(run, "b", 0, two.data(), 1, messages), "no such stream");
  refuses(rql_run_push(run, "x", 0, two.data(), 1, messages), "computed, not declared");
  refuses(rql_run_push(run, "a", 0, two.data(), 2, messages), "so 1 and not 2");
  refuses(client.give(rql_run_push, nullptr, 1), "an array is NULL");
  refuses(client.give(rql_run_push, values.data(), -1), "negative");
  REQUIRE(client.give(rql_run_push, values.data(), 3) == RQL_OK);
  refuses(client.give(rql_run_feed, values.data(), 3), "it has been pushed to");
  REQUIRE(rql_run_finish(run, messages) == RQL_OK);
  refuses(rql_run_want(run, "a", messages), "the run has begun");
  refuses(client.give(rql_run_push, values.data(), 3), "finished");
  CHECK(rql_run_take(run, "a", nullptr) == nullptr);
  CHECK(client.take()->count == 1);
}

TEST_CASE("the library exports its C interface and nothing else, and leaves the process alone") {
  const Sandbox box;
  const std::string symbols = "nm -D --format=just-symbols " + build_path("lib/librql.so");
  CHECK_CONTAINS(box.output(symbols + " --defined-only"), "rql_compile\n");
  CHECK(box.run(symbols + " --defined-only | grep -v ^rql_").out.empty());
  CHECK(box.run(symbols + " | grep -Ew 'signal|sigaction|setrlimit|chdir|exit'").out.empty());
}

} // namespace
} // namespace rql::test
