#include "core/run/storing.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include <fmt/core.h>

#include "core/input/live.hpp"
#include "core/plan/axis.hpp"
#include "core/plan/streams.hpp"
#include "core/run/disposal.hpp"
#include "core/run/provenance.hpp"

namespace rql::run {
namespace {

using plan::NodeId;

Time zoned_time(std::chrono::system_clock::time_point time) {
  const auto microseconds = std::chrono::floor<std::chrono::microseconds>(time.time_since_epoch());
  return Time::zoned(Fraction(microseconds.count(), std::micro::den));
}

storage::Output output_for(const plan::Plan& plan, NodeId stream, const Storing& storing) {
  return {.stream = std::string(plan::name(plan, stream)),
          .schema = plan::schema(plan, stream),
          .profile = profile(plan, stream),
          .file = std::string(plan.text(stream, Key::path)),
          .retention = retention(plan, stream, storing),
          .substrate = plan.kind(stream) == Kind::substrate,
          .memory_records = std::max<std::int64_t>(1, plan.integer(stream, Key::capacity)),
          .interval = plan.fraction(stream, Key::interval),
          .axis = plan::axis_of(plan, stream)};
}

void add_dumps(const plan::Plan& plan, const Target& target, storage::Setup& setup) {
  const std::size_t index_bytes = target.is_sparse() ? value::record_bytes(storage::with_index_field({})) : 0;
  for (const NodeId rule : plan::rules(plan, target.node))
    if (const NodeId action = plan::RuleView(plan, rule).action; plan.kind(action) == Kind::dump)
      setup.dumps.push_back({std::string(target.name), std::string(plan::name(plan, rule)),
                             index_bytes + target.record_bytes, plan.integer(action, Key::start),
                             plan.integer(action, Key::stop), plan.integer(action, Key::retention), setup.live});
}

/// Adds the streams that have a descriptor and no data.
void describe_the_rest(const plan::Plan& plan, const host::Readers& readers, const Options& options,
                       storage::Setup& setup) {
  for (const NodeId node : plan.operands(plan.root())) {
    if (const auto& beside = options.storing->beside; beside && !beside->own_streams.contains(plan::name(plan, node)))
      continue;
    if (plan.kind(node) == Kind::source) {
      const host::Declaration declared = host::declaration_of(plan, node);
      setup.declarations.push_back({declared.stream, declared.schema, std::string(plan.text(node, Key::path)),
                                    input::is_text(declared, readers), plan.has(node, Key::disposable),
                                    declared.kind == "BINFILE"});
    } else if (is_stream(plan.kind(node)) && profile(plan, node) == Profile::memory) {
      setup.outputs.push_back(output_for(plan, node, *options.storing));
    }
  }
}

std::int64_t first_index_from(const Target& target, const Fraction& time) {
  return std::max(static_cast<std::int64_t>((time / target.interval).ceil()), target.origin);
}

std::chrono::microseconds in_microseconds(const Fraction& seconds) {
  return std::chrono::microseconds(std::llround(seconds.to_double() * 1e6));
}

} // namespace

Profile profile(const plan::Plan& plan, NodeId stream) {
  return static_cast<Profile>(plan.integer(stream, Key::profile));
}

std::optional<storage::Retention> retention(const plan::Plan& plan, NodeId stream, const Storing& storing) {
  if (plan.has(stream, Key::segments))
    return {{plan.integer(stream, Key::retention), plan.integer(stream, Key::segments)}};
  const bool may_have_segments = profile(plan, stream) == Profile::standard || profile(plan, stream) == Profile::direct;
  return may_have_segments ? storing.default_retention : std::nullopt;
}

std::vector<NodeId> stored_streams(const plan::Plan& plan, const Storing& storing) {
  const bool substrates = storing.layout == storage::Layout::classic || plan::directive(plan, ":SUBSTRAT");
  std::vector<NodeId> streams;
  for (const NodeId node : plan.operands(plan.root()))
    if (plan.kind(node) == Kind::query || (plan.kind(node) == Kind::substrate && substrates))
      if (profile(plan, node) != Profile::memory) streams.push_back(node);
  return streams;
}

std::string storage_directory(const plan::Plan& plan, const Storing& storing) {
  return storing.directory.value_or(std::string(plan::directive(plan, ":STORAGE").value_or(storing.default_directory)));
}

storage::Output stored_form(const plan::Plan& plan, const Target& target, const Storing& storing) {
  storage::Output output = output_for(plan, target.node, storing);
  output.is_sparse = target.is_sparse();
  if (output.is_sparse) output.schema = storage::with_index_field(std::move(output.schema));
  return output;
}

NodeId first_system_rule(const plan::Plan& plan) {
  for (const NodeId node : plan.operands(plan.root()))
    if (is_stream(plan.kind(node)))
      for (const NodeId rule : plan::rules(plan, node))
        if (plan.kind(plan::RuleView(plan, rule).action) == Kind::system) return rule;
  return NodeId::none;
}

bool has_live_input(const Computation& computation) {
  return std::ranges::any_of(computation.sources, [](const Sources::Entry& entry) {
    return entry.is_supplied ? entry.source().may_grow() : input::is_live(entry.declaration().path);
  });
}

StorageSink::StorageSink(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options,
                         const Report& report, Control& control)
    : plan_(plan), deployment_(deployment), options_(options), storing_(*options.storing), report_(report),
      control_(control) {
  for (const NodeId node : stored_streams(plan, storing_)) subscriptions_.push_back({node});
}

void StorageSink::give_clocks(Computation& computation) {
  is_input_live_ = (storing_.beside && storing_.beside->began) || has_live_input(computation);
  // Classic runs keep pace with the clock as a rule, so there a pace alone is no sign of a recording.
  live_ = is_input_live_ || (options_.paced && storing_.layout == storage::Layout::labelled);
  for (Target& target : computation.targets) {
    if (!live_ || target.clock) continue;
    target.clock = {target.interval, {{0, Time::zoned(0)}}};
    timed_.push_back(&target);
  }
}

void StorageSink::open(const Computation& computation) {
  computation_ = &computation;
  targets_ = computation.targets_of(*this);
  for (std::size_t output = 0; output < targets_.size(); ++output)
    if (targets_[output]->is_sparse())
      sparse_.push_back({output, storage::IndexField(plan::schema(plan_, targets_[output]->node))});
  const bool may_stage = storing_.publishing == storage::Publishing::staged;
  // Files cannot be staged if someone may look at them during the run, or if a failure must not cost their records.
  staged_ = may_stage && storing_.mode != storage::Mode::append && !live_ && first_system_rule(plan_) == NodeId::none;
  awaits_input_ = may_stage && is_input_live_;
  if (storing_.only_checks) return storage::check_setup(setup(computation));
  session_ = std::make_unique<storage::Session>(setup(computation), report_);
  if (staged_ && !targets_.empty() && options_.ending == Ending::input) control_.outlive_reader();
}

void StorageSink::mark_offsets(std::span<Target> targets) const {
  for (std::size_t output = 0; session_ && output < targets_.size(); ++output) {
    Target& target = targets[targets_[output] - targets.data()];
    target.index_offset = session_->index_offset(output);
    for (ClockStretch& stretch : target.clock.stretches) stretch.index += target.index_offset;
  }
  if (!storing_.beside) return;
  for (const auto& [output, index_offset] : storing_.beside->watched)
    for (Target& target : targets)
      if (target.rules && target.name == output.stream) target.index_offset = index_offset;
}

// The first results of a paced run come when they are due. Those of any other come with its first input.
void StorageSink::start_clocks(const Results& first) {
  using namespace std::chrono;
  const duration<double> elapsed(options_.paced ? first.time.to_double() : 0);
  began_ = system_clock::now() - duration_cast<microseconds>(elapsed);
  if (storing_.beside && storing_.beside->began) began_ = storing_.beside->began;
  for (Target* const target : timed_) target->clock.stretches.front().time = zoned_time(*began_);
}

// A stretch is noted before its first record is stored, so no record ever has a false time.
void StorageSink::follow_restarts(const Results& results) {
  const std::vector<LiveInput::Followed>& sources = computation_->live_input.sources();
  restarts_seen_.resize(sources.size());
  for (std::size_t source = 0; source < sources.size(); ++source) {
    const Sources::Entry& entry = *sources[source].entry;
    const std::vector<input::Restart>& restarts = sources[source].source->restarts();
    for (std::size_t& seen = restarts_seen_[source]; seen < restarts.size(); ++seen)
      for (Target* const target : timed_) {
        const auto& [first, time, date] = restarts[seen];
        // By the clock, the time of a pause has been filled with NULLs.
        if (options_.paced && !date) continue;
        // Sources that begin together share the run's own start, and so stay lined up.
        if (first == 0 && !date && std::chrono::abs(time - *began_) < input::usual_delay) continue;
        const Fraction at = (first + entry.shift()) * entry.interval();
        const std::int64_t index = first_index_from(*target, at);
        std::vector<engine::Range> wanted(results.ranges.size());
        wanted[target->stream] = {index, index + 2};
        if (!computation_->program.needs(wanted)[entry.stream].empty()) begin_stretch(*target, at, time, date);
      }
  }
}

void StorageSink::follow_shown_dates() {
  if (!storing_.beside || !storing_.beside->shown_dates) return;
  const std::vector<ShownDate> dates = storing_.beside->shown_dates();
  for (; shown_dates_seen_ < dates.size(); ++shown_dates_seen_) {
    const auto& [at, date] = dates[shown_dates_seen_];
    for (Target* const target : timed_) begin_stretch(*target, at, *began_ + in_microseconds(at), date);
  }
}

// A source's stretch begins at the stream time `at`. The target's begins with its first record that is not earlier.
void StorageSink::begin_stretch(Target& target, const Fraction& at, std::chrono::system_clock::time_point time,
                                std::optional<Time> date) {
  const std::int64_t first = first_index_from(target, at);
  // The one record of EVERY ALL has the index 0, and so the date of time 0.
  const std::int64_t index = first == target.origin ? target.handed_as(first) : first;
  const Fraction later = index * target.interval - at;
  time += in_microseconds(later);
  if (date) {
    target.shown_dates.push_back({at, *date});
    date = *date + later;
  }
  const std::int64_t shown = index + target.index_offset;
  // A stretch that has no records must go, since a writer takes the zone of the whole stream from the first.
  std::erase_if(target.clock.stretches,
                [&](const ClockStretch& stretch) { return stretch.index >= shown || first == target.origin; });
  target.clock.stretches.push_back({shown, date.value_or(zoned_time(time))});
  const auto stored = std::ranges::find(targets_, &target);
  if (stored == targets_.end()) return;
  session_->begin(*began_);
  session_->begin_stretch(stored - targets_.begin(), index, time, date);
}

// A run in place sets its clocks here, so that they are right before any other sink has the records. It then needs
// order, so no other thread is here during the first results.
void StorageSink::prepare(const Results& results, std::any& /*draft*/) {
  if (staged_) return write(results);
  if (!began_) start_clocks(results);
  follow_restarts(results);
  follow_shown_dates();
}

void StorageSink::take(const Results& results, std::any& /*draft*/) {
  if (!staged_) {
    awaits_input_ = false;
    session_->begin(*began_);
    write(results);
  }
  write_sparse(results);
}

void StorageSink::write(const Results& results) const {
  for (std::size_t output = 0; output < targets_.size(); ++output)
    if (const value::Records records = results.own_records(*targets_[output]);
        records.count > 0 && !targets_[output]->is_sparse())
      session_->write(output, records);
}

void StorageSink::write_sparse(const Results& results) {
  for (auto& [output, index_field, written] : sparse_) {
    const value::Records records = results.shown_records(*targets_[output]);
    if (records.count > 0) session_->write(output, index_field.add(records, targets_[output]->own.first + written));
    written += static_cast<std::int64_t>(records.count);
  }
}

// Whole results are never replaced with a fragment, unless the input is gone and the fragment is all there is.
bool StorageSink::accepts_fragment(bool was_stopped) const {
  if (staged_ && was_stopped) return false;
  return targets_.empty() || (!staged_ && !awaits_input_);
}

// A source is deleted only once the results that stand for it are safe.
bool StorageSink::must_sync() const { return storing_.sync || has_disposable_source(plan_); }

void StorageSink::commit(Summary& summary) {
  session_->commit();
  summarize(summary);
  if (!must_sync()) return;
  for (const auto& [stream, records, path] : summary.exported) {
    storage::flush_to_disk(path);
    storage::flush_to_disk(storage::split_path(path).first);
  }
}

void StorageSink::salvage(Summary& summary) {
  if (!staged_) summarize(summary);
}

void StorageSink::summarize(Summary& summary) const {
  for (std::size_t output = 0; output < targets_.size(); ++output) {
    const storage::Totals totals = session_->totals(output);
    summary.stored.push_back({std::string(targets_[output]->name), totals.records, totals.nulls,
                              session_->location(output), totals.earlier_records, targets_[output]->is_sparse()});
  }
}

storage::Setup StorageSink::setup(const Computation& computation) const {
  storage::Setup setup{.directory = storage_directory(plan_, storing_),
                       .publishing = staged_ ? storage::Publishing::staged : storage::Publishing::in_place,
                       .layout = storing_.layout,
                       .mode = storing_.mode,
                       .live = live_,
                       .awaits_input = awaits_input_,
                       .sync = must_sync() || live_ || options_.paced,
                       .rotation = std::string(plan::directive(plan_, ":ROTATION").value_or(""))};
  if (setup.writes_labels() && !targets_.empty())
    setup.about = provenance_json(plan_, deployment_, storing_.history, targets_.size());

  const double likely_stop = staged_ ? computation.extent.likely_stop() : 0;
  for (const Target* target : targets_) {
    storage::Output& output = setup.outputs.emplace_back(stored_form(plan_, *target, storing_));
    output.first = target->handed_as(target->own.first);
    if (!std::ranges::binary_search(timed_, target)) output.clock = target->clock;
    const double likely_end =
        std::min(likely_stop / target->interval.to_double(), static_cast<double>(target->own.end));
    if (target->spacing == plan::Spacing::dense)
      output.likely_records = std::max(0.0, likely_end - static_cast<double>(output.first));
  }
  for (const Target& target : computation.targets) add_dumps(plan_, target, setup);
  if (storing_.layout == storage::Layout::classic) describe_the_rest(plan_, deployment_.readers(), options_, setup);
  if (storing_.beside) {
    setup.archive_number = storing_.beside->archive_number;
    setup.watched = storing_.beside->watched;
  }

  setup.inputs.push_back({plan_.source().name, "the plan"});
  for (const NodeId source : declarations(plan_))
    setup.inputs.push_back({std::string(plan_.text(source, Key::path)),
                            fmt::format("the source of '{}'", abridged(plan::name(plan_, source)))});
  for (const Sources::Entry& entry : computation.sources)
    for (const std::string& path : entry.other_files())
      setup.inputs.push_back({path, fmt::format("a part of the source of '{}'", abridged(entry.declaration().stream))});
  for (const std::string& path : deployment_.manifests()) setup.inputs.push_back({path, "a manifest"});
  return setup;
}

} // namespace rql::run
