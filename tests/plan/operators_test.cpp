// What the definitions of the operators imply, held against a search.
#include "core/pipeline/compile.hpp"
#include "core/plan/axis.hpp"
#include "core/plan/compare.hpp"
#include "core/plan/copy.hpp"
#include "core/plan/layouts.hpp"
#include "core/plan/levels.hpp"
#include "core/plan/streams.hpp"
#include "tests/support/sandbox.hpp"

using namespace rql;

namespace {

plan::Plan compiled(const std::string& statements) {
  static const pipeline::Deployment deployment;
  return pipeline::compile(deployment,
                           {"q.rql", statements + "\nDECLARE x DOUBLE STREAM a, 1/12 FILE 'a'"
                                                  "\nDECLARE y DOUBLE STREAM b, 1/7 FILE 'b'"},
                           [](const Diagnostic&) {});
}

} // namespace

TEST_CASE("the passes give the first origin and the least tail that each operator's definition allows") {
  for (const char* from : {"late", "late > 9", "late + b", "b + late", "late # b", "b # late", "late - 2/5", "late & 1",
                           "late % 1", "late@(3,-5)", "MAX(late)", "late EVERY 3", "resample(late, 1/9)",
                           "interpolate(late, 1/50)", "spectrum(late, 8, 3)"}) {
    INFO(std::string(from));
    const plan::Plan plan =
        compiled("SELECT * STREAM late FROM (a>4) # (b>1)\nSELECT * STREAM q FROM " + std::string(from));
    const plan::NodeId stream = plan.find("q");
    const plan::NodeId clause = plan::from(plan, stream);
    plan::Layouts layouts(plan);
    std::int64_t origin = 0;
    std::int64_t tail = 0;
    for (std::size_t side = 0; side < plan::reads(plan, stream).size(); ++side) {
      const plan::NodeId input = layouts.input(clause, side);
      const plan::Dependence dependence = layouts.dependence(clause, side);
      while (dependence.needed(origin) < plan.integer(input, Key::origin)) ++origin;
      const auto emitted = [&](plan::NodeId of, std::int64_t n, std::int64_t late) {
        return (n + 1 + late) * plan.fraction(of, Key::interval);
      };
      std::int64_t least = 0;
      for (std::int64_t n = 0; n < 200; ++n)
        while (emitted(stream, n, least) < emitted(input, dependence.reach.newest(n), plan.integer(input, Key::tail)))
          ++least;
      CHECK(static_cast<std::int64_t>(dependence.least_tail(plan.integer(input, Key::tail))) == least);
      tail = std::max(tail, least);
    }
    CHECK(plan.integer(stream, Key::origin) == origin);
    CHECK(plan.integer(stream, Key::tail) == tail);
  }
}

TEST_CASE("a kind that is no operator has no definition") {
  plan::Plan plan({});
  CHECK_THROWS_WITH(plan::Operator(plan, plan.create(Kind::add, {})), "a 'add' node is no stream operator");
}

TEST_CASE("an axis lasts as long as each slot follows its own") {
  const plan::Plan plan = compiled("SELECT * STREAM s FROM spectrum(a, 8, 4) > 1\n"
                                   "SELECT log10(mean(s[_] : 2)), MAX(s[_] : 2) STREAM mixed FROM s\n"
                                   "SELECT log10(MAX(s[_] : 2)) STREAM level FROM s EVERY 2\n"
                                   "SELECT * STREAM peak FROM MAX(s)");
  const std::optional<SlotAxis> axis = plan::axis_of(plan, plan.find("level"));
  REQUIRE(axis.has_value());
  CHECK(axis.value().unit == "Hz");
  CHECK(axis.value().step == 1.5);
  CHECK(plan::axis_of(plan, plan.find("mixed")).value_or(SlotAxis{}).channels == 2);
  for (const char* without : {"peak", "a"}) CHECK(!plan::axis_of(plan, plan.find(without)));
}

TEST_CASE("each query's FROM is recorded as it was written, and a copy of the plan keeps that too") {
  const plan::Plan plan = compiled("SELECT x STREAM q FROM (a>1) + b");
  const plan::Plan copy = plan::copy_of(plan);
  CHECK(plan::hash(copy, copy.root()) == plan::hash(plan, plan.root()));
  const auto written = std::get<plan::NodeId>(copy.get(copy.find("q"), Key::written_from));
  CHECK(copy.kind(copy.operands(written).front()) == Kind::shift);
  CHECK(copy.kind(copy.operands(plan::from(copy, copy.find("q"))).front()) == Kind::read);
}

TEST_CASE("the words of level 1 are those of release 1.0") {
  std::size_t kinds = 0;
  std::size_t keys = 0;
#define RQL_KIND(NAME, name, number) kinds += plan::level_of(Kind{number}) == 1 ? 1 : -1000;
#include "tests/released/1.0/include/rql/abi/kinds.def"
#undef RQL_KIND
#define RQL_KEY(NAME, name, number, role) keys += plan::level_of(Key{number}) == 1 ? 1 : -1000;
#include "tests/released/1.0/include/rql/abi/keys.def"
#undef RQL_KEY
  for (std::uint32_t number = 1; number < 1000; ++number) {
    kinds -= plan::level_of(Kind{number}) == 1 ? 1 : 0;
    keys -= plan::level_of(Key{number}) == 1 ? 1 : 0;
  }
  CHECK(kinds == 0);
  CHECK(keys == 0);
}
