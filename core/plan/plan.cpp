// The tree: creating, moving and erasing nodes. Attributes and names are in plan_attributes.cpp.
#include "core/plan/plan.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

namespace rql::plan {

Plan::Plan(SourceText source) : source_(std::move(source)) {
  allocate(Kind::list, {}); // Takes the id that means "none".
  root_ = allocate(Kind::list, {});
}

void Plan::postorder(NodeId top, std::vector<NodeId>& out) const {
  for_each(top, [&out](NodeId id) { out.push_back(id); });
}

NodeId Plan::create(Kind kind, Location location, std::span<const NodeId> operands) {
  const NodeId id = allocate(kind, location);
  if (!operands.empty()) node(id).operands.reserve(arena_, operands.size());
  for (const NodeId operand : operands) append(id, operand);
  return id;
}

NodeId Plan::clone(NodeId id) {
  // Every copy of a long text costs time to check and to print, so it must count towards the budget too.
  constexpr std::size_t longest_shared_text = 256;
  // Each copy on the work list still points at the original's children.
  const auto copy_of = [this](NodeId original, NodeId parent, std::uint32_t position) {
    const NodeId copy = allocate(kind(original), location(original));
    Node& made = node(copy);
    made.parent = parent;
    made.position = position;
    if (!operands(original).empty()) made.operands.reserve(arena_, operands(original).size());
    if (!attributes(original).empty()) made.attributes.reserve(arena_, attributes(original).size());
    for (const NodeId each : operands(original)) made.operands.insert(arena_, made.operands.items().size(), each);
    for (const Attribute& each : attributes(original))
      made.attributes.insert(arena_, made.attributes.items().size(), each);
    work_list_.push_back(copy);
    return copy;
  };
  work_list_.clear();
  const NodeId top = copy_of(id, NodeId::none, 0);
  while (!work_list_.empty()) {
    const NodeId copy = work_list_.back();
    work_list_.pop_back();
    std::uint32_t position = 0;
    for (NodeId& operand : node(copy).operands.items()) operand = copy_of(operand, copy, position++);
    for (Attribute& each : node(copy).attributes.items()) {
      if (each.type == RQL_VALUE_NODE) each.node = copy_of(each.node, copy, Node::in_attribute);
      if (each.type == RQL_VALUE_TEXT && each.text->size > longest_shared_text && each.text->name == nullptr)
        each.text = store(each.text->view(), false);
    }
  }
  return top;
}

NodeId Plan::append(NodeId parent, NodeId operand) {
  operand = adoptable(parent, operand);
  const std::size_t position = node(parent).operands.items().size();
  node(parent).operands.insert(arena_, position, operand);
  attach(parent, position, operand);
  return operand;
}

void Plan::set_operands(NodeId parent, std::span<const NodeId> wanted) {
  std::vector<NodeId> dropped(operands(parent).begin(), operands(parent).end());
  std::vector<NodeId> chosen(wanted.begin(), wanted.end());
  for (NodeId& operand : chosen) {
    const std::size_t at = node(operand).position;
    if (at < dropped.size() && dropped[at] == operand) {
      dropped[at] = NodeId::none;
    } else {
      operand = adoptable(parent, operand);
      node(operand).parent = parent; // So that a second mention of it is copied.
    }
  }
  for (const NodeId operand : dropped)
    if (operand != NodeId::none) destroy(operand);
  node(parent).operands.shrink_to(0);
  node(parent).operands.reserve(arena_, chosen.size());
  for (std::size_t position = 0; position < chosen.size(); ++position) {
    node(parent).operands.insert(arena_, position, chosen[position]);
    attach(parent, position, chosen[position]);
  }
  touch(parent);
}

NodeId Plan::replace(NodeId old, NodeId replacement) {
  if (old == replacement) return old;
  const NodeId holder = parent(old);
  if (holder == NodeId::none || node(old).position == Node::in_attribute)
    throw std::invalid_argument("only an operand of another node can be replaced");
  if (holder != root_ && node(replacement).position != Node::in_attribute && owner(replacement) == owner(old) &&
      lies_within(replacement, old)) {
    node(parent(replacement)).operands.items()[node(replacement).position] = NodeId::none;
  } else {
    replacement = adoptable(holder, replacement);
  }
  const std::size_t position = node(old).position;
  if (location(replacement) == Location{}) set_location(replacement, location(old));
  destroy(old);
  node(holder).operands.items()[position] = replacement;
  attach(holder, position, replacement);
  return replacement;
}

void Plan::exchange(NodeId a, NodeId b) {
  const NodeId above_a = parent(a);
  const NodeId above_b = parent(b);
  const std::size_t place_a = position(a);
  const std::size_t place_b = position(b);
  node(above_a).operands.items()[place_a] = b;
  node(above_b).operands.items()[place_b] = a;
  attach(above_a, place_a, b);
  attach(above_b, place_b, a);
}

void Plan::erase(NodeId id) {
  if (id == root_ || node(id).position == Node::in_attribute)
    throw std::invalid_argument("neither the root nor the value of an attribute can be erased");
  if (const NodeId holder = parent(id); holder != NodeId::none) {
    node(holder).operands.items()[node(id).position] = NodeId::none;
    node(holder).has_holes = true;
    touch(holder);
  }
  destroy(id);
}

void Plan::require_room(std::uint64_t nodes) const {
  constexpr std::uint64_t least_bytes = sizeof(Node) + sizeof(NodeId) + sizeof(Attribute);
  arena_.require_room(std::min(nodes, std::numeric_limits<std::uint64_t>::max() / least_bytes) * least_bytes);
}

Changes Plan::take_changes() {
  // An id is listed more than once if its node was erased and the id reused.
  std::erase_if(changes_.relabelled, [this](NodeId id) {
    const bool pending = node(id).relabelled && !node(id).changed;
    node(id).relabelled = false;
    return !pending;
  });
  std::erase_if(changes_.touched, [this](NodeId id) {
    const bool pending = node(id).changed;
    node(id).changed = false;
    return !pending;
  });
  return std::exchange(changes_, {});
}

void Plan::set_kind(NodeId id, Kind kind) {
  if (this->kind(id) < Kind::star || kind < Kind::star || name_of(kind).empty())
    throw std::invalid_argument("only an expression can change its kind, and only to that of another");
  --kind_counts_[node(id).kind];
  node(id).kind = static_cast<RqlKind>(kind);
  count_kind(id);
  touch(id);
}

void Plan::count_kind(NodeId id) {
  const std::size_t number = node(id).kind;
  if (number >= kind_counts_.size()) kind_counts_.resize(number + 1);
  ++kind_counts_[number];
}

NodeId Plan::allocate(Kind kind, Location location) {
  NodeId id = NodeId::none;
  std::uint16_t generation = 0;
  if (reusable_.empty()) {
    if (node_count_ % page_nodes == 0) pages_.push_back(static_cast<Node*>(arena_.allocate(page_nodes * sizeof(Node))));
    id = static_cast<NodeId>(node_count_++);
  } else {
    id = reusable_.back();
    reusable_.pop_back();
    generation = node(id).generation + 1;
  }
  Node& made = *new (&node(id)) Node{};
  made.kind = static_cast<RqlKind>(kind);
  made.generation = generation;
  made.location = location;
  count_kind(id);
  return id;
}

void Plan::destroy(NodeId top) {
  work_list_.assign(1, top);
  while (!work_list_.empty()) {
    const NodeId id = work_list_.back();
    work_list_.pop_back();
    Node& doomed = node(id);
    withdraw_name(id);
    for (const NodeId operand : doomed.operands.items())
      if (operand != NodeId::none) work_list_.push_back(operand);
    for (const Attribute& each : doomed.attributes.items())
      if (each.type == RQL_VALUE_NODE) work_list_.push_back(each.node);
    doomed.operands.release(arena_);
    doomed.attributes.release(arena_);
    --kind_counts_[doomed.kind];
    doomed.kind = 0;
    doomed.changed = doomed.relabelled = false;
    // A place whose generations have run out is retired, so that no stale handle ever becomes valid again.
    if (doomed.generation != std::numeric_limits<std::uint16_t>::max()) reusable_.push_back(id);
  }
}

void Plan::close_holes(NodeId id) const {
  const std::span<NodeId> slots = node(id).operands.items();
  std::uint32_t kept = 0;
  for (const NodeId operand : slots) {
    if (operand == NodeId::none) continue;
    node(operand).position = kept;
    slots[kept++] = operand;
  }
  node(id).operands.shrink_to(kept);
  node(id).has_holes = false;
}

bool Plan::lies_within(NodeId inner, NodeId outer) const {
  while (inner != NodeId::none && inner != outer) inner = parent(inner);
  return inner == outer;
}

/// The child itself if it is free to go under this parent, or else a copy.
NodeId Plan::adoptable(NodeId parent, NodeId child) {
  if (child == root_) throw std::invalid_argument("the root cannot be put under another node");
  const bool is_free =
      this->parent(child) == NodeId::none && (owner(parent) != NodeId::none || !lies_within(parent, child));
  return is_free ? child : clone(child);
}

void Plan::attach(NodeId parent, std::size_t position, NodeId child) {
  node(child).parent = parent;
  node(child).position = static_cast<std::uint32_t>(position);
  const NodeId new_owner = parent == root_ ? child : owner(parent);
  if (owner(child) != new_owner) {
    work_list_.assign(1, child);
    while (!work_list_.empty()) {
      const NodeId id = work_list_.back();
      work_list_.pop_back();
      node(id).owner = new_owner;
      if (location(id) == Location{}) set_location(id, location(node(id).parent));
      enter_name(id);
      work_list_.insert(work_list_.end(), operands(id).begin(), operands(id).end());
    }
    if (parent == root_) touch(child);
  }
  touch(parent);
}

void Plan::touch(NodeId id) {
  if (id == root_) changes_.order = true;
  if (owner(id) == NodeId::none) return;
  Node& top = node(owner(id));
  if (!top.changed) changes_.touched.push_back(owner(id));
  top.changed = true;
  const bool concerns_fields = id == owner(id) || kind(id) == Kind::list || kind(id) == Kind::field;
  if (concerns_fields && is_stream(kind(owner(id)))) top.revision = ++last_revision_;
}

} // namespace rql::plan
