// The plan that a pass is given, and what the deployment tells the pass.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <rql/option.hpp>
#include <rql/pattern.hpp>
#include <rql/stream.hpp>

namespace rql {

/// What a pass may know of a function.
struct Callee {
  /// Canonical. If the function was not found, the nearest spelling, or empty.
  std::string_view name;
  bool found = false;
  bool takes_width = false;
  /// Bit n is set if it can take n arguments.
  std::uint64_t arities = 0;
};

/// How a function is called.
struct Form {
  /// Of the nodes that call it: call, recurrence_call, aggregate_call or operator_call. None if it does not exist.
  Kind kind = {};
  /// Whether a call has a record_index before the query's arguments.
  bool takes_index = false;
  bool takes_settings = false;
  /// If it does, they follow so many of the query's arguments.
  std::size_t parameters = 0;
  /// For people, as in "x, hz, order = 4"; may be empty.
  std::string_view arguments = {};
};

class Plan {
public:
  /// The `list` of directives and streams. Its order is that of the listing.
  Node root() const { return Node(detail::ask<RqlNode>(&RqlHost::root)); }

  /// All streams in order, or those of one kind: Kind::query gives the public ones.
  std::vector<Stream> streams(Kind kind = {}) const {
    std::vector<Stream> all = root().operands<Stream>();
    std::erase_if(all, [kind](Stream node) { return kind == Kind{} ? !is_stream(node.kind()) : !node.is(kind); });
    return all;
  }

  /// Every expression node of one kind in the plan, each after its operands.
  std::vector<Expr> expressions(Kind kind) const { return root().walk<Expr>(kind); }

  /// The expressions that match a pattern such as "x / 2.0", inner ones first. They may be rewritten within the loop.
  Matches matches(std::string_view pattern) const { return Matches(pattern); }

  /// No node, if no stream has this name.
  Stream find(std::string_view name) const {
    return Stream(detail::ask<RqlNode>(&RqlHost::find, detail::to_abi(name)));
  }

  /// Adds the stream SELECT expressions FROM from, or with none SELECT *, under a name of its own. It may be used at
  /// any stage: once the pass returns, the host works out its names, types and timing. Messages about it point at `at`.
  Stream add_helper(Node at, From from, const std::vector<Expr>& expressions = {}) const {
    std::vector<RqlNode> handles(expressions.size());
    std::ranges::transform(expressions, handles.begin(), &Expr::handle);
    return Stream(
        detail::ask<RqlNode>(&RqlHost::add_helper, at.handle(), from.handle(), handles.data(), handles.size()));
  }

  /// Ends the pass with an error at `at` unless the plan's size budget has room for so many more nodes.
  void reserve(Node at, std::uint64_t nodes) const { detail::call(&RqlHost::reserve, at.handle(), nodes); }

  /// The key of an attribute of the plugin's own. The name needs a dot, as in "site.budget".
  Key key(std::string_view name, Role role = Role::annotation) const {
    return static_cast<Key>(detail::ask<RqlKey>(&RqlHost::key, detail::to_abi(name), static_cast<RqlRole>(role)));
  }

  /// Looks a function up by name or alias, in any letter case.
  Callee callee(std::string_view name) const {
    const auto found = detail::ask<RqlCallee>(&RqlHost::callee, detail::to_abi(name));
    return {detail::from_abi(found.name), found.found != 0, found.takes_width != 0, found.arities};
  }

  Form form(std::string_view function) const {
    const auto found = detail::ask<RqlCallForm>(&RqlHost::form, detail::to_abi(function));
    return {Kind{found.kind}, found.takes_index != 0, found.takes_settings != 0, found.parameters,
            detail::from_abi(found.arguments)};
  }

  /// The names of a function's results; none unless it has several.
  std::vector<std::string_view> results(std::string_view function) const {
    std::vector<std::string_view> names;
    const auto* name = detail::ask<const char* const*>(&RqlHost::results, detail::to_abi(function));
    for (; name != nullptr && *name != nullptr; ++name) names.emplace_back(*name);
    return names;
  }

  /// Whether a pass that is still to run expands the calls of this name, so that they are no function's.
  bool is_expanded(std::string_view name) const {
    return detail::ask<std::uint32_t>(&RqlHost::is_expanded, detail::to_abi(name)) != 0;
  }

  /// The value of an option that the pass declares with this type.
  template <class T>
  T option(std::string_view name) const {
    using Held = std::conditional_t<std::same_as<T, FilePath>, std::string_view, T>;
    if (const auto value = detail::decode<Held>(detail::ask<RqlValue>(&RqlHost::option, detail::to_abi(name))))
      return T{*value};
    detail::fail(format("it read the option '{}', which it does not declare with that type", name));
  }

  /// A switch that the manifest does not mention is on.
  bool is_on(std::string_view switch_name) const {
    return detail::ask<std::uint32_t>(&RqlHost::switch_is_on, detail::to_abi(switch_name)) != 0;
  }
};

} // namespace rql
