// Replaces each template `STREAM g[N]` by the queries g$0 ... g$(N-1), and folds every index to a number. Afterwards
// the plan could have been written by hand. The index `_` is left for expandSchemaWildcards.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include <rql/limits.hpp>
#include <rql/pass.hpp>

#include "wildcard_sizes.hpp"

namespace {

using namespace rql;

/// Far more than fits, and small enough to be multiplied by a generator's size.
constexpr std::uint64_t most_nodes = std::uint64_t{1} << 32;

std::string instance_name(std::string_view generator, std::int64_t ordinal) {
  return format("{}${}", generator, ordinal);
}

bool uses_ordinal(Node tree) { return !tree.walk(Kind::ordinal).empty(); }

/// Empty, after an error, if the arithmetic leaves INTEGER.
std::optional<std::int32_t> fold_index(Expr index, std::string_view stream) {
  const Expr folded = fold<Expr>(index, [](Expr node, std::span<Expr>) {
    const Expr value = node.evaluate();
    return value ? node.replace_with(value) : node;
  });
  const auto value = folded.value<std::int32_t>();
  if (!value) error(folded, "Stream '{}' has an index that is out of range for an INTEGER", stream);
  return value;
}

class Expander {
public:
  explicit Expander(Plan plan) : plan_(plan), wildcards_(plan) {}

  void run() {
    bool valid = true;
    for (const Stream query : plan_.streams())
      if (query.has(Key::instances)) valid &= register_template(query);
    wildcards_.remove_counts();
    for (const Expr ordinal : plan_.expressions(Kind::ordinal)) {
      const Stream query = Stream::holding(ordinal);
      if (query.has(Key::instances)) continue;
      error(ordinal, "Stream '{}' uses '$' outside a stream generator", query.name())
          .help("'$' is an instance's number in SELECT ... STREAM {}[N]", query.name());
      valid = false;
    }
    if (!valid) return;

    std::vector<Node> expanded;
    for (const Stream node : plan_.root().operands<Stream>()) {
      if (node.has(Key::instances)) {
        instantiate(node, expanded);
      } else {
        if (node.is(Kind::query) || node.is(Kind::substrate)) fold_indices(node);
        expanded.push_back(node);
      }
    }
    if (!sizes_.empty()) plan_.root().set_operands(expanded);
  }

private:
  bool register_template(Stream generator) {
    const auto size = generator.get<std::int64_t>(Key::instances);
    const auto refuse = [&](std::string_view why) {
      error(generator, "Stream generator '{}' {}", generator.name(), why);
      return false;
    };
    if (!sizes_.emplace(generator.name(), size).second) return refuse("is declared more than once");
    if (size <= 0) return refuse("must declare a positive size");
    if (generator.has(Key::path))
      return refuse("must not carry a FILE directive, since its instances would share the file");
    if (!uses_ordinal(generator.field_list()) && !uses_ordinal(generator.from()))
      return refuse("uses no '$', so all its instances would be the same");
    instances_ += size - 1;
    if (instances_ + static_cast<std::int64_t>(plan_.root().operand_count()) > limits::streams)
      return refuse(format("takes the plan past the limit of {} streams", limits::streams));
    nodes_ += size * std::min(generator.walk().size() + wildcards_.nodes_from_wildcards(generator), most_nodes);
    plan_.reserve(generator, nodes_);
    return true;
  }

  void instantiate(Stream generator, std::vector<Node>& expanded) {
    const auto size = static_cast<std::int32_t>(sizes_.at(generator.name()));
    generator.unset(Key::instances);
    for (std::int32_t ordinal = 0; ordinal < size; ++ordinal) {
      const std::string name = instance_name(generator.name(), ordinal);
      if (const Stream taken = plan_.find(name)) {
        error(taken, "Instance '{}' of stream generator '{}' collides with a stream that already exists", name,
              generator.name());
        return;
      }
      const Stream instance = generator.clone();
      instance.set(Key::name, name);
      for (const Node use : instance.walk(Kind::ordinal)) use.replace_with(Expr::constant(ordinal));
      for (const Expr reference : instance.rule_list().walk<Expr>(Kind::reference))
        if (reference.name() == generator.name()) reference.set(Key::name, name);
      // The instances that follow would mostly repeat the error.
      if (!fold_indices(instance)) return;
      expanded.push_back(instance);
    }
  }

  bool fold_indices(Stream query) {
    bool valid = true;
    for (const From read : query.from().reads())
      if (read.operand_count() != 0) valid &= select_instance(read, query.name());
    for (const Expr reference : query.walk<Expr>(Kind::reference)) {
      if (reference.operand_count() == 0 || reference.operand(0).is(Kind::each)) continue;
      const auto index = fold_index(reference.operand(0), query.name());
      if (index && *index < 0)
        error(reference, "Stream '{}' reads {}[{}], but a field index must not be negative", query.name(),
              reference.name(), *index);
      valid &= index && *index >= 0;
    }
    return valid;
  }

  /// Turns g[i] in FROM into g$i.
  bool select_instance(From read, std::string_view reader) {
    const auto size = sizes_.find(read.name());
    if (size == sizes_.end()) {
      error(read, "Stream '{}' indexes '{}' in FROM, but that is not a stream generator", reader, read.name())
          .help("slots are chosen in the SELECT list; FROM takes whole streams");
      return false;
    }
    const auto index = fold_index(read.Node::operand<Expr>(0), reader);
    if (!index) return false;
    if (*index < 0 || *index >= size->second) {
      error(read, "Stream '{}' reads instance {} of '{}', which is outside the range 0..{}", reader, *index,
            read.name(), size->second - 1);
      return false;
    }
    read.set(Key::stream, instance_name(read.name(), *index)).set_operands({});
    return true;
  }

  Plan plan_;
  WildcardSizes wildcards_;
  std::unordered_map<std::string_view, std::int64_t> sizes_;
  /// What the templates so far will add to the plan.
  std::int64_t instances_ = 0;
  std::uint64_t nodes_ = 0;
};

void expand_generators(Plan plan) { Expander(plan).run(); }

} // namespace

RQL_PASS(.name = "expandStreamGenerators", .summary = "Expands each STREAM g[N] into N queries.",
         .needs = {property::whole_from, property::calls_checked, property::reducers_checked},
         .establishes = {property::generators_expanded}, .run = expand_generators, .level = 3)
