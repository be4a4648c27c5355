#include "apps/server/served_run.hpp"

#include <algorithm>

#include "apps/server/statements.hpp"
#include "core/plan/axis.hpp"
#include "core/plan/streams.hpp"
#include "core/run/targets.hpp"

namespace rql::server {
namespace {

// The records that are kept for statements that have yet to be added: of one stream, and of a whole run.
constexpr std::size_t history_bytes = std::size_t{256} << 10;
constexpr std::size_t total_history_bytes = std::size_t{16} << 20;

} // namespace

ServedStream::ServedStream(ServedRun& owner, plan::NodeId stream) : run(owner), node(stream) {}

std::string_view ServedStream::name() const { return plan::name(run.plan(), node); }
Fraction ServedStream::interval() const { return run.plan().fraction(node, Key::interval); }
std::int64_t ServedStream::tail() const { return run.plan().integer(node, Key::tail); }
value::Schema ServedStream::schema() const { return plan::schema(run.plan(), node); }
bool ServedStream::is_held() const { return run::is_held(run.plan(), node); }
plan::Spacing ServedStream::spacing() const { return run.spacings_[run.plan().position(node)]; }

std::optional<storage::WatchedOutput> ServedStream::stored_form(const run::Storing& storing) const {
  if (target_ == nullptr || run.plan().kind(node) != Kind::query || run::profile(run.plan(), node) == Profile::memory)
    return std::nullopt;
  return {{run::stored_form(run.plan(), *target_, storing), target_->index_offset}};
}

void ServedStream::end() {
  if (gate_) gate_->end();
  if (history_) history_->end();
}

ipc::StreamInfo ServedStream::info() const {
  const plan::Plan& plan = run.plan();
  const Fraction step = interval();
  const std::int64_t next = is_attached_
                                ? history_->records().end() - shift_
                                : run::ticks_until(run.reached() - run.start(), step) - plan.integer(node, Key::tail);
  const std::optional<SlotAxis> axis = plan::axis_of(plan, node);
  return {.name = std::string(name()),
          .interval = step.denominator() == 1 ? Fraction::digits(step.numerator()) : step.to_string(),
          .schema = plan::schema(plan, node),
          .declared = plan.kind(node) == Kind::source,
          .count = is_held() ? 0 : std::max<std::int64_t>(next - run.first_index(node), 0),
          .capacity = plan.integer(node, Key::capacity),
          .location = std::string(plan.text(node, Key::path)),
          .origin = run.first_index(node) + run::ticks_until(run.start(), step),
          .axis = axis ? text_of_axis(*axis) : "",
          .is_sparse = spacing() != plan::Spacing::dense};
}

void ServedStream::open(const run::Computation& computation) {
  target_ = &computation.target(node);
  schema_ = plan::schema(run.plan(), node);
  shift_ = run::ticks_until(run.start(), interval());
  const std::int64_t next = std::max(target_->emitted_by(computation.scheduler.time_of(*target_)), target_->own.first);
  const std::size_t bytes = std::min(history_bytes, total_history_bytes / run.streams().size());
  history_.emplace(schema_, next + shift_, bytes);
  if (target_->is_sparse()) gate_.emplace(gate_schema, next + shift_, bytes);
  if (target_->has_dated_sources && run.start() == 0) dates_ = target_->clock;
  for (ClockStretch& stretch : dates_.stretches) stretch.index -= target_->index_offset;
  is_attached_ = true;
}

std::vector<run::ShownDate> ServedStream::shown_dates() const {
  const std::lock_guard lock(shown_dates_mutex_);
  return shown_dates_;
}

void ServedStream::take(const run::Results& results, std::any& /*draft*/) {
  while (shown_dates_.size() < target_->shown_dates.size()) {
    const auto& [at, date] = target_->shown_dates[shown_dates_.size()];
    const std::lock_guard lock(shown_dates_mutex_);
    shown_dates_.push_back({run.start() + at, date});
  }
  value::Records records = results.own_records(*target_);
  const std::int64_t end = results.ends[target_->stream];
  const std::int64_t last_end = end == engine::endless ? end : end + shift_;
  // Readers go by the length of the history, so the gate must never be the shorter.
  if (gate_) {
    const std::vector<std::byte> ones(records.count, std::byte{1});
    input::Batch room(gate_schema);
    const value::Records marks{records.first, records.count, ones.data(), nullptr, records.offsets};
    gate_->append(run::with_nulls_between(marks, gate_schema, results.own(*target_), room), last_end);
  }
  input::Batch room(schema_);
  history_->append(run::at_every_index(results, *target_, schema_, room), last_end);
  records.first += shift_;
  if (topic->subscribers == 0) return;
  for (const value::Records& each : run::consecutive_runs(records, schema_)) {
    std::optional<Time> time;
    if (target_->clock) time = target_->clock.at(each.first - shift_ + target_->index_offset);
    run.services_.sockets.publish(topic, ipc::encoded(ipc::records_message(each, schema_, time)),
                                  static_cast<std::int64_t>(each.count));
  }
}

void ServedRun::Progress::take(const run::Results& results, std::any& /*draft*/) {
  const std::lock_guard lock(mutex);
  time = results.time;
}

ServedRun::ServedRun(std::shared_ptr<const plan::Plan> plan, const Services& services, run::Options options,
                     run::Control& control)
    : plan_(std::move(plan)), services_(services) {
  for (const plan::NodeId node : plan_->operands(plan_->root()))
    if (is_stream(plan_->kind(node))) streams_.emplace_back(*this, node);
  open(std::move(options), control);
}

ServedRun::ServedRun(std::shared_ptr<const plan::Plan> plan, std::span<const plan::NodeId> own,
                     const Services& services, run::Options options, run::Control& control, Fraction start)
    : plan_(std::move(plan)), services_(services), start_(start) {
  for (const plan::NodeId node : own)
    if (ServedStream& stream = streams_.emplace_back(*this, node); !stream.is_held()) options.sinks.push_back(&stream);
  open(std::move(options), control);
}

void ServedRun::open(run::Options options, run::Control& control) {
  options.sinks.push_back(&progress_);
  run_.emplace(*plan_, services_.deployment, std::move(options), services_.report, control);
  for (const run::Target& target : run_->computation().targets)
    if (target.origin != plan_->integer(target.node, Key::origin)) late_starts_[target.node] = target.origin;
}

void ServedRun::skip_to(const Fraction& time) {
  run_->computation().scheduler.skip_to(time);
  for (ServedStream& stream : streams_) stream.open(run_->computation());
}

Fraction ServedRun::reached() const {
  const std::lock_guard lock(progress_.mutex);
  return start_ + progress_.time;
}

std::int64_t ServedRun::first_index(plan::NodeId stream) const {
  const auto late = late_starts_.find(stream);
  return late != late_starts_.end() ? late->second : plan_->integer(stream, Key::origin);
}

std::string ServedRun::statement_of(plan::NodeId stream) const {
  if (plan_->kind(stream) == Kind::substrate) return "";
  const std::string& text = plan_->source().text;
  std::call_once(statements_are_found_, [&] { statements_ = statements_in(text); });
  const Location name = plan_->source().outermost(plan_->location(stream));
  const auto after = std::ranges::lower_bound(statements_, name.offset, {}, &Location::offset);
  return after == statements_.begin() ? "" : text.substr(after[-1].offset, after[-1].size);
}

void ServedRun::end_subscriptions() const {
  for (const ServedStream& stream : streams_) services_.sockets.end_subscriptions(stream.topic);
}

void ServedRun::abandon() {
  is_abandoned_ = true;
  close();
}

void ServedRun::attach(ServedStream& stream) {
  const run::Target* const target = run::find_target(run_->computation().targets, plan_->position(stream.node));
  if (target != nullptr && target->records) run_->attach(stream);
}

} // namespace rql::server
