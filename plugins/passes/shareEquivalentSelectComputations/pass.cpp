// Computes equivalent queries over a sum once, in a substrate STREAM_SELECT_*. Each query becomes a plain read of it
// and keeps its own name, field names, rules and storage. The operands of a sum may be swapped, but never regrouped.
#include <rql/blocks.hpp>
#include <rql/order.hpp>
#include <rql/pass.hpp>
#include <rql/substrates.hpp>

#include "from_trees.hpp"

namespace {

using namespace rql;

/// Whether each reference names a stream that occurs once in FROM, under no interleave, and so has one meaning.
bool has_plain_references(Stream query) {
  const std::vector<Expr> named = query.field_list().walk<Expr>(Kind::stream_slot);
  const auto stream_of = [](Expr reference) { return reference.get<std::string_view>(Key::stream); };
  if (std::ranges::any_of(named, [&](Expr reference) { return stream_of(reference) == query.name(); })) return false;

  const Blocks blocks(query);
  const auto is_plain = [](const Block* block) {
    return block != nullptr && block->mentions == 1 && !block->interleaved;
  };
  if (!std::ranges::all_of(named, [&](Expr reference) { return is_plain(blocks.find(reference.as<From>().stream())); }))
    return false;
  if (query.field_list().walk(Kind::input_slot).empty()) return true;

  // A star refers to the direct operands, which may be substrates and then have no block.
  const From from = query.from();
  if (from.is(Kind::interleave) || (from.is(Kind::join) && from.input(0) == from.input(1))) return false;
  return std::ranges::all_of(from.reads(), [&](From read) {
    const Block* const block = blocks.find(read.stream());
    return block == nullptr || is_plain(block);
  });
}

/// A floating tree that is the same for equivalent queries: their nameless fields, marked with the number of their
/// FROM.
Node signature(Stream query, const FromTree& tree) {
  const From from = query.from();
  const Node fields = query.field_list().clone();
  for (const Node field : fields.operands()) field.unset(Key::name);
  for (const Expr slot : fields.walk<Expr>()) {
    if (!slot.is(Kind::input_slot) && !slot.is(Kind::stream_slot)) continue;
    const std::int64_t position = slot.find<std::int64_t>(Key::offset).value_or(0) + slot.slot();
    const Stream direct_operand = from.input(from.is(Kind::join) && position >= from.input().width() ? 1 : 0);
    // The name alone is not enough, since a stream can be reached by more than one route.
    slot.replace_with(Node::create(Kind::stream_slot)
                          .set(Key::stream, slot.find<std::string_view>(Key::stream).value_or(direct_operand.name()))
                          .set(Key::slot, tree.canonical_slot(position)));
  }
  return fields.set(Key::value, tree.canonical);
}

/// The classes of two or more, each led by its least name, in the order of those names.
std::vector<std::vector<Stream>> equivalence_classes(Plan plan) {
  std::vector<Stream> queries = plan.streams(Kind::query);
  std::erase_if(queries, [](Stream query) {
    return query.from().is(Kind::read) || query.from().is(Kind::every) || !has_plain_references(query) ||
           !query.rule_list().walk(Kind::stream_slot).empty();
  });
  if (queries.size() < 2) return {};

  FromTrees trees(plan, plan.is_on("RDB_OPT_COMMUTATIVE_ADD"));
  std::vector<std::pair<Stream, const FromTree*>> sums;
  for (const Stream query : queries)
    if (const FromTree& tree = trees.of(query.from()); tree.has_sum) sums.emplace_back(query, &tree);
  if (sums.size() < 2) return {};

  std::unordered_map<Node, std::vector<Stream>, SameTree, SameTree> by_signature;
  for (const auto& [query, tree] : sums) {
    // Another query may list the same fields one by one, or find their slots in another order.
    query.spell_out();
    const Node key = signature(query, *tree);
    const auto [entry, is_new] = by_signature.try_emplace(key);
    entry->second.push_back(query);
    if (!is_new) key.erase();
  }

  std::map<std::string_view, std::vector<Stream>> by_name;
  for (auto& [key, members] : by_signature) {
    if (members.size() < 2) continue;
    std::iter_swap(members.begin(), std::ranges::min_element(members, {}, &Stream::name));
    by_name.emplace(members.front().name(), members);
  }
  std::vector<std::vector<Stream>> classes;
  classes.reserve(by_name.size());
  for (auto& [name, members] : by_name) classes.push_back(std::move(members));
  return classes;
}

std::string free_name(Plan plan, Stream model) {
  const std::string plain = format("STREAM_SELECT_{}", model.name());
  std::string name = plain;
  for (int suffix = 2; plan.find(name); ++suffix) name = format("{}_{}", plain, suffix);
  return name;
}

void share(Plan plan, const SubstrateMaker& substrates, const std::vector<Stream>& members) {
  const Stream model = members.front();
  const Stream shared = substrates.add(free_name(plan, model), model.from(), model.fields());
  shared.set(Key::interval, model.interval());
  if (const auto written = model.find<From>(Key::written_from)) shared.set(Key::written_from, *written);
  for (const Stream member : members) {
    if (member != model) remark(member, "it is computed together with '{}'", model.name());
    member.from().replace_with(From::read(shared.name()));
    std::int64_t slot = 0;
    for (const Field field : member.fields()) field.expression().replace_with(Expr::input_slot(slot++));
  }
}

void share_computations(Plan plan) {
  const std::vector<std::vector<Stream>> classes = equivalence_classes(plan);
  if (classes.empty()) return;
  const SubstrateMaker substrates(plan);
  for (const std::vector<Stream>& members : classes) share(plan, substrates, members);

  std::vector<std::string_view> names;
  for (const Stream substrate : plan.streams(Kind::substrate)) names.push_back(substrate.name());
  erase_unused_substrates(plan, std::move(names));
  sort_by_dependency(plan);
}

} // namespace

RQL_PASS(.name = "shareEquivalentSelectComputations", .summary = "Computes equivalent queries over a sum once.",
         .needs = {property::shapes, property::references_named},
         .invalidates = {property::origins, property::tails, property::demands, property::capacities},
         .run = share_computations, .level = 3, .takes_like_fields = true)
