#include "core/host/table.hpp"

#include <algorithm>
#include <stdexcept>

#include <atomic>

#include <fmt/core.h>
#include <rql/spelling.hpp>

#include "core/host/abi_text.hpp"
#include "core/host/folding.hpp"
#include "core/host/functions.hpp"
#include "core/host/reason.hpp"
#include "core/host/shapes.hpp"
#include "core/plan/compare.hpp"
#include "core/plan/copy.hpp"

using namespace rql;
using host::from_abi;

namespace {

std::uint16_t next_serial() {
  static std::atomic<std::uint32_t> runs = 0;
  return static_cast<std::uint16_t>(runs.fetch_add(1, std::memory_order_relaxed) % 0xFFFF + 1);
}

} // namespace

RqlPlan::RqlPlan(plan::Plan& plan, const host::PassEnvironment& environment)
    : messages(plan.source()), plan_(plan), environment_(environment), layouts_(plan), serial_(next_serial()) {}

void RqlPlan::refuse(RqlNode given) const {
  if (given == 0) throw std::invalid_argument("it used an empty handle, such as that of a stream that was not found");
  if (given >> 48 != serial_)
    throw std::invalid_argument("it used a foreign handle, one that this run did not give it");
  throw std::invalid_argument(
      "it used a stale handle, to a node that has been erased or replaced; replace_with() gives the new one");
}

std::span<const plan::NodeId> RqlPlan::resolve(const RqlNode* handles, size_t count) {
  ids_.clear();
  for (const RqlNode each : std::span(handles, count)) ids_.push_back(resolve(each));
  return ids_;
}

RqlNode RqlPlan::handle_of_new(NodeId id) {
  if (id != NodeId::none) created_.push_back(id);
  return handle(id);
}

void RqlPlan::erase_floating_nodes() {
  for (const NodeId id : created_)
    if (plan_.contains(id) && plan_.parent(id) == NodeId::none) plan_.erase(id);
}

RqlText RqlPlan::keep(std::string text) { return host::to_abi(*kept_text_.insert(std::move(text)).first); }

RqlShape RqlPlan::to_abi(value::Typing typing) {
  if (!typing) return {.type = 0, .length = 0, .refusal = keep(std::move(typing.refusal))};
  return {.type = static_cast<RqlType>(typing.shape.type), .length = typing.shape.length, .refusal = {}};
}

// Reading.

void RqlPlan::root(RqlNode* list) { *list = handle(plan_.root()); }

void RqlPlan::kind(RqlNode node, RqlKind* kind) { *kind = static_cast<RqlKind>(plan_.kind(resolve(node))); }

void RqlPlan::parent(RqlNode node, RqlNode* parent, size_t* position) {
  const NodeId id = resolve(node);
  *parent = handle(plan_.parent(id));
  *position = plan_.position(id);
}

void RqlPlan::owner(RqlNode node, RqlNode* owner) { *owner = handle(plan_.owner(resolve(node))); }

void RqlPlan::operand(RqlNode node, size_t index, RqlNode* operand, size_t* count) {
  const std::span<const NodeId> all = plan_.operands(resolve(node));
  // A large plan does not fit the cache, and a pass that asks for one of its streams will ask for the next.
  if (constexpr std::size_t ahead = 8; index < all.size() && index + ahead < all.size())
    plan_.prefetch(all[index + ahead]);
  *operand = index < all.size() ? handle(all[index]) : 0;
  *count = all.size();
}

void RqlPlan::walk(RqlNode top, RqlKind kind, const RqlNode** nodes, size_t* count) {
  walked_.clear();
  const auto collect = [&](NodeId id) {
    if (kind == 0 || plan_.kind(id) == Kind{kind}) walked_.push_back(handle(id));
  };
  if (const NodeId start = resolve(top); kind == 0 || plan_.has_any(Kind{kind})) plan_.for_each(start, collect);
  *nodes = walked_.data();
  *count = walked_.size();
}

void RqlPlan::get(RqlNode node, RqlKey key, RqlValue* value) {
  const plan::Attribute* const found = plan_.attribute(resolve(node), Key{key});
  *value = {found != nullptr ? found->type : RqlValueType{RQL_VALUE_NONE}, {}};
  switch (value->type) {
  case RQL_VALUE_INTEGER: value->as.integer = found->integer; break;
  case RQL_VALUE_REAL: value->as.real = found->real; break;
  case RQL_VALUE_FRACTION: value->as.fraction = found->fraction; break;
  case RQL_VALUE_TEXT: value->as.text = host::to_abi(found->text->view()); break;
  case RQL_VALUE_NODE: value->as.node = handle(found->node); break;
  default: break;
  }
}

void RqlPlan::find(RqlText name, RqlNode* stream) { *stream = handle(plan_.find(from_abi(name))); }

void RqlPlan::referent(RqlNode node, RqlNode* stream) { *stream = handle(plan_.referent(resolve(node))); }

void RqlPlan::user(RqlNode stream, size_t index, RqlNode* read) {
  const std::span<const NodeId> all = plan_.readers(resolve(stream));
  *read = index < all.size() ? handle(all[index]) : 0;
}

void RqlPlan::equal(RqlNode a, RqlNode b, uint32_t* equal) { *equal = plan::equal(plan_, resolve(a), resolve(b)); }

void RqlPlan::hash(RqlNode node, uint64_t* hash) { *hash = plan::hash(plan_, resolve(node)); }

// Editing.

void RqlPlan::key(RqlText name, RqlRole role, RqlKey* key) {
  *key = static_cast<RqlKey>(*known_keys_.insert(plan_.keys().declare(from_abi(name), Role{role})).first);
}

bool RqlPlan::is_unknown(Key key) const { return plan::is_invented(key) && !known_keys_.contains(key); }

void RqlPlan::unknown_roles(RqlNode node, RqlRole* roles) {
  *roles = 0;
  for (const plan::Attribute& each : plan_.attributes(resolve(node)))
    if (is_unknown(each.key)) *roles |= static_cast<RqlRole>(plan_.keys().role(each.key));
}

void RqlPlan::create(RqlKind kind, RqlNode at, const RqlNode* operands, size_t count, RqlNode* node) {
  if (plan::name_of(Kind{kind}).empty())
    throw std::invalid_argument(fmt::format("no kind of node has the number {}", kind));
  const Location location = at != 0 ? plan_.location(resolve(at)) : Location{};
  *node = handle_of_new(plan_.create(Kind{kind}, location, resolve(operands, count)));
}

void RqlPlan::clone(RqlNode node, RqlNode* copy) { *copy = handle_of_new(plan_.clone(resolve(node))); }

void RqlPlan::clone_for(RqlNode node, RqlNode call, RqlNode* copy) {
  const Location caller = plan_.location(resolve(call));
  const NodeId made = plan_.clone(resolve(node));
  plan::relocate(plan_, made, [&](Location original) { return plan_.growing_source().add_copy(original, caller); });
  *copy = handle_of_new(made);
}

plan::Value RqlPlan::decoded(const RqlValue& value) const {
  switch (value.type) {
  case RQL_VALUE_NONE: return {};
  case RQL_VALUE_INTEGER: return value.as.integer;
  case RQL_VALUE_REAL: return value.as.real;
  case RQL_VALUE_FRACTION:
    if (value.as.fraction.denominator == 0) throw std::invalid_argument("it set a fraction with a zero denominator");
    return Fraction(value.as.fraction.numerator, value.as.fraction.denominator);
  case RQL_VALUE_TEXT: return from_abi(value.as.text);
  case RQL_VALUE_NODE: return resolve(value.as.node);
  default: throw std::invalid_argument(fmt::format("no type of attribute has the number {}", value.type));
  }
}

void RqlPlan::set(RqlNode node, RqlKey key, const RqlValue* value) {
  if (!plan_.keys().contains(Key{key})) throw std::invalid_argument(fmt::format("no attribute has the key {}", key));
  plan_.set(resolve(node), Key{key}, decoded(*value));
}

void RqlPlan::append(RqlNode parent, RqlNode operand, RqlNode* appended) {
  *appended = handle(plan_.append(resolve(parent), resolve(operand)));
}

void RqlPlan::set_operands(RqlNode node, const RqlNode* operands, size_t count) {
  plan_.set_operands(resolve(node), resolve(operands, count));
}

void RqlPlan::replace(RqlNode old, RqlNode replacement, RqlNode* placed) {
  const NodeId going = resolve(old);
  *placed = handle(replaced(going, resolve(replacement)));
}

plan::NodeId RqlPlan::replaced(NodeId going, NodeId coming) {
  std::vector<std::pair<Key, plan::Value>> heirlooms;
  for (const plan::Attribute& each : plan_.attributes(going))
    if (is_unknown(each.key) && !plan_.has(coming, each.key))
      heirlooms.emplace_back(each.key, each.type == RQL_VALUE_NODE ? plan_.clone(each.node) : each.value());
  const NodeId heir = plan_.replace(going, coming);
  for (const auto& [key, value] : heirlooms) plan_.set(heir, key, value);
  return heir;
}

void RqlPlan::erase(RqlNode node) { plan_.erase(resolve(node)); }

void RqlPlan::reserve(RqlNode at, uint64_t nodes) {
  try {
    plan_.require_room(nodes);
  } catch (const Error& error) {
    std::vector<Diagnostic> placed = error.diagnostics();
    if (at != 0) placed.front().place = plan_.source().place(plan_.location(resolve(at)));
    throw Error(error.fault(), std::move(placed));
  }
}

// Facts.

void RqlPlan::record_width(RqlNode record, int64_t* slots) { *slots = layouts_.width(resolve(record)); }

void RqlPlan::slot_shape(RqlNode record, int64_t slot, RqlShape* shape) {
  *shape = to_abi(layouts_.slot_shape(resolve(record), slot));
}

void RqlPlan::result_shape(RqlNode node, const RqlShape* operands, size_t count, RqlShape* shape) {
  shapes_.clear();
  for (const RqlShape& each : std::span(operands, count)) shapes_.push_back({Type{each.type}, each.length});
  *shape = to_abi(host::result_shape(plan_, layouts_, environment_.functions, resolve(node), shapes_));
}

void RqlPlan::evaluate(RqlNode node, RqlNode* constant) {
  *constant = handle_of_new(host::fold_constants(plan_, layouts_, environment_.functions, resolve(node)));
}

void RqlPlan::callee(RqlText name, RqlCallee* callee) {
  if (const host::Function* const found = environment_.functions.find(from_abi(name))) {
    *callee = {host::to_abi(found->name), found->arities, found->takes_width, 1};
    return;
  }
  NearestName nearest(from_abi(name));
  for (const std::string_view each : environment_.functions.names()) nearest.consider(each);
  *callee = {keep(nearest.best()), 0, 0, 0};
}

void RqlPlan::word(RqlWords words, uint32_t* number, RqlText* name) {
  constexpr uint32_t past_all_words = 1024;
  const auto name_in_list = [&](uint32_t wanted) -> std::string_view {
    switch (words) {
    case RQL_WORDS_KINDS: return plan::name_of(Kind{wanted});
    case RQL_WORDS_KEYS: return plan_.keys().name(Key{wanted});
    case RQL_WORDS_TYPES: return name_of(Type{wanted});
    case RQL_WORDS_AGGREGATES: return name_of(Aggregate{wanted});
    default: throw std::invalid_argument(fmt::format("no list of words has the number {}", words));
    }
  };
  *name = {};
  for (; *number < past_all_words; ++*number)
    if (const std::string_view found = name_in_list(*number); !found.empty() && found != "?") {
      *name = host::to_abi(found);
      return;
    }
}

// The deployment and the user.

void RqlPlan::option(RqlText name, RqlValue* value) { *value = rql::host::option_value(environment_.options, name); }

void RqlPlan::switch_is_on(RqlText name, uint32_t* on) {
  const auto found = environment_.switches.find(from_abi(name));
  *on = found == environment_.switches.end() || found->second;
}

void RqlPlan::diagnose(RqlSeverity severity, RqlNode at, RqlText message) {
  const Location location = at != 0 ? plan_.location(resolve(at)) : Location{};
  switch (severity) {
  case RQL_ERROR: return report(Severity::error, location, from_abi(message));
  case RQL_WARNING: return report(Severity::warning, location, from_abi(message));
  case RQL_NOTE: return report(Severity::note, location, from_abi(message));
  case RQL_REMARK:
    if (environment_.on_remark) environment_.on_remark(location, from_abi(message));
    return;
  case RQL_HELP: return messages.add_help(in_users_terms(from_abi(message)));
  default: throw std::invalid_argument(fmt::format("no severity has the number {}", severity));
  }
}

void RqlPlan::report(Severity severity, Location location, std::string_view message) {
  messages.add(severity, location, in_users_terms(message));
  const auto& expansions = environment_.extensions.expansions;
  if (const auto found = expansions.find({location.offset, location.size}); found != expansions.end())
    messages.add_help(found->second);
}

void RqlPlan::report_refusal(NodeId at, std::string_view lines) {
  std::size_t end = lines.find('\n');
  report(Severity::error, plan_.location(at), lines.substr(0, end));
  while (end != std::string_view::npos) {
    lines.remove_prefix(end + 1);
    end = lines.find('\n');
    messages.add_help(lines.substr(0, end));
  }
}

void RqlPlan::fail(RqlText reason) { throw std::invalid_argument(abridged(from_abi(reason), host::longest_reason)); }
