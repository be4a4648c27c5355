// Decides what to check again after a pass. Each stage may rely on the ones before it, for every stream of the plan.
#include "core/pipeline/verifier/verifier.hpp"

#include <utility>

#include "core/pipeline/verifier/graph.hpp"
#include "core/pipeline/verifier/structure.hpp"
#include "core/pipeline/verifier/timing.hpp"
#include "core/plan/streams.hpp"

namespace rql::pipeline::verifier {
namespace {

constexpr Holds linked = holds::from_split | holds::names_fixed | holds::intervals;
constexpr Holds promised_of_heads =
    holds::generators_expanded | holds::intervals | holds::origins | holds::tails | holds::demands | holds::capacities;

std::uint64_t mixed(std::uint64_t hash, std::int64_t value) {
  hash = (hash ^ static_cast<std::uint64_t>(value)) * 0x9E3779B97F4A7C15U;
  return hash ^ (hash >> 29);
}

std::uint64_t record_hash(const plan::Plan& plan, NodeId stream) {
  std::uint64_t hash = 1;
  for (const NodeId field : plan::fields(plan, stream))
    for (const Key key : {Key::type, Key::length, Key::count}) hash = mixed(hash, plan.integer(field, key));
  return hash;
}

std::uint64_t timing_hash(const plan::Plan& plan, NodeId stream) {
  const std::uint64_t hash = mixed(1, plan.integer(stream, Key::origin));
  const plan::Attribute* const interval = plan.attribute(stream, Key::interval);
  return interval != nullptr ? mixed(mixed(hash, interval->fraction.numerator), interval->fraction.denominator) : hash;
}

bool is_computed(Kind kind) { return kind == Kind::query || kind == Kind::substrate; }

} // namespace

bool Verifier::check(const Properties& properties) {
  plan::Changes changes = plan_.take_changes();
  const bool edited = changes.order || !changes.touched.empty() || !changes.relabelled.empty();
  const Holds held = std::exchange(holding_, to_bits(properties));
  gained_ = holding_ & ~held;
  if (!edited && gained_ == 0 && round_ > 0) return false;
  if (++round_ == 1) {
    const std::span<const NodeId> tops = plan_.operands(plan_.root());
    changes = {.touched = {tops.begin(), tops.end()}, .relabelled = {}, .dropped_names = {}};
  }

  check_structure(changes);
  check_public_names(changes);
  list_affected(changes);
  check_graph(changes);
  check_meaning();
  return edited;
}

Verifier::Seen& Verifier::seen(NodeId stream) {
  const auto index = static_cast<std::size_t>(stream);
  if (index >= places_.size()) places_.resize(index + index / 8 + 1);
  if (places_[index] == 0) {
    seen_.push_back({stream, plan_.generation(stream)});
    places_[index] = static_cast<std::uint32_t>(seen_.size());
  }
  Seen& entry = seen_[places_[index] - 1];
  if (entry.generation != plan_.generation(stream)) entry = {stream, plan_.generation(stream)};
  return entry;
}

void Verifier::check_structure(const plan::Changes& changes) {
  for (const NodeId top : changes.touched) {
    check_head(plan_, top, holding_);
    if (is_stream(plan_.kind(top))) seen(top).ruled_out = check_body(plan_, functions_, top, holding_);
  }
  const bool all_heads = (gained_ & promised_of_heads) != 0;
  for (const NodeId top : all_heads ? plan_.operands(plan_.root()) : std::span(changes.relabelled))
    check_head(plan_, top, holding_);
  for (const Seen& entry : seen_)
    if ((entry.ruled_out & gained_) != 0 && plan_.contains(entry.stream) &&
        plan_.generation(entry.stream) == entry.generation)
      check_body(plan_, functions_, entry.stream, holding_);
}

void Verifier::check_public_names(const plan::Changes& changes) {
  // Nothing turns the guard off again, not even a pass that claims to invalidate the property.
  if (!guards_names_ && !has(holds::names_fixed)) return;
  const bool begins = !std::exchange(guards_names_, true);
  for (const std::string_view name : changes.dropped_names) public_names_.check_still_there(name);
  for (const NodeId top : begins ? plan_.operands(plan_.root()) : std::span(changes.touched))
    if (plan_.kind(top) == Kind::query) public_names_.check_fields(top);
}

void Verifier::list_affected(const plan::Changes& changes) {
  programs_affected_.clear();
  timing_affected_.clear();
  const auto look_at = [this](NodeId stream, bool touched) {
    Seen& entry = seen(stream);
    const std::uint64_t record = touched ? record_hash(plan_, stream) : entry.record;
    const std::uint64_t timing = timing_hash(plan_, stream);
    const bool reshaped = std::exchange(entry.record, record) != record;
    const bool retimed = std::exchange(entry.timing, timing) != timing;
    if (touched || retimed) list(stream, touched);
    // Of twins, only the first is read.
    if ((reshaped || retimed) && plan_.twins(stream).front() == stream)
      for (const NodeId read : plan_.readers(stream)) list(plan_.owner(read), reshaped);
  };
  for (const NodeId top : changes.touched)
    if (is_stream(plan_.kind(top))) look_at(top, true);
  for (const NodeId top : changes.relabelled)
    if (is_stream(plan_.kind(top))) look_at(top, false);
  for (const std::string_view name : changes.dropped_names)
    for (const NodeId read : plan_.readers(name)) list(plan_.owner(read), true);
}

void Verifier::list(NodeId stream, bool programs_too) {
  if (!is_computed(plan_.kind(stream))) return;
  Seen& entry = seen(stream);
  if (std::exchange(entry.timing_listed, round_) != round_) timing_affected_.push_back(stream);
  if (programs_too && std::exchange(entry.programs_listed, round_) != round_) programs_affected_.push_back(stream);
}

/// A rule is in force while all that it needs holds. When it comes into force, it applies to every computed stream.
template <class Rule>
void Verifier::apply(Holds needed, const std::vector<NodeId>& affected, Rule rule) {
  if (!has(needed)) return;
  for (const NodeId top : (gained_ & needed) != 0 ? plan_.operands(plan_.root()) : std::span(affected))
    if (is_computed(plan_.kind(top))) rule(top);
}

void Verifier::check_graph(const plan::Changes& changes) {
  apply(holds::from_split, programs_affected_, [this](NodeId stream) { check_reads(plan_, stream); });
  if (has(holds::names_unambiguous)) {
    const bool all = (gained_ & holds::names_unambiguous) != 0;
    for (const NodeId top : all ? plan_.operands(plan_.root()) : std::span(changes.touched))
      if (is_stream(plan_.kind(top))) check_twins(plan_, top);
  }
  const auto is_due = [&](Holds needed, bool changed) { return has(needed) && (changed || (gained_ & needed) != 0); };
  if (is_due(linked, changes.dependencies)) check_acyclic(plan_);
  if (is_due(holds::from_split | holds::sorted, changes.dependencies || changes.order)) check_sorted(plan_);
}

void Verifier::check_meaning() {
  constexpr Holds typed = linked | holds::shapes;
  apply(linked, programs_affected_, [this](NodeId stream) { programs_.check_slots(stream); });
  apply(typed, programs_affected_, [this](NodeId stream) { programs_.check_shapes(stream); });
  apply(typed | holds::conditions_typed, programs_affected_,
        [this](NodeId stream) { programs_.check_conditions(stream); });
  apply(linked, timing_affected_, [this](NodeId stream) { check_interval(plan_, layouts_, stream); });
  apply(linked | holds::origins, timing_affected_, [this](NodeId stream) { check_origin(plan_, layouts_, stream); });
  apply(typed | holds::constraints_checked, timing_affected_, [this](NodeId stream) {
    programs_.check_interleave(stream);
    check_decimation(plan_, stream);
  });
}

} // namespace rql::pipeline::verifier
