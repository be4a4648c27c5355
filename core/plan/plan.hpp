// The plan: a tree of nodes with kinds, operands and attributes, in the vocabulary of <rql/abi/kinds.def>.
#pragma once

#include <bitset>
#include <initializer_list>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/base/source_text.hpp"
#include "core/plan/keys.hpp"
#include "core/plan/node.hpp"

namespace rql::plan {

/// What has happened to a plan since the last look, so that only that needs checking.
struct Changes {
  /// The top-level nodes that were added, or edited anywhere within.
  std::vector<NodeId> touched;
  /// The other top-level nodes that had attributes of their own set.
  std::vector<NodeId> relabelled;
  /// The names that a stream stopped bearing, by being erased or renamed.
  std::vector<std::string_view> dropped_names;
  /// Whether top-level nodes were added, erased or moved.
  bool order = false;
  /// Whether a `read` was added, erased or redirected, or a name came to mean another stream.
  bool dependencies = false;
};

/// A new node floats until it is put under the root. Wherever a node that already has a parent is handed in, a copy is
/// used. An edit that makes no sense throws std::invalid_argument; whether a tree is well formed is the verifier's
/// concern. Trees may be very deep, so nothing may recurse along them. Text stays valid as long as the plan does; a
/// span of nodes, until that list is edited.
class Plan {
public:
  explicit Plan(SourceText source);

  const SourceText& source() const { return source_; }
  /// For adding imports and copies. The text must stay as it is.
  SourceText& growing_source() { return source_; }
  Keys& keys() { return keys_; }
  const Keys& keys() const { return keys_; }

  // Structure.

  /// The list of directives and streams.
  NodeId root() const { return root_; }
  Kind kind(NodeId id) const { return static_cast<Kind>(node(id).kind); }
  Location location(NodeId id) const { return node(id).location; }
  NodeId parent(NodeId id) const { return node(id).parent; }
  std::size_t position(NodeId id) const {
    if (node(parent(id)).has_holes) close_holes(parent(id));
    return node(id).position;
  }
  /// A position that may still count erased siblings. Unlike position(), it never has to close their holes.
  std::size_t rough_position(NodeId id) const { return node(id).position; }
  /// The directive or stream that a node is, or lies in; none if it floats.
  NodeId owner(NodeId id) const { return node(id).owner; }
  [[gnu::always_inline]] std::span<const NodeId> operands(NodeId id) const {
    if (node(id).has_holes) close_holes(id);
    return node(id).operands.items();
  }
  /// Visits a tree's nodes, each after its operands. The visitor must leave the tree's structure alone.
  template <class Visitor>
  void for_each(NodeId top, Visitor visit) const {
    for (NodeId at = top;;) {
      for (auto below = operands(at); !below.empty(); below = operands(at)) at = below.front();
      for (;;) {
        const Node& visited = node(at);
        visit(at);
        if (at == top) return;
        const std::span<const NodeId> siblings = node(visited.parent).operands.items();
        const bool is_last = visited.position + 1 == siblings.size();
        at = is_last ? visited.parent : siblings[visited.position + 1];
        if (!is_last) break;
      }
    }
  }
  /// Whether any node, floating ones included, is of this kind. Most searches for a kind end here.
  bool has_any(Kind kind) const {
    const auto number = static_cast<std::size_t>(kind);
    return number < kind_counts_.size() && kind_counts_[number] != 0;
  }
  /// Whether any node has ever had this key. Of a key that a plugin invented, it is always true.
  bool may_have(Key key) const {
    return static_cast<std::size_t>(key) >= keys_used_.size() || keys_used_[static_cast<std::size_t>(key)];
  }
  /// Appends a tree's nodes to `out`, each after its operands.
  void postorder(NodeId top, std::vector<NodeId>& out) const;

  // Attributes. A typed getter gives its fallback if the attribute is absent or of another type.

  std::span<const Attribute> attributes(NodeId id) const { return node(id).attributes.items(); }
  const Attribute* attribute(NodeId id, Key key) const {
    for (const Attribute& each : attributes(id))
      if (each.key == key) return &each;
    return nullptr;
  }
  bool has(NodeId id, Key key) const { return attribute(id, key) != nullptr; }
  Value get(NodeId id, Key key) const;
  std::int64_t integer(NodeId id, Key key, std::int64_t fallback = 0) const {
    const Attribute* const found = attribute(id, key);
    return found != nullptr && found->type == RQL_VALUE_INTEGER ? found->integer : fallback;
  }
  Fraction fraction(NodeId id, Key key) const;
  std::string_view text(NodeId id, Key key) const {
    const Attribute* const found = attribute(id, key);
    return found != nullptr && found->type == RQL_VALUE_TEXT ? found->text->view() : std::string_view();
  }

  // Names.

  /// The first stream that was given this name, or none.
  NodeId find(std::string_view name) const;
  /// All the streams that bear this stream's name, itself included.
  std::span<const NodeId> twins(NodeId stream) const;
  /// The stream that a node's `stream` attribute names, or the column that a view shows; none if there is none.
  NodeId referent(NodeId id) const;
  /// The `read` or `view` nodes in the plan that give this name.
  std::span<const NodeId> readers(std::string_view name) const;
  std::span<const NodeId> readers(NodeId stream) const;

  // Editing.

  NodeId create(Kind kind, Location location, std::span<const NodeId> operands);
  NodeId create(Kind kind, Location location, std::initializer_list<NodeId> operands = {}) {
    return create(kind, location, std::span(operands));
  }
  NodeId clone(NodeId id);
  void set(NodeId id, Key key, const Value& value);
  /// Both kinds must be of expressions.
  void set_kind(NodeId id, Kind kind);
  void set_location(NodeId id, Location location) { node(id).location = location; }
  /// Returns the node that was appended: `operand` or its copy.
  NodeId append(NodeId parent, NodeId operand);
  /// Operands that the node already has are moved, not copied, and those left out are erased.
  void set_operands(NodeId parent, std::span<const NodeId> operands);
  /// Erases `old`, and returns what took its place. A replacement from within `old` is moved up, not copied.
  NodeId replace(NodeId old, NodeId replacement);
  /// Has two operands change places, in constant time. They must have one owner, and neither may lie within the other.
  void exchange(NodeId a, NodeId b);
  void erase(NodeId id);

  /// Throws an Error unless the size budget has room for so many more nodes.
  void require_room(std::uint64_t nodes) const;

  // Bookkeeping.

  Changes take_changes();
  void prefetch(NodeId id) const { __builtin_prefetch(&node(id)); }
  /// Changes, to a number that no stream has had, whenever the stream's fields do.
  std::uint32_t revision(NodeId stream) const { return node(stream).revision; }
  /// Whether this is a node that has not been erased.
  bool contains(NodeId id) const {
    return id != NodeId::none && static_cast<std::size_t>(id) < node_count_ && node(id).kind != 0;
  }
  /// Differs between the nodes that have had one id.
  std::uint16_t generation(NodeId id) const { return node(id).generation; }

private:
  static constexpr std::size_t page_nodes = 4096;

  Node& node(NodeId id) const {
    const auto index = static_cast<std::size_t>(id);
    return pages_[index / page_nodes][index % page_nodes];
  }

  NodeId allocate(Kind kind, Location location);
  void count_kind(NodeId id);
  void destroy(NodeId top);
  [[gnu::cold]] void close_holes(NodeId id) const;
  bool lies_within(NodeId inner, NodeId outer) const;
  NodeId adoptable(NodeId parent, NodeId child);
  void attach(NodeId parent, std::size_t position, NodeId child);
  void touch(NodeId id);

  const Text* store(std::string_view text, bool names_stream);
  Name* name_in(NodeId id, Key key) const;
  void enter_name(NodeId id);
  void withdraw_name(NodeId id);

  SourceText source_;
  Keys keys_;
  Arena arena_;
  std::vector<Node*> pages_;
  std::size_t node_count_ = 0;
  /// How many nodes there are of each kind.
  std::vector<std::uint32_t> kind_counts_;
  std::bitset<256> keys_used_;
  std::vector<NodeId> reusable_;
  std::vector<NodeId> work_list_;
  std::unordered_map<std::string_view, Name*> names_;
  NodeId root_ = NodeId::none;
  std::uint32_t last_revision_ = 0;
  Changes changes_;
};

} // namespace rql::plan
