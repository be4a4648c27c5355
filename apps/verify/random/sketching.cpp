#include "apps/verify/random/sketching.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "core/plan/operators.hpp"
#include "core/plan/streams.hpp"

namespace rql::check {
namespace {

using plan::NodeId;

/// Terms are walked by recursion, and their slots one by one.
constexpr std::size_t most_nodes_to_sketch = 2000;
constexpr std::size_t most_slots_to_sketch = 1000;

struct Unsketchable {};

const std::map<Kind, std::string> signs{{Kind::add, "+"},
                                        {Kind::subtract, "-"},
                                        {Kind::multiply, "*"},
                                        {Kind::divide, "/"},
                                        {Kind::power, "^"},
                                        {Kind::equal, "="},
                                        {Kind::not_equal, "!="},
                                        {Kind::less, "<"},
                                        {Kind::less_equal, "<="},
                                        {Kind::greater, ">"},
                                        {Kind::greater_equal, ">="},
                                        {Kind::logical_and, "AND"},
                                        {Kind::logical_or, "OR"},
                                        {Kind::logical_not, "NOT"},
                                        {Kind::negate, "-"},
                                        {Kind::complement, "~"},
                                        {Kind::join, "+"},
                                        {Kind::interleave, "#"},
                                        {Kind::shift, ">"},
                                        {Kind::decimate, "-"},
                                        {Kind::deinterleave_left, "&"},
                                        {Kind::deinterleave_right, "%"},
                                        {Kind::slide, "@"}};

class Sketcher {
public:
  Sketcher(const plan::Plan& parsed, const plan::Plan& compiled) : parsed_(parsed), compiled_(compiled) {}
  Sketcher(const host::Pattern& pattern, const TermsByName& terms, const Fraction& interval)
      : parsed_(pattern.tree), compiled_(pattern.tree), pattern_(&pattern), pattern_terms_(&terms),
        input_interval_(interval) {}

  Sketch run() {
    // The compiled plan has producers first.
    for (const NodeId stream : compiled_.operands(compiled_.root())) {
      if (compiled_.kind(stream) == Kind::source) add_declaration(stream);
      if (compiled_.kind(stream) == Kind::query) add_select(stream);
    }
    if (sketch_.selects.empty()) throw Unsketchable{};
    return std::move(sketch_);
  }

  Term term_of(NodeId node) const {
    const Kind kind = parsed_.kind(node);
    if (kind == Kind::read) return {Term::Form::stream, renamed(parsed_.text(node, Key::stream))};
    if (kind == Kind::reference) return pattern_ != nullptr ? term_for_name(node) : slot_of(node);
    if (kind == Kind::constant || kind == Kind::number || kind == Kind::setting)
      return {Term::Form::literal, literal_of(node)};
    Term term;
    for (const NodeId operand : parsed_.operands(node)) term.operands.push_back(term_of(operand));
    if (const auto sign = signs.find(kind); sign != signs.end()) {
      term.name = sign->second;
      term.form = term.operands.size() == 2 ? Term::Form::infix
                  : plan::is_from(kind)     ? Term::Form::postfix
                                            : Term::Form::prefix;
      if (parsed_.has(node, Key::duration)) throw Unsketchable{};
      for (const Key key : {Key::distance, Key::step, Key::length})
        if (parsed_.has(node, key)) term.settings.push_back(std::to_string(parsed_.integer(node, key)));
      if (parsed_.has(node, Key::interval)) term.settings.push_back(spelled(parsed_.fraction(node, Key::interval)));
      return term;
    }
    if (!parsed_.has(node, Key::name) && !parsed_.has(node, Key::aggregate)) throw Unsketchable{};
    term.form = Term::Form::call;
    term.name = parsed_.has(node, Key::name) ? plan::name(parsed_, node)
                                             : name_of(static_cast<Aggregate>(parsed_.integer(node, Key::aggregate)));
    term.number = parsed_.has(node, Key::duration)
                      ? std::llround((parsed_.fraction(node, Key::duration) / input_interval_).to_double())
                      : parsed_.integer(node, Key::rows, parsed_.integer(node, Key::length));
    term.is_across = kind == Kind::across_call;
    if (parsed_.has(node, Key::latest)) {
      term.earliest = offset_of(node, Key::earliest);
      term.number = offset_of(node, Key::latest) - *term.earliest + 1;
    }
    if (term.name.starts_with(host::bundled_prefix)) term.name.erase(0, host::bundled_prefix.size());
    if (const std::string_view width = pattern_ != nullptr ? pattern_->width_name(node) : ""; !width.empty())
      term.number = std::stoll(pattern_terms_->at(width).name);
    for (; kind == Kind::operator_call && term.operands.size() > 1; term.operands.pop_back())
      term.settings.insert(term.settings.begin(), text_of(term.operands.back()));
    return term;
  }

private:
  void add_declaration(NodeId source) {
    if (sketch_.declarations.size() == 'p' - 'a') throw Unsketchable{};
    Declaration declaration{std::string(1, static_cast<char>('a' + sketch_.declarations.size())),
                            {},
                            compiled_.fraction(source, Key::interval)};
    const value::Schema schema = plan::schema(compiled_, source);
    if (static_cast<std::size_t>(value::slot_count(schema)) > most_slots_to_sketch) throw Unsketchable{};
    for (const value::Field& field : schema)
      for (std::int64_t element = 0; element < field.count; ++element)
        declaration.columns.push_back({column_name(declaration.columns.size()), field.shape});
    names_[plan::name(compiled_, source)] = declaration.name;
    sketch_.declarations.push_back(std::move(declaration));
  }

  void add_select(NodeId stream) {
    query_ = parsed_.find(plan::name(compiled_, stream));
    if (query_ == NodeId::none) throw Unsketchable{};
    const std::string name = names_[plan::name(compiled_, stream)] = fmt::format("q{}", sketch_.selects.size() + 1);
    NodeId from = plan::from(parsed_, query_);
    for (const Key key : {Key::partial, Key::uneven, Key::runs, Key::whole})
      if (compiled_.has(plan::from(compiled_, stream), key)) throw Unsketchable{};
    const std::int64_t every =
        parsed_.kind(from) == Kind::every ? compiled_.integer(plan::from(compiled_, stream), Key::step) : 0;
    if (every > 0) from = parsed_.operands(from).front();
    if (parsed_.kind(from) == Kind::where) throw Unsketchable{};
    input_interval_ = compiled_.fraction(stream, Key::interval) / std::max<std::int64_t>(every, 1);

    Select select{.name = name, .from = term_of(from), .every = every};
    holders_ = plan::inputs(parsed_, query_);
    for (const NodeId field : plan::fields(parsed_, query_))
      if (const NodeId item = plan::expression_in(parsed_, field); parsed_.kind(item) != Kind::star)
        select.fields.push_back(term_of(item));
    holders_ = {plan::name(parsed_, query_)};
    for (const NodeId rule : plan::rules(parsed_, query_)) {
      const plan::RuleView view(parsed_, rule);
      select.rules.push_back(
          {term_of(view.condition), parsed_.kind(view.action) == Kind::system
                                        ? std::string("SYSTEM 'true'")
                                        : fmt::format("DUMP {} TO {}", parsed_.integer(view.action, Key::start),
                                                      parsed_.integer(view.action, Key::stop))});
    }
    sketch_.selects.push_back(std::move(select));
  }

  const std::string& renamed(std::string_view stream) const {
    const auto found = names_.find(stream);
    if (found == names_.end()) throw Unsketchable{};
    return found->second;
  }

  /// As it was written, unless it stands for a LET.
  std::string literal_of(NodeId node) const {
    std::string written(parsed_.source().text_at(parsed_.location(node)));
    if (!written.empty() && written.find('?') == std::string::npos) return written;
    if (parsed_.has(node, Key::spelling)) return std::string(parsed_.text(node, Key::spelling));
    const plan::Value value = parsed_.get(node, Key::value);
    if (const auto* const whole = std::get_if<std::int64_t>(&value)) return std::to_string(*whole);
    throw Unsketchable{};
  }

  std::int64_t offset_of(NodeId call, Key key) const {
    const RqlValueType type = parsed_.attribute(call, key)->type;
    if (type == RQL_VALUE_INTEGER) return parsed_.integer(call, key);
    if (pattern_ == nullptr) throw Unsketchable{};
    if (type == RQL_VALUE_FRACTION)
      return static_cast<std::int64_t>(host::offset_in(key, parsed_.fraction(call, key), input_interval_));
    const auto [name, is_negated] = pattern_->name_for(call, key);
    return std::stoll(pattern_terms_->at(name).name) * (is_negated ? -1 : 1);
  }

  /// In a pattern, a name with an index reads the one stream that there is.
  Term term_for_name(NodeId reference) const {
    if (parsed_.operands(reference).empty()) return pattern_terms_->at(plan::name(parsed_, reference));
    const NodeId index = parsed_.operands(reference).front();
    const std::int64_t slot = parsed_.kind(index) == Kind::parameter
                                  ? std::stoll(pattern_terms_->at(plan::name(parsed_, index)).name)
                                  : parsed_.integer(index, Key::value, -1);
    return {Term::Form::slot, "a", {}, {}, slot};
  }

  Term slot_of(NodeId reference) const {
    const std::string_view name = plan::name(parsed_, reference);
    const std::span<const NodeId> index = parsed_.operands(reference);
    const bool is_each = !index.empty() && parsed_.kind(index[0]) == Kind::each;
    if (!index.empty() && !is_each && parsed_.kind(index[0]) != Kind::constant) throw Unsketchable{};
    const std::int64_t element = index.empty() || is_each ? 0 : parsed_.integer(index[0], Key::value);
    const bool is_dotted = parsed_.has(reference, Key::field);
    if (!is_dotted && !index.empty() && names_.contains(name))
      return {Term::Form::slot, renamed(name), {}, {}, is_each ? -1 : element};
    for (const std::string_view stream : is_dotted ? std::vector{name} : holders_) {
      std::int64_t slot = element;
      for (const value::Field& field : plan::schema(compiled_, compiled_.find(stream))) {
        if (field.name == (is_dotted ? parsed_.text(reference, Key::field) : name))
          return {Term::Form::slot, renamed(stream), {}, {}, slot};
        slot += field.count;
      }
    }
    throw Unsketchable{};
  }

  const plan::Plan& parsed_;
  const plan::Plan& compiled_;
  /// Null unless it is a pattern that was parsed.
  const host::Pattern* pattern_ = nullptr;
  const TermsByName* pattern_terms_ = nullptr;
  Sketch sketch_;
  std::map<std::string_view, std::string> names_;
  NodeId query_ = NodeId::none;
  Fraction input_interval_ = 1;
  /// The streams in which a bare field's name is looked for.
  std::vector<std::string_view> holders_;
};

bool is_small(const plan::Plan& parsed, NodeId top) {
  std::size_t nodes = 0;
  parsed.for_each(top, [&](NodeId) { ++nodes; });
  return nodes <= most_nodes_to_sketch;
}

} // namespace

std::optional<Term> term_of(const host::Pattern& pattern, const TermsByName& terms, const Fraction& interval) try {
  if (!is_small(pattern.tree, pattern.top)) return std::nullopt;
  return Sketcher(pattern, terms, interval).term_of(pattern.top);
} catch (const Unsketchable&) {
  return std::nullopt;
}

std::optional<Sketch> sketch_of(const plan::Plan& parsed, const plan::Plan& compiled) try {
  if (!is_small(parsed, parsed.root())) return std::nullopt;
  return Sketcher(parsed, compiled).run();
} catch (const Unsketchable&) {
  return std::nullopt;
}

} // namespace rql::check
