#include "aliases.hpp"

using namespace rql;

void Aliases::substitute_in(Field item) {
  if (items_.empty()) return;
  for (const Expr reference : item.walk<Expr>(Kind::reference))
    if (const Field earlier = meant_by(reference)) {
      // Each item could double the size of the one before.
      plan_.reserve(reference, earlier.walk().size());
      const Expr copy = reference.replace_with(earlier.expression().clone());
      if (copy.is(Kind::recurrence_call)) copy.set(Key::named, 1);
    }
}

bool Aliases::may_use_field(std::string_view prefix) {
  if (!used_names_) {
    used_names_.emplace();
    for (const Expr reference : query_.field_list().walk<Expr>(Kind::reference)) {
      if (reference.operand_count() == 0)
        used_names_->emplace(reference.name());
      else if (!reference.operand(0).is(Kind::each))
        used_names_->insert(format("{}_", reference.name()));
    }
  }
  const auto next = used_names_->lower_bound(prefix);
  return next != used_names_->end() && next->starts_with(prefix);
}

Field Aliases::meant_by(Expr reference) {
  const auto found = items_.find(reference.name());
  if (found == items_.end() || reference.has(Key::field)) return {};
  const bool is_indexed = reference.operand_count() != 0;
  if (is_indexed && (plan_.find(reference.name()) || found->second.walk(Kind::each).empty())) return {};

  if (!blocks_) blocks_.emplace(query_);
  const Node bare = Node::create(Kind::reference).set(Key::name, reference.name());
  if (lookup_.find(bare.as<Expr>(), *blocks_).stream) return {};
  if (!is_indexed || reference.operand(0).is(Kind::each)) return found->second;
  const auto element =
      items_.find(format("{}_{}", reference.name(), reference.operand(0).get<std::int64_t>(Key::value)));
  return element != items_.end() ? element->second : Field();
}
