// What stands behind the C table during one run of a pass. <rql/abi/pass.h> describes each member function.
#pragma once

#include <array>
#include <deque>
#include <exception>
#include <memory>
#include <set>
#include <vector>

#include "core/host/pass_messages.hpp"
#include "core/host/pass_run.hpp"
#include "core/host/patterns.hpp"
#include "core/plan/layouts.hpp"

namespace rql::host {
class PreparedCall;
}

/// Nothing that a plugin hands in is trusted. Misuse throws std::invalid_argument, which is blamed on the pass.
struct RqlPlan {
  RqlPlan(rql::plan::Plan& plan, const rql::host::PassEnvironment& environment);

  void root(RqlNode* list);
  void kind(RqlNode node, RqlKind* kind);
  void parent(RqlNode node, RqlNode* parent, size_t* position);
  void owner(RqlNode node, RqlNode* owner);
  void operand(RqlNode node, size_t index, RqlNode* operand, size_t* count);
  void walk(RqlNode top, RqlKind kind, const RqlNode** nodes, size_t* count);
  void get(RqlNode node, RqlKey key, RqlValue* value);
  void find(RqlText name, RqlNode* stream);
  void referent(RqlNode node, RqlNode* stream);
  void user(RqlNode stream, size_t index, RqlNode* read);
  void equal(RqlNode a, RqlNode b, uint32_t* equal);
  void hash(RqlNode node, uint64_t* hash);

  void key(RqlText name, RqlRole role, RqlKey* key);
  void create(RqlKind kind, RqlNode at, const RqlNode* operands, size_t count, RqlNode* node);
  void clone(RqlNode node, RqlNode* copy);
  void set(RqlNode node, RqlKey key, const RqlValue* value);
  void append(RqlNode parent, RqlNode operand, RqlNode* appended);
  void set_operands(RqlNode node, const RqlNode* operands, size_t count);
  void replace(RqlNode old, RqlNode replacement, RqlNode* placed);
  void erase(RqlNode node);
  void reserve(RqlNode at, uint64_t nodes);

  void record_width(RqlNode record, int64_t* slots);
  void slot_shape(RqlNode record, int64_t slot, RqlShape* shape);
  void result_shape(RqlNode node, const RqlShape* operands, size_t count, RqlShape* shape);
  void evaluate(RqlNode node, RqlNode* constant);
  void callee(RqlText name, RqlCallee* callee);

  void option(RqlText name, RqlValue* value);
  void switch_is_on(RqlText name, uint32_t* on);
  void diagnose(RqlSeverity severity, RqlNode at, RqlText message);
  void fail(RqlText reason);

  void from_interval(RqlNode from, RqlRatio* interval);
  void reach(RqlNode from, size_t operand, RqlReach* reach);
  void slot_source(RqlNode from, int64_t slot, size_t operand, RqlSlots* slots);
  void field_at(RqlNode stream, int64_t slot, RqlNode* field);
  void blocks(RqlNode query, const RqlBlock** blocks, size_t* count, int64_t* width);
  void prepare_operators(RqlNode from, uint32_t* accepted);
  void substrate_name(RqlNode from, RqlText* name);
  void substrate_profile(RqlProfile* profile);

  void parse(RqlText text, RqlNode* expression);
  void add_helper(RqlNode at, RqlNode from, const RqlNode* expressions, size_t count, RqlNode* stream);
  void is_expanded(RqlText name, uint32_t* expanded);
  void unknown_roles(RqlNode node, RqlRole* roles);

  void form(RqlText name, RqlCallForm* form);
  void set_kind(RqlNode node, RqlKind kind);
  void check_call(RqlNode call, const RqlShape* operands, size_t count, uint32_t* accepted);

  void add_column(RqlNode like, RqlNode operation, RqlNode* column);
  void facts(RqlNode call, const RqlFacts** facts);
  void takes_all_slots(RqlNode call, uint32_t* takes);
  void results(RqlText name, const char* const** names);

  void candidates(RqlText pattern, const RqlNode** nodes, size_t* count);
  void match(RqlNode node, RqlText pattern, const RqlBinding** found, size_t* count, uint32_t* matched);
  void rewrite(RqlNode old, RqlText pattern, const RqlBinding* names, size_t count, RqlNode* placed);
  void word(RqlWords words, uint32_t* number, RqlText* name);
  void clone_for(RqlNode node, RqlNode call, RqlNode* copy);

  void spell_out(RqlNode stream);

  void erase_floating_nodes();

  /// Why the pass was stopped, if it was.
  std::exception_ptr stopped;
  rql::host::PassMessages messages;

private:
  using NodeId = rql::plan::NodeId;

  // A handle is the run's serial number, the node's generation and its id: 16, 16 and 32 bits. Nearly every call of a
  // pass comes through these two.
  [[gnu::always_inline]] RqlNode handle(NodeId id) const {
    if (id == NodeId::none) return 0;
    return RqlNode{serial_} << 48 | RqlNode{plan_.generation(id)} << 32 | static_cast<RqlNode>(id);
  }
  [[gnu::always_inline]] NodeId resolve(RqlNode given) const {
    const auto id = static_cast<NodeId>(given);
    if (!plan_.contains(id) || handle(id) != given) refuse(given);
    return id;
  }
  [[noreturn, gnu::cold]] void refuse(RqlNode given) const;
  std::span<const NodeId> resolve(const RqlNode* handles, size_t count);
  RqlNode handle_of_new(NodeId id);
  RqlText keep(std::string text);
  RqlShape to_abi(rql::value::Typing typing);
  /// Whether a key is some plugin's own, and this pass has not asked for it.
  bool is_unknown(rql::Key key) const;

  rql::plan::Value decoded(const RqlValue& value) const;
  /// As the slot `replace`.
  NodeId replaced(NodeId going, NodeId coming);

  /// Reads each text once.
  const rql::host::Pattern& pattern_of(RqlText text, rql::host::PatternUse use);
  rql::host::PatternScope pattern_scope();

  /// Null unless the node calls a function with a life cycle, which accepts its settings.
  std::shared_ptr<const rql::host::PreparedCall> prepared_call(NodeId call);

  std::string in_users_terms(std::string_view message) const;
  void report(rql::Severity severity, rql::Location location, std::string_view message);
  /// A plugin's refusal of a call, whose lines after the first are advice.
  void report_refusal(NodeId at, std::string_view lines);

  rql::plan::Plan& plan_;
  const rql::host::PassEnvironment& environment_;
  rql::plan::Layouts layouts_;
  /// Part of every handle, so that one kept from another run is recognised.
  std::uint16_t serial_;
  std::vector<NodeId> created_;
  std::set<std::string> kept_text_;
  std::vector<NodeId> ids_;
  std::vector<RqlNode> walked_;
  std::vector<rql::Shape> shapes_;
  std::vector<RqlBlock> blocks_;
  std::set<rql::Key> known_keys_;
  /// By their use.
  std::array<std::map<std::string, rql::host::Pattern, std::less<>>, 2> patterns_;
  std::vector<RqlBinding> bindings_;
  /// The facts that were handed out, each with the call that they point into.
  std::deque<std::pair<RqlFacts, std::shared_ptr<const rql::host::PreparedCall>>> facts_;
};
