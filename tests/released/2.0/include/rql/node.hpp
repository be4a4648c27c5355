// A handle to any node of a plan, with the generic operations. Expr, From, Stream and the rest add names to these.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <rql/detail/values.hpp>
#include <rql/vocabulary.hpp>

namespace rql {

/// Cheap to copy, and valid until its node is erased or the pass returns. A default one is no node, and tests false.
class Node {
public:
  Node() : handle_(0) {}
  explicit Node(RqlNode handle) : handle_(handle) {}

  /// A floating node. It takes its source location from `at`, or else from the place where it is put.
  static Node create(Kind kind, const std::vector<Node>& operands = {}, Node at = Node()) {
    return Node(detail::ask<RqlNode>(&RqlHost::create, static_cast<RqlKind>(kind), at.handle_, handles(operands).data(),
                                     operands.size()));
  }

  RqlNode handle() const { return handle_; }
  explicit operator bool() const { return handle_ != 0; }
  /// Whether these are one node. To compare what two nodes say, use same_as.
  friend bool operator==(Node, Node) = default;

  /// This node seen as an Expr, a Stream, or another view.
  template <class View>
  View as() const {
    return View(handle_);
  }

  // Structure. Lists are snapshots, so the plan may be edited while one is walked.

  Kind kind() const { return static_cast<Kind>(detail::ask<RqlKind>(&RqlHost::kind, handle_)); }
  bool is(Kind wanted) const { return kind() == wanted; }

  Node parent() const {
    RqlNode parent = 0;
    detail::ask<std::size_t>(&RqlHost::parent, handle_, &parent);
    return Node(parent);
  }

  /// Its place among its parent's operands.
  std::size_t position() const {
    RqlNode parent = 0;
    return detail::ask<std::size_t>(&RqlHost::parent, handle_, &parent);
  }

  std::size_t operand_count() const {
    RqlNode none = 0;
    return detail::ask<std::size_t>(&RqlHost::operand, handle_, SIZE_MAX, &none);
  }

  template <class View = Node>
  View operand(std::size_t index) const {
    RqlNode found = 0;
    const auto count = detail::ask<std::size_t>(&RqlHost::operand, handle_, index, &found);
    if (found == 0) detail::fail(format("it asked for operand {} of a node that has {}", index, count));
    return View(found);
  }

  template <class View = Node>
  std::vector<View> operands() const {
    std::vector<View> all(operand_count());
    for (std::size_t index = 0; index < all.size(); ++index) all[index] = operand<View>(index);
    return all;
  }

  /// The nodes of one kind in this tree, or with no kind all of them, each after its operands.
  template <class View = Node>
  std::vector<View> walk(Kind kind = {}) const {
    const RqlNode* nodes = nullptr;
    std::vector<View> found(detail::ask<std::size_t>(&RqlHost::walk, handle_, static_cast<RqlKind>(kind), &nodes));
    for (std::size_t index = 0; index < found.size(); ++index) found[index] = View(nodes[index]);
    return found;
  }

  /// Whether two trees agree in kinds, operands and all semantic attributes, even those that this plugin does not know.
  bool same_as(Node other) const { return detail::ask<std::uint32_t>(&RqlHost::equal, handle_, other.handle_) != 0; }

  // Attributes. T is an integer or enumeration, double, Fraction, std::string_view, or a view of a node.

  bool has(Key key) const { return raw(key).type != RQL_VALUE_NONE; }

  /// Whether it has an attribute of this role that is some plugin's own, and for whose key this pass has not asked.
  /// replace_with() hands those on. A rewrite that would drop a node with a semantic one must not be made.
  bool has_unknown(Role role) const {
    return (detail::ask<RqlRole>(&RqlHost::unknown_roles, handle_) & static_cast<RqlRole>(role)) != 0;
  }

  template <class T>
  std::optional<T> find(Key key) const {
    return detail::decode<T>(raw(key));
  }

  /// Fails the pass if the attribute is absent.
  template <class T>
  T get(Key key) const {
    if (const std::optional<T> value = find<T>(key)) return *value;
    detail::fail(format("it read the attribute '{}', which the node lacks or holds as another type; is the node of "
                        "another kind, or does the pass need a property that it has not declared?",
                        detail::key_name(static_cast<RqlKey>(key))));
  }

  template <class T>
  Node set(Key key, const T& value) const {
    const RqlValue encoded = detail::encode(value);
    detail::call(&RqlHost::set, handle_, static_cast<RqlKey>(key), &encoded);
    return *this;
  }

  void unset(Key key) const {
    const RqlValue none{};
    detail::call(&RqlHost::set, handle_, static_cast<RqlKey>(key), &none);
  }

  // Editing. A node that already has a parent is copied wherever it is handed in.

  Node clone() const { return Node(detail::ask<RqlNode>(&RqlHost::clone, handle_)); }
  /// A copy of a part of a definition. A message about it shows the call, and then the place in the body.
  Node clone_for(Node call) const { return Node(detail::ask<RqlNode>(&RqlHost::clone_for, handle_, call.handle_)); }

  template <class View>
  View append(View operand) const {
    return View(detail::ask<RqlNode>(&RqlHost::append, handle_, operand.handle()));
  }

  /// Present operands are moved, not copied, and those left out are erased.
  template <class View = Node>
  void set_operands(const std::vector<View>& operands) const {
    detail::call(&RqlHost::set_operands, handle_, handles(operands).data(), operands.size());
  }

  /// Erases this node and gives what took its place, which may come from within it.
  template <class View>
  View replace_with(View replacement) const {
    return View(detail::ask<RqlNode>(&RqlHost::replace, handle_, replacement.handle()));
  }

  void erase() const { detail::call(&RqlHost::erase, handle_); }

private:
  template <class View>
  static std::vector<RqlNode> handles(const std::vector<View>& nodes) {
    std::vector<RqlNode> all(nodes.size());
    for (std::size_t index = 0; index < all.size(); ++index) all[index] = nodes[index].handle();
    return all;
  }

  RqlValue raw(Key key) const { return detail::ask<RqlValue>(&RqlHost::get, handle_, static_cast<RqlKey>(key)); }

  RqlNode handle_;
};

/// Hash and equality by content, for a container of trees: std::unordered_map<Expr, int, SameTree, SameTree>.
/// A tree must not be edited while it is a key.
struct SameTree {
  std::size_t operator()(Node tree) const { return detail::ask<std::uint64_t>(&RqlHost::hash, tree.handle()); }
  bool operator()(Node a, Node b) const { return a.same_as(b); }
};

/// Computes a T for each node of a tree from the Ts of its operands, without recursion, and gives that of the top.
/// `step(view, std::span<T>)` may replace the node that it is given.
template <class T, class View, class Step>
T fold(View top, Step step) {
  std::vector<T> stack;
  for (const View node : top.template walk<View>()) {
    const auto operands = stack.end() - node.operand_count();
    T result = step(node, std::span<T>(operands, stack.end()));
    stack.erase(operands, stack.end());
    stack.push_back(std::move(result));
  }
  return std::move(stack.back());
}

} // namespace rql

/// Nodes hash by identity.
template <std::derived_from<rql::Node> View>
struct std::hash<View> {
  std::size_t operator()(View node) const noexcept { return node.handle(); }
};
