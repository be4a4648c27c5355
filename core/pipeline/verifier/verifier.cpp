// Decides what to check again after a pass. Each stage may rely on the ones before it, for every stream of the plan.
// A large plan does not fit the cache, so a stage applies all of its rules to one stream before it takes the next.
#include "core/pipeline/verifier/verifier.hpp"

#include <utility>

#include "core/pipeline/verifier/graph.hpp"
#include "core/pipeline/verifier/timing.hpp"
#include "core/plan/streams.hpp"

namespace rql::pipeline::verifier {
namespace {

constexpr Holds linked = holds::from_split | holds::names_fixed | holds::intervals;
constexpr Holds typed = linked | holds::shapes;
constexpr Holds promised_of_heads =
    holds::generators_expanded | holds::intervals | holds::origins | holds::tails | holds::demands | holds::capacities;

std::uint64_t timing_hash(const plan::Plan& plan, NodeId stream) {
  const std::uint64_t hash = mixed(mixed(1, plan.integer(stream, Key::origin)), plan.integer(stream, Key::tail));
  const plan::Attribute* const interval = plan.attribute(stream, Key::interval);
  return interval != nullptr ? mixed(mixed(hash, interval->fraction.numerator), interval->fraction.denominator) : hash;
}

} // namespace

bool Verifier::check(const Properties& properties) {
  plan::Changes changes = plan_.take_changes();
  const bool edited = changes.order || !changes.touched.empty() || !changes.relabelled.empty();
  const Holds held = std::exchange(holding_, to_bits(properties));
  gained_ = holding_ & ~held;
  if (!std::exchange(has_begun_, true)) {
    const std::span<const NodeId> tops = plan_.operands(plan_.root());
    changes = {.touched = {tops.begin(), tops.end()}, .relabelled = {}, .dropped_names = {}};
    seen_.reserve(2 * tops.size());
  } else if (!edited && gained_ == 0) {
    return false;
  }

  guards_names_ = guards_names_ || has(holds::names_fixed);
  for (const std::string_view name : changes.dropped_names) public_names_.check_still_there(name);
  for (const NodeId top : changes.touched) check_edited(top, true);
  for (const NodeId top : changes.relabelled) check_edited(top, false);
  check_gained();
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
  return seen_[places_[index] - 1];
}

bool Verifier::is_live(const Seen& entry) const {
  return plan_.contains(entry.stream) && plan_.generation(entry.stream) == entry.generation;
}

/// The rules that concern one top-level node alone.
void Verifier::check_edited(NodeId top, bool within) {
  check_head(plan_, top, holding_);
  if (!is_stream(plan_.kind(top))) return;
  Seen& entry = seen(top);
  if (!is_live(entry)) entry = {top, plan_.generation(top)};
  entry.is_computed = plan_.kind(top) != Kind::source;
  const std::uint64_t record = entry.body.record;
  if (within) {
    entry.body = check_body(plan_, callables_, top, holding_);
    entry.programs_due = entry.timing_due = true;
    if (const plan::Attribute* const written = plan_.attribute(top, Key::written_from);
        written != nullptr && std::exchange(entry.written_from, written->node) != written->node)
      check_written_from(plan_, callables_, top);
    if (guards_names_ && plan_.kind(top) == Kind::query) entry.names = public_names_.check_fields(top, entry.names);
  }

  const std::uint64_t timing = std::exchange(entry.timing, timing_hash(plan_, top));
  entry.timing_due |= entry.timing != timing;
  if (entry.body.record != record || entry.timing != timing)
    (entry.body.record != record ? reshaped_ : retimed_).push_back(top);
}

/// The same rules for the streams that were not edited, as far as a newly established property bears on them.
void Verifier::check_gained() {
  if (gained_ == 0) return;
  for (Seen& entry : seen_) {
    if (entry.programs_due) continue;
    const bool head_is_due = (gained_ & promised_of_heads) != 0;
    const bool body_is_due = (gained_ & entry.body.ruled_out) != 0;
    const bool names_are_due = (gained_ & holds::names_fixed) != 0;
    if (!(head_is_due || body_is_due || names_are_due) || !is_live(entry)) continue;
    if (head_is_due) check_head(plan_, entry.stream, holding_);
    if (body_is_due) check_body(plan_, callables_, entry.stream, holding_);
    if (names_are_due && plan_.kind(entry.stream) == Kind::query)
      entry.names = public_names_.check_fields(entry.stream, entry.names);
  }
}

void Verifier::check_graph(const plan::Changes& changes) {
  const auto look_again = [this](std::span<const NodeId> reads, bool at_programs) {
    for (const NodeId read : reads) {
      Seen& reader = seen(plan_.owner(read));
      reader.timing_due = true;
      reader.programs_due |= at_programs;
    }
  };
  // Where several streams have one name, every read of that name means the first.
  for (const auto& [streams, at_programs] : {std::pair{&reshaped_, true}, {&retimed_, false}})
    for (const NodeId stream : std::exchange(*streams, {}))
      if (has(linked) && plan_.twins(stream).front() == stream) look_again(plan_.readers(stream), at_programs);
  for (const std::string_view name : changes.dropped_names) look_again(plan_.readers(name), true);

  if (is_due(holds::from_split, changes.dependencies) || is_due(holds::names_unambiguous, !changes.touched.empty())) {
    for (const Seen& entry : seen_) {
      const bool reads_are_due = is_due(holds::from_split, entry.programs_due && changes.dependencies);
      const bool twins_are_due = is_due(holds::names_unambiguous, entry.programs_due);
      if (!(reads_are_due || twins_are_due) || !is_live(entry)) continue;
      if (reads_are_due) check_reads(plan_, entry.stream);
      if (twins_are_due) check_twins(plan_, entry.stream);
    }
  }
  if (is_due(linked, changes.dependencies)) check_acyclic(plan_);
  if (is_due(holds::from_split | holds::sorted, changes.dependencies || changes.order)) check_sorted(plan_);
}

/// The rules that relate a stream to those that it reads.
void Verifier::check_meaning() {
  for (Seen& entry : seen_) {
    const bool programs = std::exchange(entry.programs_due, false);
    const bool timing = std::exchange(entry.timing_due, false);
    constexpr Holds started = holds::origins | holds::tails;
    constexpr Holds needed = typed | holds::conditions_typed | started | holds::constraints_checked;
    if (!has(linked) || !entry.is_computed || !(timing || (gained_ & needed) != 0) || !is_live(entry)) continue;

    const NodeId stream = entry.stream;
    if (is_due(linked, programs)) programs_.check_slots(stream, entry.body);
    if (is_due(typed, programs)) programs_.check_shapes(stream);
    if (is_due(typed | holds::conditions_typed, programs)) programs_.check_conditions(stream);
    if (is_due(linked, timing)) check_interval(plan_, layouts_, stream);
    if (is_due(typed | holds::constraints_checked, timing)) {
      programs_.check_interleave(stream);
      programs_.check_operator_call(stream);
      check_decimation(plan_, layouts_, stream);
    }
    if (const Holds due = started & (is_due(linked, timing) ? holding_ : gained_))
      check_start(plan_, layouts_, stream, due);
  }
}

} // namespace rql::pipeline::verifier
