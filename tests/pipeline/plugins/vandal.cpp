// A pass that makes one random edit to the finished plan.
#include <random>

#include <rql/pass.hpp>

namespace {

using namespace rql;

constexpr Key keys[] = {
#define RQL_KEY(NAME, name, number, role) Key::name,
#include <rql/abi/keys.def>
#undef RQL_KEY
};

constexpr Kind kinds[] = {
#define RQL_KIND(NAME, name, number) Kind::name,
#include <rql/abi/kinds.def>
#undef RQL_KIND
};

constexpr std::int64_t numbers[] = {0, 0, 1, 1, 2, 3, 4, 5, 6, 7, -1, -2, 100'000, 2'147'483'647, -2'147'483'647};
constexpr std::string_view texts[] = {"", "count", "typed", "woven", "Abs", "to_string", "two words", "a\nb"};

void vandalise(Plan plan) {
  std::mt19937 random(plan.option<std::int64_t>("seed"));
  const auto any = [&random](const auto& choices) { return choices[random() % std::size(choices)]; };
  std::vector<Node> nodes = plan.root().walk();
  nodes.pop_back();
  const Node node = random() % 4 == 0 ? any(plan.streams()) : any(nodes);
  std::vector<Key> present{any(keys)};
  for (const Key key : keys)
    if (node.has(key)) present.push_back(key);

  switch (random() % 10) {
  case 0: return node.erase();
  case 1: node.replace_with(any(nodes).clone()); return;
  case 2: node.replace_with(Node::create(any(kinds), node.operands())); return;
  case 3: node.parent().append(node.clone()); return;
  case 4: return node.unset(any(present));
  case 5: node.set(any(present), any(texts)); return;
  default: node.set(any(present), any(numbers));
  }
}

} // namespace

RQL_PASS(.name = "vandal", .after = "topologicalSort", .options = {option<std::int64_t>("seed", "")}, .run = vandalise)
