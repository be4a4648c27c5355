// Driving a run from outside, and sinks that come and go.
#include <algorithm>
#include <numeric>

#include "core/input/arrays.hpp"
#include "core/pipeline/compile.hpp"
#include "core/run/run.hpp"
#include "tests/run/support.hpp"

namespace rql::test {
namespace {

/// Keeps the INTEGERs of one stream, and may pause the run after each share.
struct Collector final : run::Sink {
  explicit Collector(plan::NodeId wanted) : stream(wanted) {}

  std::vector<run::Subscription> subscriptions() const override { return {{stream}}; }
  void open(const run::Computation& computation) override { target = &computation.target(stream); }
  void take(const run::Results& results, std::any& /*draft*/) override {
    const value::Records records = results.own_records(*target);
    const auto* const first = reinterpret_cast<const std::int32_t*>(records.bytes);
    values.insert(values.end(), first, first + records.count);
    if (to_pause != nullptr) to_pause->pause();
  }

  plan::NodeId stream;
  const run::Target* target = nullptr;
  run::Control* to_pause = nullptr;
  std::vector<std::int32_t> values;
};

struct Stepping {
  Stepping() {
    options.supply = [this](const host::Declaration& declaration) {
      const auto* const bytes = reinterpret_cast<const std::byte*>(samples.data());
      return input::array_source(declaration.schema, {std::ssize(samples), {{.values = {bytes, sizeof samples[0]}}}});
    };
  }

  const std::vector<std::int32_t> samples{1, 2, 3, 4, 5, 6};
  const Report quiet = [](const Diagnostic&) {};
  const pipeline::Deployment deployment;
  const plan::Plan plan = pipeline::compile(deployment,
                                            {"q.rql", "DECLARE v INTEGER STREAM a, 1\n"
                                                      "SELECT v * 10 STREAM tens FROM a\n"
                                                      "SELECT int(MIN(v : 3)) STREAM low FROM a VOLATILE\n"},
                                            quiet);
  Collector tens{plan.find("tens")};
  Collector low{plan.find("low")};
  run::Options options{.sinks = {&tens}};
  run::Control control;
};

TEST_CASE_FIXTURE(Stepping, "a paused run goes on where it was") {
  options.share_unit = 2;
  options.threads = 1;
  tens.to_pause = &control;
  run::Run run(plan, deployment, options, quiet, control);
  CHECK_FALSE(run.proceed());
  CHECK(Fraction(std::ssize(tens.values)) == run.now());
  CHECK_FALSE(run.is_finished());
  tens.to_pause = nullptr;
  CHECK(run.proceed());
  CHECK((tens.values == std::vector{10, 20, 30, 40, 50, 60}));
  CHECK_FALSE(run.finish().cut_short);
}

TEST_CASE_FIXTURE(Stepping, "a sink gets what is emitted once it is attached") {
  options.standby = true;
  run::Run run(plan, deployment, options, quiet, control);
  run.advance_to({7, 2});
  CHECK((tens.values == std::vector{10, 20, 30}));
  run.attach(low);
  run.advance_to(5);
  CHECK((low.values == std::vector{2, 3}));
  CHECK(run.proceed());
  CHECK(low.values.size() == 3);
  CHECK(tens.values.size() == 6);
}

TEST_CASE_FIXTURE(Stepping, "without standby, a sink cannot have a stream that is not computed") {
  run::Run run(plan, deployment, options, quiet, control);
  CHECK_THROWS_WITH_AS(run.attach(low), "this run does not compute 'low'", Error);
}

/// Counts from 0, can be read only in order, and notes the most records that it would have had to hold.
struct Counter final : input::Source {
  static constexpr std::int64_t length = 35'000;

  explicit Counter(std::int64_t& most) : most_held(most) {}

  input::Supply reach(std::int64_t wanted) override {
    reached = std::clamp(wanted, reached, length);
    most_held = std::max(most_held, reached - std::min(released, reached));
    return {reached, reached == length};
  }
  bool is_sequential() const override { return true; }
  void release(std::int64_t before) override { released = std::max(released, before); }

  struct Reader final : input::Cursor {
    explicit Reader(const Counter& read) : counter(read) {}
    value::Records read(std::int64_t first, std::size_t count) override {
      REQUIRE(first >= counter.released);
      REQUIRE(first + static_cast<std::int64_t>(count) <= counter.reached);
      values.resize(count);
      std::iota(values.begin(), values.end(), static_cast<std::int32_t>(first));
      return {first, count, reinterpret_cast<const std::byte*>(values.data())};
    }
    const Counter& counter;
    std::vector<std::int32_t> values;
  };
  std::unique_ptr<input::Cursor> cursor() override { return std::make_unique<Reader>(*this); }

  std::int64_t& most_held;
  std::int64_t reached = 0;
  std::int64_t released = 0;
};

TEST_CASE_FIXTURE(Stepping, "a source that is read in order does not hold what lies between two rare records") {
  const std::vector<std::pair<const char*, std::vector<std::int32_t>>> cases{
      {"SELECT * STREAM x FROM a - 10000", {0, 10'000, 20'000, 30'000}},
      {"SELECT v * 2 STREAM x FROM a - 100 - 10000", {0, 20'000, 40'000, 60'000}},
      {"SELECT * STREAM x FROM a - 20001/2", {0, 10'001, 20'001, 30'002}},
      {"SELECT x[0] + x[2] STREAM x FROM a@(10000,3)", {19'998, 39'998, 59'998}},
      {"SELECT int(MAX(v : 5)) STREAM most FROM a SELECT * STREAM x FROM most - 10000", {10'000, 20'000, 30'000}},
      {"SELECT * STREAM rare FROM a - 10000 SELECT a[0] - rare[0] STREAM both FROM a + rare "
       "SELECT * STREAM x FROM both - 9000",
       {0, 9000, 8000, 7000}}};
  for (const auto& [selects, expected] : cases) {
    INFO(std::string(selects));
    const plan::Plan rare =
        pipeline::compile(deployment, {"q.rql", format("DECLARE v INTEGER STREAM a, 1 {}", selects)}, quiet);
    Collector x(rare.find("x"));
    std::int64_t most_held = 0;
    run::run(rare, deployment,
             {.threads = 1,
              .share_unit = 100,
              .supply = [&](const host::Declaration&) { return std::make_unique<Counter>(most_held); },
              .sinks = {&x}},
             quiet);
    CHECK((x.values == expected));
    CHECK(most_held < 500);
  }
}

TEST_CASE("a declaration without a FILE needs records from somewhere") {
  const Bench bench("DECLARE v INTEGER STREAM a, 1\nSELECT v STREAM x FROM a\n");
  const Outcome outcome = bench.run("rql run q.rql");
  CHECK(outcome.code == 1);
  CHECK_CONTAINS(outcome.err, "q.rql:1:");
  CHECK_CONTAINS(outcome.err, "--source a=PATH");
  CHECK(bench.printed("x", "--source a=a.txt") == "0:1 1:2 2:3 3:4 4:5 5:6");
}

} // namespace
} // namespace rql::test
