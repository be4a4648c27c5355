// Rewrites (A>i)#(B>k) to (A#B)>(i+k) when both shifts span the same time. The records and the origin stay the same,
// and the tail can only shrink. A shift that the user made a query of is left alone.
#include <algorithm>
#include <limits>
#include <map>
#include <unordered_map>

#include <rql/order.hpp>
#include <rql/pass.hpp>
#include <rql/substrates.hpp>

namespace {

using namespace rql;

bool is_shift_substrate(Stream stream) {
  return is_anonymous(stream) && stream.from().is(Kind::shift) && copies_input(stream) &&
         std::ranges::none_of(stream.walk(), [](Node node) { return node.has_unknown(Role::semantic); });
}

std::int64_t distance(Stream shift) { return shift.from().get<std::int64_t>(Key::distance); }

class Factoring {
public:
  explicit Factoring(Plan plan) : plan_(plan), substrates_(plan) {}

  void run() {
    for (const Stream stream : plan_.streams()) {
      if (name_clashes(plan_, stream)) return;
      enlist(stream);
    }
    bool changed = false;
    while (!candidates_.empty()) changed |= factor(candidates_.extract(candidates_.begin()).mapped());
    if (changed) sort_by_dependency(plan_);
  }

private:
  void enlist(Stream stream) {
    if (stream.is(Kind::source) || !stream.from().is(Kind::interleave)) return;
    candidates_.emplace(ranks_.try_emplace(stream, ranks_.size()).first->second, stream);
  }

  bool factor(Stream stream) {
    const Stream left = stream.from().input(0);
    const Stream right = stream.from().input(1);
    if (std::ranges::any_of(stream.from().walk(), [](Node node) { return node.has_unknown(Role::semantic); }))
      return false;
    if (left == right || !is_shift_substrate(left) || !is_shift_substrate(right)) return false;
    const std::int64_t total = distance(left) + distance(right);
    if (left.interval() * distance(left) != right.interval() * distance(right)) {
      remark(stream.from(), "its shifts stay apart, because they do not span the same time");
      return false;
    }
    if (total > std::numeric_limits<std::int32_t>::max()) return false;

    const From unshifted = stream.from().clone();
    unshifted.set_operands<From>({left.from().operand(0), right.from().operand(0)});
    const Stream shared = substrate_for(unshifted, left, stream.interval());
    if (!shared) return false;

    remark(stream.from(), "its two shifts become one of {}, after the interleave", total);
    if (stream.is(Kind::substrate)) rewritten_[stream.name()] = stream.from().clone();
    const From read = From::read(shared.name());
    stream.from().replace_with(total == 0 ? read : From::shift(read, total));
    erase_unused_substrates(plan_, {left.name(), right.name()});
    // The stream may now be a shift substrate itself, which gives the interleaves over it another chance.
    if (stream.is(Kind::substrate))
      for (const From user : stream.users()) enlist(Stream::holding(user));
    return true;
  }

  /// The substrate that computes an interleave, with the fields of `model`. None if its name is another's.
  Stream substrate_for(From interleave, Stream model, Fraction interval) {
    const std::string name = substrate_name(interleave);
    if (const Stream existing = plan_.find(name)) {
      if (!existing.is(Kind::substrate)) return {};
      const auto earlier = rewritten_.find(name);
      const bool fits =
          existing.from().same_as(interleave) || (earlier != rewritten_.end() && earlier->second.same_as(interleave));
      return fits ? existing : Stream();
    }
    const Stream made = substrates_.add(name, interleave, model.fields());
    made.set(Key::interval, interval);
    enlist(made);
    return made;
  }

  Plan plan_;
  SubstrateMaker substrates_;
  /// The interleaves still to look at, by their order in the plan, which decides that of the new substrates.
  std::map<std::size_t, Stream> candidates_;
  std::unordered_map<Stream, std::size_t> ranks_;
  /// What each rewritten substrate's name stands for.
  std::unordered_map<std::string_view, From> rewritten_;
};

void factor_shifts(Plan plan) { Factoring(plan).run(); }

} // namespace

RQL_PASS(.name = "factorMatchedHashTimeMoves", .summary = "Rewrites (A>i)#(B>k) to (A#B)>(i+k) when the shifts match.",
         .needs = {property::intervals},
         .invalidates = {property::shapes, property::origins, property::tails, property::demands, property::capacities,
                         property::sorted},
         .run = factor_shifts, .level = 3, .takes_like_fields = true)
