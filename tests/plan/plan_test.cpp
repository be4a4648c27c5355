// The plan's tree, its index of names, and comparison.
#include "core/plan/compare.hpp"
#include "core/plan/plan.hpp"
#include "tests/support/sandbox.hpp"

namespace {

using namespace rql;
using plan::NodeId;

struct Trees {
  plan::Plan plan{{"test.rql", ""}};

  NodeId with(NodeId node, Key key, const plan::Value& value) {
    plan.set(node, key, value);
    return node;
  }
  NodeId number(std::int64_t value) { return with(plan.create(Kind::constant, {}), Key::value, value); }
  NodeId sum(NodeId a, NodeId b) { return plan.create(Kind::add, {}, {a, b}); }
  NodeId read(std::string_view name) { return with(plan.create(Kind::read, {}), Key::stream, name); }
  NodeId stream(std::string_view name, NodeId part) {
    return plan.append(plan.root(), with(plan.create(Kind::query, {}, {part}), Key::name, name));
  }
};

} // namespace

TEST_CASE_FIXTURE(Trees, "a node that has a parent is copied, and so no tree can hold itself") {
  const NodeId one = number(1);
  const NodeId twice = sum(one, one);
  CHECK(plan.operands(twice)[0] == one);
  CHECK(plan.operands(twice)[1] != one);
  CHECK(plan.append(one, twice) != twice);
  CHECK(plan.parent(twice) == NodeId::none);
}

TEST_CASE_FIXTURE(Trees, "a replacement from within is moved up, and the rest is erased") {
  const NodeId kept = number(1);
  const NodeId dropped = number(0);
  const NodeId owner = stream("q", sum(kept, dropped));
  const std::uint16_t generation = plan.generation(dropped);
  CHECK(plan.replace(plan.operands(owner)[0], kept) == kept);
  CHECK(plan.parent(kept) == owner);
  REQUIRE_FALSE(plan.contains(dropped));
  while (!plan.contains(dropped)) number(2);
  CHECK(plan.generation(dropped) != generation);
}

TEST_CASE_FIXTURE(Trees, "names and readers follow every edit") {
  const NodeId reader = stream("q", read("a"));
  const NodeId reading = plan.operands(reader)[0];
  CHECK(plan.referent(reading) == NodeId::none);

  const NodeId first = stream("a", number(0));
  const NodeId twin = stream("a", number(0));
  plan.clone(reader);
  CHECK(plan.referent(reading) == first);
  CHECK(plan.readers("a").size() == 1);

  plan.erase(first);
  CHECK(plan.referent(reading) == twin);
  CHECK(plan.position(twin) == 1);
  plan.set(reading, Key::stream, "b");
  CHECK(plan.readers("a").empty());
  CHECK(plan.readers("b").size() == 1);
}

TEST_CASE_FIXTURE(Trees, "an edit marks its own stream alone") {
  stream("untouched", number(0));
  const NodeId edited = stream("edited", sum(number(1), number(2)));
  plan.take_changes();
  plan.set(plan.operands(plan.operands(edited)[0])[1], Key::value, std::int64_t{3});
  const plan::Changes changes = plan.take_changes();
  CHECK(changes.touched == std::vector{edited});
  CHECK_FALSE(changes.order);
  CHECK_FALSE(changes.dependencies);
}

TEST_CASE_FIXTURE(Trees, "semantic attributes are compared, annotations only copied") {
  const Key unit = plan.keys().declare("site.unit", Role::semantic);
  const Key remark = plan.keys().declare("site.remark", Role::annotation);
  const NodeId noted = with(number(1), remark, "checked");
  CHECK(plan::equal(plan, noted, number(1)));
  CHECK(plan::hash(plan, noted) == plan::hash(plan, number(1)));
  CHECK(plan.text(plan.clone(noted), remark) == "checked");
  CHECK_FALSE(plan::equal(plan, with(number(1), unit, "mV"), number(1)));
  CHECK_FALSE(plan::equal(plan, with(number(0), Key::value, 0.0), with(number(0), Key::value, -0.0)));
  CHECK_THROWS_AS(plan.keys().declare("site.unit", Role::annotation), std::invalid_argument);
  CHECK_THROWS_AS(plan.keys().declare("undotted", Role::semantic), std::invalid_argument);
}

TEST_CASE_FIXTURE(Trees, "no operation recurses along a deep tree") {
  NodeId deep = number(0);
  for (int term = 1; term < 200'000; ++term) deep = sum(deep, number(term));
  const NodeId copy = plan.clone(deep);
  CHECK(plan::equal(plan, deep, copy));
  CHECK(plan::hash(plan, deep) == plan::hash(plan, copy));
  std::size_t visited = 0;
  plan.for_each(copy, [&](NodeId) { ++visited; });
  CHECK(visited == 399'999);
  plan.erase(stream("q", copy));
  CHECK_FALSE(plan.contains(copy));
}
