#include "core/run/worker.hpp"

namespace rql::run {

Results Worker::evaluate(const Share& share) {
  const std::vector<std::int64_t>& ends = *share.ends;
  ranges_.assign(ends.size(), {});
  for (const Target& target : computation_.targets) {
    if (target.subscriptions == 0) continue;
    const auto [from, to] = share.span_of(target);
    const engine::Range emitted{target.emitted_by(from), std::min(target.emitted_by(to), ends[target.stream])};
    ranges_[target.stream] = overlap(emitted, target.computed);
    if (target.receiver == nullptr) continue;
    evaluator().send_to(target.stream, *target.receiver, target.records);
    if (ends[target.stream] != engine::endless) target.receiver->expect_end(ends[target.stream]);
  }
  evaluator().note_ends(*share.final_ends);
  evaluator().evaluate(ranges_);
  if (computation_.scheduler.is_in_order()) catch_up(share);
  return {*evaluator_, ranges_, ends, share.to};
}

std::vector<engine::StreamId> Worker::overflowed() const {
  return evaluator_ ? evaluator_->overflowed() : std::vector<engine::StreamId>();
}

/// A stop lets the share in hand finish if that is soon, or if its input cannot be read again.
void Worker::poll() {
  constexpr std::chrono::milliseconds patience{250};
  if (options_.on_poll) options_.on_poll();
  if (!control_.is_stopped() || computation_.scheduler.outlasts_stop()) return;
  std::call_once(noticed_stop_, [&] { stopped_at_ = Control::Clock::now(); });
  if (Control::Clock::now() - stopped_at_ < patience) return;
  gave_up_ = true;
  throw Error(Fault::run, "the run was interrupted");
}

engine::Evaluator& Worker::evaluator() {
  if (evaluator_) return *evaluator_;
  if (leader_ != nullptr) return evaluator_.emplace(leader_->evaluator().sibling());
  return evaluator_.emplace(computation_.program, static_cast<RecordSupplier&>(*this));
}

/// Streams that nobody has subscribed to yet count too: their recurrences could not be made up for later.
void Worker::catch_up(const Share& share) {
  const std::vector<std::int64_t>& ends = *share.ends;
  std::vector<std::int64_t> next(ends.size(), engine::endless);
  for (const Target& target : computation_.targets) {
    const std::int64_t index =
        std::max(std::min(target.emitted_by(share.span_of(target).to), ends[target.stream]), target.computed.first);
    if (index < std::min(target.computed.end, (*share.final_ends)[target.stream])) next[target.stream] = index;
  }
  std::vector<std::int64_t> available(ends.size(), 0);
  for (const Sources::Entry* entry : computation_.extent.followed())
    available[entry->stream] = std::min(ticks_until(share.to, entry->interval()), ends[entry->stream]);
  for (const Sources::Entry* entry : computation_.extent.followed())
    if (entry->is_supplied && entry->source().is_sequential())
      available[entry->stream] = std::min(available[entry->stream], entry->source().reach(0).count);
  for (const LiveInput::Followed& each : computation_.live_input.sources())
    available[each.entry->stream] =
        std::min(available[each.entry->stream], ticks_until(each.time, each.entry->interval()));
  computation_.scheduler.note_oldest_needed(evaluator_->catch_up(next, available));
}

} // namespace rql::run
