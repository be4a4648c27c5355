// Streams and their parts.
#pragma once

#include <vector>

#include <rql/axis.hpp>
#include <rql/expr.hpp>
#include <rql/fraction.hpp>
#include <rql/messages.hpp>

namespace rql {

class Field;
class Stream;

/// Which records of an operand a FROM reads: record n takes those from floor((n p + oldest) / q) to
/// floor((n p + newest) / q). It exists if they do from floor((n p + needed) / q) on.
using Reach = RqlReach;

/// `count` neighbouring slots of a record, from `first`.
using Slots = RqlSlots;

/// What has a row of slots: a stream in the plan, for its output, or a split FROM, for the input that it yields.
class Record : public Node {
public:
  using Node::Node;

  /// Needs `names_fixed`.
  std::int64_t width() const { return detail::ask<std::int64_t>(&RqlHost::record_width, handle()); }
  /// Needs `shapes`.
  Typing slot_shape(std::int64_t slot) const {
    return detail::from_abi(detail::ask<RqlShape>(&RqlHost::slot_shape, handle(), slot));
  }
};

/// A FROM expression. Once `from_split` holds it is one `read`, or one operator over `read`s.
class From : public Record {
public:
  using Record::Record;

  static From read(std::string_view stream) { return create(Kind::read).set(Key::stream, stream).as<From>(); }
  static From shift(From operand, std::int64_t distance) {
    return create(Kind::shift, {operand}).set(Key::distance, distance).as<From>();
  }
  static From join(From left, From right) { return create(Kind::join, {left, right}).as<From>(); }

  From clone() const { return Node::clone().as<From>(); }
  From operand(std::size_t index) const { return Node::operand<From>(index); }

  /// The `read`s in it, left to right.
  std::vector<From> reads() const { return walk<From>(Kind::read); }
  /// Of a `read`: the name that it gives, and the stream of that name if there is one.
  std::string_view name() const { return get<std::string_view>(Key::stream); }
  Stream stream() const;
  /// Of a split FROM: the stream that it reads first, or second.
  Stream input(std::size_t index = 0) const;

  // The host's definition of the operator, for a split FROM. An `operand` is 0 for the first stream and 1 for a second.

  /// Needs those streams' intervals. Empty if they give it none.
  std::optional<Fraction> interval() const {
    const auto ratio = detail::ask<RqlRatio>(&RqlHost::from_interval, handle());
    return ratio.numerator > 0 ? std::optional(Fraction(ratio.numerator, ratio.denominator)) : std::nullopt;
  }
  /// Needs the same. If this is a stream's FROM, the aggregates in that stream's list count too.
  Reach reach(std::size_t operand = 0) const { return detail::ask<RqlReach>(&RqlHost::reach, handle(), operand); }
  /// The slots of one operand from which a slot may come; perhaps none. Needs `names_fixed`.
  Slots slot_source(std::int64_t slot, std::size_t operand = 0) const {
    return detail::ask<RqlSlots>(&RqlHost::slot_source, handle(), slot, operand);
  }
  /// The fields that hold those slots, in all the operands. This is how a pass follows an attribute through FROM.
  std::vector<Field> fields_behind(std::int64_t slot) const;

  /// Has each `operator_call` in this FROM, split or not, declare its facts. False after an error.
  bool prepare_operators() const { return detail::ask<std::uint32_t>(&RqlHost::prepare_operators, handle()) != 0; }
};

/// One column of a stream.
class Field : public Node {
public:
  using Node::Node;

  static Field create(std::string_view name, Expr expression, Node at = Node()) {
    return Node::create(Kind::field, {expression}, at).set(Key::name, name).as<Field>();
  }

  Field clone() const { return Node::clone().as<Field>(); }
  std::string_view name() const { return get<std::string_view>(Key::name); }
  /// A source's fields have none.
  Expr expression() const { return operand<Expr>(0); }
  /// The slots that it takes: above 1 only for a source's array, and for like fields.
  std::int64_t count() const { return find<std::int64_t>(Key::count).value_or(1); }
  /// If so, it has names() but no name(). Only a pass that declares `takes_like_fields` ever meets such a field.
  bool is_like_fields() const { return has(Key::slot_names); }
  std::vector<std::string_view> names() const {
    return is_like_fields() ? detail::split(get<std::string_view>(Key::slot_names), '\n') : std::vector{name()};
  }

  Shape shape() const { return {get<Type>(Key::type), find<std::int64_t>(Key::length).value_or(0)}; }
  void set_shape(Shape shape) const {
    set(Key::type, shape.type);
    if (shape.type == Type::string) {
      set(Key::length, shape.length);
    } else {
      unset(Key::length);
    }
  }
};

/// An expression evaluated over the newest `rows` records of the FROM stream, which `window_result`s fold.
class WindowGroup : public Node {
public:
  using Node::Node;

  Expr argument() const { return operand<Expr>(0); }
  std::int64_t rows() const { return get<std::int64_t>(Key::rows); }
};

class Rule : public Node {
public:
  using Node::Node;

  std::string_view name() const { return get<std::string_view>(Key::name); }
  Expr condition() const { return operand<Expr>(0); }
  /// A `dump` or a `system`.
  Node action() const { return operand(1); }
};

/// A source, a query or a substrate.
class Stream : public Record {
public:
  using Record::Record;

  /// The stream that a node lies in.
  static Stream holding(Node node) { return Stream(detail::ask<RqlNode>(&RqlHost::owner, node.handle())); }

  Stream clone() const { return Node::clone().as<Stream>(); }
  std::string_view name() const { return get<std::string_view>(Key::name); }
  /// These need `intervals`, `origins` and `tails`.
  Fraction interval() const { return get<Fraction>(Key::interval); }
  std::int64_t origin() const { return get<std::int64_t>(Key::origin); }
  std::int64_t tail() const { return get<std::int64_t>(Key::tail); }

  /// No node, for a source.
  From from() const { return is(Kind::source) ? From() : operand<From>(1); }
  std::vector<Field> fields() const { return field_list().operands<Field>(); }
  /// Gives each of its like fields a node of its own. An existing handle then belongs to the first field.
  void spell_out() const { detail::call(&RqlHost::spell_out, handle()); }
  /// The field that holds a slot. Needs `names_fixed`.
  Field field_at(std::int64_t slot) const { return Field(detail::ask<RqlNode>(&RqlHost::field_at, handle(), slot)); }
  std::vector<WindowGroup> window_groups() const {
    return is(Kind::source) ? std::vector<WindowGroup>() : window_group_list().operands<WindowGroup>();
  }
  std::vector<Rule> rules() const { return is(Kind::source) ? std::vector<Rule>() : rule_list().operands<Rule>(); }

  /// The `list` nodes behind those, for editing. A source has only the first.
  Node field_list() const { return operand(0); }
  Node window_group_list() const { return operand(2); }
  Node rule_list() const { return operand(3); }

  /// Makes its FROM `from + more`, so that its expressions can refer to the streams in `more` by name. WHERE, EVERY and
  /// WHILE stay outermost.
  void join_with(From more) const {
    const auto under_clauses = [](From clause) {
      while (clause.is(Kind::every) || clause.is(Kind::where)) clause = clause.Node::operand<From>(0);
      return clause;
    };
    const From input = under_clauses(from());
    if (const auto written = find<From>(Key::written_from)) {
      // A floating top could not be replaced.
      const Node holder = Node::create(Kind::list, {written->clone()});
      const From old = under_clauses(holder.operand<From>(0));
      // A query whose computation is shared no longer has the input that was written.
      const bool is_shared = input.is(Kind::read) && input.stream().has(Key::written_from);
      old.replace_with(From::join(is_shared ? input : old, more.clone()));
      set(Key::written_from, holder.operand<From>(0).clone());
    }
    input.replace_with(From::join(input, more));
  }

  /// The whole expression of each field, window group and rule condition.
  std::vector<Expr> expressions() const {
    std::vector<Expr> all;
    if (is(Kind::source)) return all;
    for (const Node list : {field_list(), window_group_list(), rule_list()})
      for (std::size_t i = 0, count = list.operand_count(); i < count; ++i)
        all.push_back(list.operand(i).operand<Expr>(0));
    return all;
  }

  /// The `read`s that name this stream.
  std::vector<From> users() const {
    std::vector<From> all;
    while (const From next = user(all.size())) all.push_back(next);
    return all;
  }
  bool is_used() const { return static_cast<bool>(user(0)); }

private:
  From user(std::size_t index) const { return From(detail::ask<RqlNode>(&RqlHost::user, handle(), index)); }
};

inline Stream From::stream() const { return Stream(detail::ask<RqlNode>(&RqlHost::referent, handle())); }

inline Stream From::input(std::size_t index) const {
  return (index == 0 && is(Kind::read) ? *this : operand(index)).stream();
}

inline std::vector<Field> From::fields_behind(std::int64_t slot) const {
  std::vector<Field> fields;
  for (std::size_t operand = 0, count = reads().size(); operand < count; ++operand) {
    const Slots slots = slot_source(slot, operand);
    for (std::int64_t at = slots.first; at < slots.first + slots.count; ++at)
      if (const Field field = input(operand).field_at(at); fields.empty() || fields.back() != field)
        fields.push_back(field);
  }
  return fields;
}

} // namespace rql
