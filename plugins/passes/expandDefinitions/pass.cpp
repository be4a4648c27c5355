// Replaces each call of a definition by a copy of its body, with a copy of an argument for each use of a parameter:
//
//     DEFINE square(v) = v^2
//     SELECT square(x + 1) STREAM q FROM a        becomes        SELECT (x + 1)^2 STREAM q FROM a
//
// Arguments are expanded before they are put in, and what comes out is never looked at again, so nothing in a body can
// capture a name or a call in an argument. Queries do not nest, so the call of a SELECT becomes a VOLATILE query of its
// own. That is named after the call, as in hrv(lead), which no stream of the user's can be.
//
// Afterwards the plan could have been written by hand. Calls of functions, operators and macros are left alone.
#include <algorithm>
#include <iterator>
#include <utility>

#include <rql/limits.hpp>
#include <rql/pass.hpp>

#include "numbers.hpp"

namespace {

using namespace rql;

bool is_subscripted(Node reference) { return reference.operand_count() > 0 || reference.has(Key::field); }

bool reads_stream(Node argument, std::string_view name) {
  return is_stream_expression(argument) && std::ranges::count(argument.as<From>().reads(), name, &From::name) != 0;
}

/// The name, if the node is a bare name with no index or field; otherwise empty.
std::string_view lone_name(Node node) {
  if (node.is(Kind::read) && node.operand_count() == 0) return node.as<From>().name();
  return node.is(Kind::reference) && !is_subscripted(node) ? name_in(node) : "";
}

/// The attribute that holds the name of the stream in `a.*`, `a[k]` or `a.field`. Other nodes have none.
std::optional<Key> key_of_stream(Node node) {
  if (node.is(Kind::star) && node.has(Key::stream)) return Key::stream;
  return node.is(Kind::reference) && is_subscripted(node) ? std::optional(Key::name) : std::nullopt;
}

std::string_view name_given_for(Node use, std::string_view parameter, Node argument, const Call& call) {
  if (const std::string_view name = lone_name(argument); !name.empty()) return name;
  error(use, "'{}' needs the name of a stream or a field for '{}', so that argument must be one name",
        call.definition.name, parameter);
  throw GivenUp{};
}

void put_argument(Node use, const Call& call) {
  const Node argument = call.argument(use);
  const bool wants_stream = use.is(Kind::stream_parameter);
  if (!is_subscripted(use) && is_stream_expression(argument) == wants_stream) {
    use.replace_with(argument.clone());
    return;
  }
  check_index(use, call);
  const Node made = Node::create(wants_stream ? Kind::read : Kind::reference, use.operands(), use);
  made.set(wants_stream ? Key::stream : Key::name, name_given_for(use, name_in(use), argument, call));
  if (const auto field = use.find<std::string_view>(Key::field)) made.set(Key::field, *field);
  use.replace_with(made);
}

/// A body must not reach the caller's stream by the caller's name for it. The body alone does not show that mistake,
/// because `a[0]` could also be an element of an array field. So it is checked at each call.
void refuse_capture(Node node, std::string_view name, const Call& call) {
  for (std::size_t at = 0; at < call.arguments.size(); ++at) {
    if (!reads_stream(call.arguments[at], name)) continue;
    error(node, "'{}' is not a parameter of '{}'", name, call.definition.name)
        .help("the stream that it is given is called '{}' here", call.definition.parameter_names[at]);
    throw GivenUp{};
  }
}

/// The parser marks a division such as 1/3, so that a later pass can warn that it gives 0. This does the same for one
/// whose numbers came in as arguments.
void mark_whole_division(Expr division) {
  const auto dividend = division.left().value<std::int32_t>();
  const auto divisor = division.right().value<std::int32_t>();
  if (dividend && divisor && *divisor != 0 && std::int64_t{*dividend} % *divisor != 0)
    division.set(Key::spelling, format("{}/{}", *dividend, *divisor));
}

/// Puts the call's arguments into one node of a copied body. The node's operands have been done already.
void put_arguments(Node node, const Call& call) {
  switch (node.kind()) {
  case Kind::parameter:
  case Kind::stream_parameter: return put_argument(node, call);
  case Kind::number_list: return put_list(node, call);
  case Kind::divide: return mark_whole_division(node.as<Expr>());
  case Kind::reference:
    check_index(node, call);
    if (is_subscripted(node)) refuse_capture(node, name_in(node), call);
    return;
  case Kind::star:
    if (const auto stream = node.find<std::string_view>(Key::stream)) {
      const auto position = call.definition.position_of(*stream);
      if (!position) return refuse_capture(node, *stream, call);
      node.set(Key::stream, name_given_for(node, *stream, call.arguments[*position], call));
    }
    return;
  default: return put_numbers(node, call);
  }
}

/// Whether a stream argument must be computed as a query of its own, so that the body's expressions can name it.
///
/// An argument such as `a > 1` has no name. A plain name does not do either if another argument reads the same stream,
/// because a name means its leftmost mention in FROM. With f(a, a) for the body `SELECT t[0] FROM s + (t > 1)`, t[0]
/// would read the slots of s. The arguments before this one must have been given their queries already.
bool needs_own_query(const Call& call, std::size_t at) {
  const auto is_named_in_body = [&](std::size_t position) {
    return call.definition.used_in_expressions.contains(call.definition.parameter_names[position]);
  };
  if (!is_stream_expression(call.arguments[at]) || !is_named_in_body(at)) return false;
  const std::string_view name = lone_name(call.arguments[at]);
  if (name.empty()) return true;
  for (std::size_t other = 0; other < call.arguments.size(); ++other) {
    // A later argument that the body names will get a query instead, which hides what it reads.
    const bool stays_in_from = other < at || !is_named_in_body(other);
    if (stays_in_from && reads_stream(call.arguments[other], name)) return true;
  }
  return false;
}

/// The list of such a query, which passes the fields on under their own names. A star does that over an operator such
/// as a shift, but renames the fields of a plain stream. There the list is `query[_] AS *`.
Node all_fields_of(Node argument, std::string_view query) {
  if (lone_name(argument).empty())
    return Node::create(Kind::list, {Node::create(Kind::field, {Node::create(Kind::star)})});
  const Node each_slot = Node::create(Kind::reference, {Node::create(Kind::each)}, argument).set(Key::name, query);
  return Node::create(Kind::list, {Field::create("*", each_slot.as<Expr>(), argument)});
}

/// A name by which a list may refer to the stream that a call in its FROM has made.
struct Nickname {
  std::string_view name;
  std::string_view stream;
  /// Whether it is the name of that call itself, and not one that the call has taken over from its operand.
  bool is_own;
};

/// After `FROM f(a)`, a list may call the result's slots `f[k]`. It may also call them `a[k]`, as after any operator.
/// This rewrites both to the name of the query that the call has made. A name keeps its usual meaning if it is that of
/// a stream in FROM, or of the query itself.
void apply_nicknames(Stream query, std::vector<Nickname> nicknames) {
  std::unordered_set<std::string_view> streams;
  for (const From read : query.from().reads()) streams.insert(read.name());
  std::erase_if(nicknames, [&](const Nickname& each) {
    return !streams.contains(each.stream) || streams.contains(each.name) || each.name == query.name();
  });
  // The leftmost meaning wins, but in `FROM g(f(a)) + f(b)`, f[k] is a slot of f(b).
  std::ranges::stable_partition(nicknames, &Nickname::is_own);
  std::unordered_map<std::string_view, std::string_view> meanings;
  for (const Nickname& each : nicknames) meanings.emplace(each.name, each.stream);
  for (const Node part : {query.field_list(), Node(query.from())})
    for (const Node node : part.walk())
      if (const std::optional<Key> key = key_of_stream(node))
        if (const auto found = meanings.find(node.get<std::string_view>(*key)); found != meanings.end())
          node.set(*key, found->second);
}

class Expander {
public:
  Expander(Plan plan, const Definitions& definitions) : plan_(plan), definitions_(definitions) {}

  /// Gives the queries that the stream's calls have made, each after those that it reads.
  std::vector<Node> expand(Stream stream) {
    made_.clear();
    expand_within(stream, nullptr);
    return std::move(made_);
  }

private:
  /// `call` is the one whose body this is a copy of, if any. This recurses only as deep as definitions call each other.
  void expand_within(Node top, const Call* call) {
    std::vector<Nickname> nicknames;
    for (const Node node : top.walk()) {
      if (const Definition* const called = definitions_.called_by(node)) {
        called->is_select ? expand_select(node, *called, nicknames) : expand_expression(node, *called);
      } else if (call != nullptr) {
        put_arguments(node, *call);
      }
    }
    if (!nicknames.empty()) apply_nicknames(top.as<Stream>(), std::move(nicknames));
  }

  static Call with_defaults(Node node, const Definition& definition) {
    for (std::size_t at = node.operand_count(); at < definition.parameters.size(); ++at)
      node.append(definition.parameters[at].operand(0).clone_for(node));
    return {definition, node.operands()};
  }

  void expand_expression(Node node, const Definition& definition) {
    const Call call = with_defaults(node, definition);
    // Within the plan an edit takes constant time, whereas in a floating tree it takes time for its depth.
    const Node holder = node.append(Node::create(Kind::list, {definition.node.operand(1).clone_for(node)}));
    expand_within(holder, &call);
    node.replace_with(holder.operand(0));
  }

  void expand_select(Node node, const Definition& definition, std::vector<Nickname>& nicknames) {
    if (const std::vector<Node> ordinals = node.walk(Kind::ordinal); !ordinals.empty()) {
      error(ordinals.front(), "'{}' makes a stream of its own, so its arguments cannot use '$'", name_in(node))
          .help("write a SELECT for each call");
      throw GivenUp{};
    }
    Call call = with_defaults(node, definition);
    const std::string name = name_for(node, definition);
    const bool has_plain_operand = !call.arguments.empty() && call.arguments[0].is(Kind::read);
    const std::string_view operand = has_plain_operand ? call.arguments[0].as<From>().name() : "";
    for (std::size_t at = 0; at < call.arguments.size(); ++at) {
      if (!needs_own_query(call, at)) continue;
      Node& argument = call.arguments[at];
      const std::string own_name = format("{}.{}", name, definition.parameter_names[at]);
      made_.push_back(add_query(node, own_name, all_fields_of(argument, own_name), argument));
      argument = argument.replace_with(From::read(own_name));
    }

    const Stream query =
        add_query(node, name, definition.node.operand(1).clone_for(node), definition.node.operand(2).clone_for(node));
    expand_within(query, &call);
    made_.push_back(query);

    if (has_plain_operand) {
      // If the operand is a call too, its nicknames were the last to be added, and pass on to this one.
      for (auto each = nicknames.rbegin(); each != nicknames.rend() && each->stream == operand; ++each)
        *each = {each->name, query.name(), false};
      nicknames.push_back({operand, query.name(), false});
    }
    nicknames.push_back({name_in(node), query.name(), true});
    node.replace_with(From::read(query.name()));
  }

  /// The definition's name, with the streams that the call reads. A second call that would have the same is "f(a)#2".
  std::string name_for(Node node, const Definition& definition) {
    constexpr std::size_t longest_operands = 60;
    std::string operands;
    for (const From read : node.walk<From>(Kind::read))
      operands += format(operands.empty() ? "{}" : ",{}", read.name());
    const std::string name = format("{}({})", definition.name, operands.size() > longest_operands ? "..." : operands);
    const std::int64_t use = ++uses_[name];
    return use == 1 ? name : format("{}#{}", name, use);
  }

  Stream add_query(Node call, std::string_view name, Node fields, Node from) const {
    if (plan_.root().operand_count() >= std::size_t{limits::streams}) {
      error(call, "The plan has more than the limit of {} streams", limits::streams);
      throw GivenUp{};
    }
    const Node query =
        Node::create(Kind::query, {fields, from, Node::create(Kind::list), Node::create(Kind::list)}, call);
    return plan_.root().append(query.set(Key::name, name).set(Key::profile, Profile::memory)).as<Stream>();
  }

  Plan plan_;
  const Definitions& definitions_;
  std::vector<Node> made_;
  std::unordered_map<std::string, std::int64_t> uses_;
};

/// The first error ends the pass, since every later call of that definition would only repeat it.
void expand_definitions(Plan plan) try {
  const Node root = plan.root();
  Definitions definitions;
  for (const Node definition : root.walk(Kind::definition)) definitions.add(definition);
  std::unordered_set<Node> callers;
  for (const Kind kind : {Kind::definition_call, Kind::select_call, Kind::call, Kind::operator_call})
    if (kind == Kind::definition_call || kind == Kind::select_call || definitions.has_unnumbered())
      for (const Node call : root.walk(kind)) callers.insert(Stream::holding(call));
  if (callers.empty() && definitions.is_empty()) return;

  std::vector<Stream> tops = root.operands<Stream>();
  std::erase_if(tops, [](Node top) { return top.is(Kind::definition); });
  for (const Stream top : tops)
    if (callers.contains(top)) definitions.admit(top);
  Expander expander(plan, definitions);
  std::vector<Node> order;
  for (const Stream top : tops) {
    if (callers.contains(top)) std::ranges::copy(expander.expand(top), std::back_inserter(order));
    order.push_back(top);
  }
  root.set_operands(order);
} catch (const GivenUp&) {
  return;
}

} // namespace

RQL_PASS(.name = "expandDefinitions", .summary = "Replaces each call of a DEFINE by its body.",
         .needs = {property::whole_from}, .establishes = {property::definitions_expanded}, .run = expand_definitions,
         .level = 3)
