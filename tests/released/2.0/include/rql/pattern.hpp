// Finding and rewriting expressions by their text, among streams or columns:
//
//   for (const auto& [node, found] : plan.matches("x / 2.0")) node.replace_with("x * 0.5", found);
//
// A name matches any expression, setting or width, and a name that occurs twice matches equal ones. A literal matches a
// constant that means what the literal would in its place: "x / 2.0" finds x / 2 if x is a DOUBLE, but not if it is an
// INTEGER. Operands do not commute. A width that is a time matches the records that it comes to, and a name as a width,
// an offset or an index matches a whole number. In a[k] and a[_], `a` matches the stream that is read; once
// `offsets_local` holds, that is the whole input. Among columns a pattern sees through each view that shows a whole
// column unshifted, and lowering has left no index, no ACROSS and no window with TO.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <string>
#include <vector>

#include <rql/expr.hpp>

namespace rql {

/// A name, and the Expr, number or text that it stands for. A floating number becomes a DOUBLE if what is replaced is
/// one, and otherwise a FLOAT.
class Binding {
public:
  template <class T>
  Binding(std::string_view name, const T& value) : name_(name), value_(detail::encode(value)) {
    if (value_.type == RQL_VALUE_TEXT) text_ = detail::from_abi(value_.as.text);
  }
  explicit Binding(const RqlBinding& found) : name_(detail::from_abi(found.name)), value_(found.value) {}

private:
  friend class Bindings;

  std::string name_;
  RqlValue value_;
  std::string text_;
};

/// What the names of a pattern stand for: those of a match, or a list such as {{"x", operand}, {"c", 0.25}}.
class Bindings {
public:
  Bindings() = default;
  Bindings(std::initializer_list<Binding> all) : all_(all) {}
  explicit Bindings(std::span<const RqlBinding> found) : all_(found.begin(), found.end()) {}

  /// Fails the pass unless the name stands for a node. A width, an offset or an index is an INTEGER constant, and the
  /// `a` of a[k] is the first slot that matched.
  Expr operator[](std::string_view name) const {
    const auto found = std::ranges::find(all_, name, &Binding::name_);
    if (found == all_.end() || found->value_.type != RQL_VALUE_NODE)
      detail::fail(format("it asked what '{}' matched, but its pattern has no such name", name));
    return Expr(found->value_.as.node);
  }

  /// A copy in which one more name, or one of these, stands for this value.
  template <class T>
  Bindings with(std::string_view name, const T& value) const {
    Bindings more = *this;
    std::erase_if(more.all_, [&](const Binding& each) { return each.name_ == name; });
    more.all_.emplace_back(name, value);
    return more;
  }

private:
  friend class Expr;

  std::vector<RqlBinding> to_abi() const {
    std::vector<RqlBinding> list;
    for (const Binding& each : all_) {
      list.push_back({detail::to_abi(each.name_), each.value_});
      if (each.value_.type == RQL_VALUE_TEXT) list.back().value.as.text = detail::to_abi(each.text_);
    }
    return list;
  }

  std::vector<Binding> all_;
};

inline std::optional<Bindings> Expr::match(std::string_view pattern) const {
  const RqlBinding* found = nullptr;
  std::size_t count = 0;
  if (detail::ask<std::uint32_t>(&RqlHost::match, handle(), detail::to_abi(pattern), &found, &count) == 0)
    return std::nullopt;
  return Bindings(std::span(found, count));
}

inline Expr Expr::replace_with(std::string_view pattern, const Bindings& names) const {
  const std::vector<RqlBinding> list = names.to_abi();
  return Expr(detail::ask<RqlNode>(&RqlHost::rewrite, handle(), detail::to_abi(pattern), list.data(), list.size()));
}

struct Match {
  Expr node;
  Bindings found;
};

/// A range of matches, for one loop. Each node is tried when its turn comes, so it is seen as earlier rewrites have
/// left it. Nodes that the loop itself makes get no turn, so the loop always ends.
class Matches {
public:
  explicit Matches(std::string_view pattern) : pattern_(pattern) {
    const RqlNode* nodes = nullptr;
    const auto count = detail::ask<std::size_t>(&RqlHost::candidates, detail::to_abi(pattern), &nodes);
    candidates_.assign(nodes, nodes + count);
  }

  class Iterator {
  public:
    using value_type = Match;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(Matches& range) : range_(&range) {}
    const Match& operator*() const { return range_->current_; }
    Iterator& operator++() {
      range_->advance();
      return *this;
    }
    void operator++(int) { range_->advance(); }
    bool operator==(std::default_sentinel_t) const { return !range_->current_.node; }

  private:
    Matches* range_;
  };

  Iterator begin() {
    next_ = 0;
    advance();
    return Iterator(*this);
  }
  static std::default_sentinel_t end() { return {}; }

private:
  void advance() {
    current_.node = {};
    while (!current_.node && next_ < candidates_.size())
      if (const Expr node(candidates_[next_++]); std::optional<Bindings> found = node.match(pattern_))
        current_ = {node, *std::move(found)};
  }

  std::string pattern_;
  std::vector<RqlNode> candidates_;
  std::size_t next_ = 0;
  Match current_;
};

} // namespace rql
