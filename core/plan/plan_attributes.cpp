// Attributes, and the index of stream names that some of them feed.
#include <algorithm>
#include <stdexcept>

#include "core/plan/plan.hpp"

namespace rql::plan {
namespace {

/// The attribute by which a node of this kind names a stream or a column.
Key referring_key(Kind kind) { return kind == Kind::view ? Key::column : Key::stream; }

bool is_reader(Kind kind) { return kind == Kind::read || kind == Kind::view; }

} // namespace

Value Attribute::value() const {
  switch (type) {
  case RQL_VALUE_INTEGER: return integer;
  case RQL_VALUE_REAL: return real;
  case RQL_VALUE_FRACTION: return Fraction(fraction.numerator, fraction.denominator);
  case RQL_VALUE_TEXT: return text->view();
  default: return node;
  }
}

Value Plan::get(NodeId id, Key key) const {
  const Attribute* const found = attribute(id, key);
  return found != nullptr ? found->value() : Value();
}

Fraction Plan::fraction(NodeId id, Key key) const {
  const Attribute* const found = attribute(id, key);
  if (found == nullptr || found->type != RQL_VALUE_FRACTION) return {};
  return {found->fraction.numerator, found->fraction.denominator};
}

void Plan::set(NodeId id, Key key, const Value& value) {
  const bool is_name =
      key == referring_key(kind(id)) || (key == Key::name && (is_stream(kind(id)) || kind(id) == Kind::column));
  Attribute made{.key = key, .type = RQL_VALUE_NONE, .integer = 0};
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    made = {.key = key, .type = RQL_VALUE_INTEGER, .integer = *integer};
  } else if (const auto* real = std::get_if<double>(&value)) {
    made = {.key = key, .type = RQL_VALUE_REAL, .real = *real};
  } else if (const auto* fraction = std::get_if<Fraction>(&value)) {
    if (!fraction->is_small()) throw std::invalid_argument("the terms of a fraction in a plan must fit 32 bits");
    made.type = RQL_VALUE_FRACTION;
    made.fraction = {static_cast<std::int32_t>(fraction->numerator()),
                     static_cast<std::int32_t>(fraction->denominator())};
  } else if (const auto* text = std::get_if<std::string_view>(&value)) {
    made = {.key = key, .type = RQL_VALUE_TEXT, .text = store(*text, is_name)};
  } else if (const auto* tree = std::get_if<NodeId>(&value)) {
    made = {.key = key, .type = RQL_VALUE_NODE, .node = adoptable(id, *tree)};
    node(made.node).parent = id;
    node(made.node).position = Node::in_attribute;
  }

  if (!may_have(key)) keys_used_.set(static_cast<std::size_t>(key));
  if (is_name) withdraw_name(id);
  const std::span<const Attribute> sorted = attributes(id);
  const auto place = std::ranges::find_if(sorted, [key](const Attribute& each) { return each.key >= key; });
  const std::size_t position = place - sorted.begin();
  if (place != sorted.end() && place->key == key) {
    if (place->type == RQL_VALUE_NODE) destroy(place->node);
    node(id).attributes.erase(position);
  }
  if (made.type != RQL_VALUE_NONE) node(id).attributes.insert(arena_, position, made);
  if (is_name) enter_name(id);
  if (id != owner(id) || is_name || made.type == RQL_VALUE_NODE) return touch(id);
  if (!node(id).relabelled) changes_.relabelled.push_back(id);
  node(id).relabelled = true;
}

NodeId Plan::find(std::string_view name) const {
  const auto found = names_.find(name);
  if (found == names_.end() || found->second->streams.items().empty()) return NodeId::none;
  return found->second->streams.items().front();
}

std::span<const NodeId> Plan::twins(NodeId stream) const {
  const Name* const name = name_in(stream, Key::name);
  return name != nullptr ? name->streams.items() : std::span<NodeId>();
}

NodeId Plan::referent(NodeId id) const {
  const Name* const name = name_in(id, referring_key(kind(id)));
  return name != nullptr && !name->streams.items().empty() ? name->streams.items().front() : NodeId::none;
}

std::span<const NodeId> Plan::readers(std::string_view name) const {
  const auto found = names_.find(name);
  return found != names_.end() ? found->second->readers.items() : std::span<NodeId>();
}

std::span<const NodeId> Plan::readers(NodeId stream) const {
  const Name* const name = name_in(stream, Key::name);
  return name != nullptr ? name->readers.items() : std::span<NodeId>();
}

const Text* Plan::store(std::string_view text, bool names_stream) {
  if (names_stream)
    if (const auto found = names_.find(text); found != names_.end()) return found->second->text;
  Text* const stored = new (arena_.allocate(sizeof(Text) + text.size())) Text{text.size(), nullptr};
  std::ranges::copy(text, reinterpret_cast<char*>(stored + 1));
  if (names_stream) {
    stored->name = new (arena_.allocate(sizeof(Name))) Name{stored, {}, {}};
    names_.emplace(stored->view(), stored->name);
  }
  return stored;
}

inline Name* Plan::name_in(NodeId id, Key key) const {
  const Attribute* const found = attribute(id, key);
  return found != nullptr && found->type == RQL_VALUE_TEXT ? found->text->name : nullptr;
}

void Plan::enter_name(NodeId id) {
  if (owner(id) == NodeId::none) return;
  if (is_reader(kind(id))) {
    Name* const name = name_in(id, referring_key(kind(id)));
    if (name == nullptr) return;
    node(id).reader_position = static_cast<std::uint32_t>(name->readers.items().size());
    name->readers.insert(arena_, node(id).reader_position, id);
    changes_.dependencies = true;
  } else if (Name* const name = owner(id) == id ? name_in(id, Key::name) : nullptr) {
    name->streams.insert(arena_, name->streams.items().size(), id);
    changes_.dependencies = true;
  }
}

void Plan::withdraw_name(NodeId id) {
  if (owner(id) == NodeId::none) return;
  if (is_reader(kind(id))) {
    Name* const name = name_in(id, referring_key(kind(id)));
    if (name == nullptr) return;
    const std::span<NodeId> readers = name->readers.items();
    node(readers.back()).reader_position = node(id).reader_position;
    readers[node(id).reader_position] = readers.back();
    name->readers.shrink_to(readers.size() - 1);
    changes_.dependencies = true;
  } else if (Name* const name = owner(id) == id ? name_in(id, Key::name) : nullptr) {
    const std::span<NodeId> streams = name->streams.items();
    name->streams.erase(std::ranges::find(streams, id) - streams.begin());
    changes_.dropped_names.push_back(name->text->view());
    changes_.dependencies = true;
  }
}

} // namespace rql::plan
