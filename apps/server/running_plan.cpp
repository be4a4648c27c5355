#include "apps/server/running_plan.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <sched.h>

#include <fmt/core.h>

#include "apps/server/ipc/limits.hpp"
#include "apps/server/statements.hpp"
#include "core/input/live.hpp"
#include "core/plan/streams.hpp"
#include "core/syntax/parser.hpp"

namespace rql::server {
namespace {

// Where a run waits for the clock or for input anyway, its streams keep a history from the start, so that an addition
// can begin at once. But only as far as that is cheap; the others keep one from when they are first asked for.
constexpr std::size_t most_streams_with_history = 1024;
constexpr std::size_t widest_record_with_history = 4096;

/// The data, the index, the directory and a source or a dump.
constexpr std::size_t open_files_of_a_stream = 4;

std::filesystem::path real_path(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::current_path(ignored) / path, ignored);
}

run::Options for_additions(run::Options options) {
  options = for_clients(std::move(options));
  options.storing->mode = storage::Mode::protect;
  options.duration.reset();
  options.ticks.reset();
  options.paced = false;
  options.threads = 1;
  options.tuning.is_live = true;
  options.earlier_feed = nullptr;
  return options;
}

/// A run that goes through files as fast as it can is seldom asked for anything, and must not pay for the chance.
run::Options with_standby(run::Options options, bool is_worth_it) {
  options.standby = is_worth_it;
  return options;
}

/// One that names a constant can be parsed only with the plan.
void check_syntax(const std::string& statement) try {
  if (statement.find('?') == std::string::npos) syntax::parse({{}, statement}, [](const Diagnostic&) {});
} catch (const Error& error) {
  if (error.fault() == Fault::syntax) throw Error(Fault::plan, compile_failure(error, 0));
}

void check_files_are_unused(const ipc::Claims& wanted, const ipc::Claims& running, const Catalog& catalog) {
  for (const std::string& file : wanted.files) {
    if (std::ranges::find(running.files, file) != running.files.end())
      throw Error(Fault::plan, fmt::format("a running stream is writing '{}'", file), {}, {"give another FILE"});
    if (const std::optional<std::string> source = catalog.reader_of(file))
      throw Error(Fault::plan, fmt::format("'{}' is the source of '{}'", file, abridged(*source)), {},
                  {"give another FILE"});
  }
}

void add_to(run::Summary& summary, const run::Summary& more) {
  const auto append = [](auto& all, const auto& rest) { all.insert(all.end(), rest.begin(), rest.end()); };
  append(summary.stored, more.stored);
  append(summary.bad_values, more.bad_values);
  append(summary.firings, more.firings);
  append(summary.overflowed, more.overflowed);
}

[[noreturn]] void refuse_starts(const ServedStream& one, const ServedStream& other) {
  throw Error(Fault::plan,
              fmt::format("'{}' and '{}' have different starts, and the running plan has not lined them up",
                          abridged(one.name()), abridged(other.name())),
              {}, {"join them in the plan, or give it a START"});
}

/// The dates that the operands share, if any has them. Streams are joined by index, which pairs the right records only
/// if index 0 means the same time in each.
Clock common_dates(std::span<const AdHocPlan::Operand> operands) {
  const ServedStream* dated = nullptr;
  for (const auto& [source, served, is_gate] : operands) {
    if (!served->dates()) continue;
    if (dated == nullptr) dated = served;
    if (served->dates().at(0).seconds != dated->dates().at(0).seconds) refuse_starts(*dated, *served);
  }
  return dated != nullptr ? dated->dates() : Clock{};
}

/// The same for the dates that live sources show only as they go. Those may differ by half a record.
std::vector<run::ShownDate> common_shown_dates(std::span<const ServedStream* const> operands) {
  std::vector<run::ShownDate> common;
  const ServedStream* dated = nullptr;
  Fraction zero;
  for (const ServedStream* const served : operands) {
    std::vector<run::ShownDate> shown = served->shown_dates();
    if (shown.empty() && !served->dates()) continue;
    const Fraction own = shown.empty() ? served->dates().at(0).seconds : shown[0].date.seconds - shown[0].at;
    if (dated == nullptr) std::tie(dated, zero) = std::pair(served, own);
    if (2 * std::max(own - zero, zero - own) > std::max(dated->interval(), served->interval()))
      refuse_starts(*dated, *served);
    if (common.empty()) common = std::move(shown);
  }
  return common;
}

} // namespace

ipc::Claims claims_of(const plan::Plan& plan, const run::Storing& storing) {
  const std::filesystem::path directory = real_path(run::storage_directory(plan, storing));
  ipc::Claims claims;
  for (const plan::NodeId node : plan.operands(plan.root()))
    if (is_stream(plan.kind(node))) claims.streams.emplace_back(plan::name(plan, node));
  for (const plan::NodeId node : run::stored_streams(plan, storing)) {
    const std::string_view file = plan.text(node, Key::path);
    claims.files.push_back(file.empty() ? directory / plan::name(plan, node) : real_path(directory / file));
  }
  if (const auto counter = plan::directive(plan, ":ROTATION")) claims.counters.push_back(real_path(*counter));
  return claims;
}

run::Options for_clients(run::Options options) {
  options.sinks.clear();
  options.on_progress = nullptr;
  options.storing->allow_system = false;
  if (options.storing->mode == storage::Mode::overwrite) options.storing->mode = storage::Mode::protect;
  return options;
}

RunningPlan::RunningPlan(std::shared_ptr<const plan::Plan> plan, const Services& services, run::Options options,
                         syntax::Overrides overrides, run::Control& control, Catalog& catalog, bool is_expected)
    : services_(services), addition_options_(for_additions(options)), overrides_(std::move(overrides)),
      control_(control), catalog_(catalog),
      is_live_(options.paced || run::first_live_source(*plan) != plan::NodeId::none), cannot_wait_(options.paced),
      main_(std::move(plan), services, with_standby(std::move(options), is_live_ || is_expected), control) {
  const run::Computation& computation = main_.run().computation();
  if ((is_live_ || is_expected) && main_.streams().size() <= most_streams_with_history)
    for (ServedStream& stream : main_.streams())
      if (!stream.is_held() && computation.target(stream.node).record_bytes <= widest_record_with_history)
        main_.attach(stream);
  for (const run::LiveInput::Followed& each : computation.live_input.sources())
    cannot_wait_ |= each.source->feed().is_port();
  catalog_.add(main_);
}

RunningPlan::~RunningPlan() {
  if (readers_end_.valid()) readers_end_.wait();
  stop_readers();
  if (has_retired_) return;
  catalog_.clear();
  services_.sockets.end_subscriptions();
}

// With additions the run goes a stride at a time, and they follow it at once.
bool RunningPlan::proceed() try {
  adopt_arrivals();
  run::Run& run = main_.run();
  if (additions_.empty()) return run.proceed();
  do advance_additions();
  while (run.step());
  return run.is_finished() || control_.must_end();
} catch (const Error& error) {
  main_.run().rethrow(error);
}

void RunningPlan::adopt_arrivals() {
  const std::lock_guard lock(mutex_);
  for (std::unique_ptr<Addition>& arrival : std::exchange(arrivals_, {})) {
    for (const Fraction& interval : arrival->intervals()) main_.run().computation().scheduler.wake_every(interval);
    if (arrival->reads_running_streams()) readers_.push_back(arrival.get());
    additions_.push_back(std::move(arrival));
  }
}

void RunningPlan::advance_additions() {
  run::Computation& computation = main_.run().computation();
  const Fraction now = computation.scheduler.now();
  for (const std::unique_ptr<Addition>& addition : additions_)
    if (!addition->reads_running_streams())
      guard(*addition, [&] {
        addition->advance_to(now, is_live_);
        if (const std::optional<Fraction> end = addition->end_after(now, computation.stride))
          computation.extent.stop_at(*end);
      });
  if (readers_.empty()) return;

  if (!is_work_posted_.exchange(true)) post_to_readers([this] { advance_readers(); });
  // Files and FIFOs lose nothing by waiting, whereas an addition that falls too far behind is lost.
  if (!cannot_wait_ && std::ranges::any_of(readers_, &Addition::is_far_behind)) post_to_readers([] {}).wait();
}

void RunningPlan::advance_readers() {
  is_work_posted_ = false;
  std::unique_lock lock(mutex_);
  const std::vector<Addition*> readers = readers_;
  lock.unlock();
  for (Addition* const reader : readers) guard(*reader, [&] { reader->advance_to(main_.reached(), is_live_); });
}

std::future<void> RunningPlan::post_to_readers(std::function<void()> work) {
  if (!readers_thread_.joinable())
    readers_thread_ = std::thread([this] {
      const sched_param none{};
      ::sched_setscheduler(0, SCHED_BATCH, &none);
      readers_work_.run_until_closed();
    });
  return readers_work_.post(std::move(work));
}

void RunningPlan::stop_readers() {
  readers_work_.close();
  if (readers_thread_.joinable()) readers_thread_.join();
}

void RunningPlan::guard(Addition& addition, const std::function<void()>& work) {
  if (addition.is_abandoned()) return;
  try {
    work();
  } catch (const std::exception& error) {
    ServedRun& served = addition.served();
    const std::string what = served.streams().empty()
                                 ? "an ad hoc rule"
                                 : fmt::format("the ad hoc stream '{}'", abridged(served.streams().back().name()));
    services_.report({.severity = Severity::warning, .message = fmt::format("{} is dropped: {}", what, error.what())});
    served.abandon();
    catalog_.remove(served);
    end_subscriptions(served);
  }
}

void RunningPlan::end_subscriptions(ServedRun& served) const {
  for (const ServedStream& stream : served.streams()) services_.sockets.end_subscriptions(stream.topic);
}

run::Summary RunningPlan::finish() { return main_.run().finish(); }

// The running streams end as files do, so that an addition's last records need not wait for their tails.
void RunningPlan::end_histories(ServedRun& served) const {
  if (addition_options_.stops_at_tick) return;
  for (ServedStream& stream : served.streams()) stream.end();
}

void RunningPlan::finish_addition(Addition& addition, const Fraction& now, run::Summary& summary) {
  guard(addition, [&] {
    addition.advance_to(now, is_live_);
    if (!addition_options_.stops_at_tick && addition.reads_running_streams()) addition.run_out();
    add_to(summary, addition.served().run().finish());
    end_histories(addition.served());
  });
}

void RunningPlan::begin_to_finish_additions() {
  adopt_arrivals();
  end_histories(main_);
  const Fraction now = main_.run().now();
  for (const std::unique_ptr<Addition>& addition : additions_)
    if (!addition->reads_running_streams()) finish_addition(*addition, now, additions_summary_);
  if (readers_.empty()) return;
  readers_end_ = post_to_readers([this, now] {
    for (Addition* const reader : readers_) {
      finish_addition(*reader, now, additions_summary_);
      reader->served().close();
      end_subscriptions(reader->served());
    }
  });
}

void RunningPlan::finish_additions(run::Summary& summary) {
  begin_to_finish_additions();
  if (readers_end_.valid()) readers_end_.get();
  add_to(summary, additions_summary_);
}

std::vector<std::shared_ptr<input::Feed>> RunningPlan::retire() {
  finish();
  begin_to_finish_additions();
  std::vector<std::shared_ptr<input::Feed>> feeds;
  const auto close = [&](ServedRun& served) {
    std::ranges::move(served.run().computation().scheduler.hand_over_feeds(), std::back_inserter(feeds));
    served.close();
    end_subscriptions(served);
  };
  close(main_);
  for (const std::unique_ptr<Addition>& addition : additions_)
    if (!addition->reads_running_streams() && !addition->is_abandoned()) close(addition->served());
  catalog_.clear();
  has_retired_ = true;
  return feeds;
}

bool RunningPlan::readers_finish_by(run::Control::Clock::time_point deadline) const {
  return !readers_end_.valid() || readers_end_.wait_until(deadline) == std::future_status::ready;
}

bool RunningPlan::is_in_way_of(const plan::Plan& plan, const run::Storing& storing) const {
  const ipc::Claims wanted = claims_of(plan, storing);
  const auto overlap = [](const std::vector<std::string>& a, const std::vector<std::string>& b) {
    return std::ranges::find_first_of(a, b) != a.end();
  };
  return overlap(wanted.streams, added_claims_.streams) || overlap(wanted.files, added_claims_.files) ||
         (has_added_rule_ && plan.has_any(Kind::dump));
}

std::vector<std::string> RunningPlan::add(const std::string& statement, const Host& host) {
  const AdHocStatement form = examine_ad_hoc(statement);
  if (catalog_.find(form.stream) != nullptr) {
    const std::string fact = fmt::format("stream '{}' already exists", abridged(form.stream));
    if (form.declares) throw Error(Fault::plan, fact);
    check_syntax(statement);
    return {fact + ", so nothing was added"};
  }
  if (accepted_.size() == ipc::limits::additions)
    throw Error(Fault::plan, fmt::format("the plan has its limit of {} ad hoc statements", accepted_.size()));

  AdHocPlan ad_hoc = compile_ad_hoc(services_.deployment, text_so_far(), statement, overrides_, catalog_);
  ipc::Claims own = claims_of(*ad_hoc.plan, *addition_options_.storing);
  own.streams.clear();
  for (const plan::NodeId node : ad_hoc.added) own.streams.emplace_back(plan::name(*ad_hoc.plan, node));
  check_files_are_unused(own, host.registration.claims(), catalog_);
  // Clients have half of the descriptors, and the plan itself must be left some.
  const std::size_t open_files = added_open_files_ + (own.files.size() + 1) * open_files_of_a_stream;
  if (open_files > most_open_files() / 4)
    throw Error(Fault::plan, "the server has too few open files to spare for the statement", {},
                {"raise its limit with 'ulimit -n'"});

  // A gate follows the source of its stream.
  for (auto each = ad_hoc.operands.begin(); each != ad_hoc.operands.end(); ++each)
    each->served = each->is_gate ? std::prev(each)->served : &make_available(*each->served, host);
  const ipc::Claims before = host.registration.claims();
  ipc::Claims after = before;
  after.add(own);
  host.registration.claim(std::move(after));
  std::vector<std::unique_ptr<Addition>> opened;
  try {
    opened = open_additions(ad_hoc, host);
  } catch (...) {
    host.registration.claim(before);
    throw;
  }

  accepted_.push_back({statement, opened.back().get()});
  added_open_files_ = open_files;
  added_claims_.add(own);
  has_added_rule_ |= form.stream.empty();
  for (std::unique_ptr<Addition>& each : opened) hand_over(std::move(each));
  return ad_hoc.warnings;
}

void RunningPlan::hand_over(std::unique_ptr<Addition> addition) {
  catalog_.add(addition->served());
  const std::lock_guard lock(mutex_);
  arrivals_.push_back(std::move(addition));
  control_.pause();
}

// Without standby the plan's run has no way to compute a stream that nothing wanted at its start. But its sources are
// then all files, so a second run can read them again, and gets the same records.
ServedStream& RunningPlan::make_available(ServedStream& stream, const Host& host) {
  if (stream.is_attached() || stream.is_held()) return stream;
  Fraction now;
  host.between_ticks([&] {
    now = main_.run().now();
    main_.attach(stream);
  });
  if (stream.is_attached()) return stream;

  run::Options options = addition_options_;
  options.storing.reset();
  auto second = std::make_unique<Addition>(main_.shared_plan(), std::span(&stream.node, 1), services_,
                                           std::move(options), std::vector<OperandSource>(), additions_control_);
  second->served().skip_to(now);
  ServedStream& stand_in = second->served().streams().front();
  stand_in.topic = stream.topic;
  hand_over(std::move(second));
  return stand_in;
}

SourceText RunningPlan::text_so_far() const {
  SourceText text = main_.plan().source();
  for (const Accepted& each : accepted_)
    if (!each.addition->is_abandoned()) text.text.append(statement_separator).append(each.statement);
  return text;
}

std::unique_ptr<Addition> RunningPlan::open_source(const AdHocPlan& declaration, run::Options options,
                                                   const Fraction& now) {
  const Fraction interval = declaration.plan->fraction(declaration.added.front(), Key::interval);
  return std::make_unique<Addition>(declaration.plan, declaration.added, services_, std::move(options),
                                    std::vector<OperandSource>(), additions_control_,
                                    run::ticks_until(now, interval) * interval);
}

// The statement joins at the time of this one short visit to the ticks. They go on while it is lowered and its files
// are made, and it then catches up from the histories, on which it has had a hold all along.
std::vector<std::unique_ptr<Addition>> RunningPlan::open_additions(AdHocPlan& ad_hoc, const Host& host) {
  Fraction now;
  Fraction joins_at;
  run::Options options = addition_options_;
  run::Beside& beside = options.storing->beside.emplace();
  for (const plan::NodeId node : ad_hoc.added) beside.own_streams.emplace(plan::name(*ad_hoc.plan, node));
  std::vector<OperandSource> sources(ad_hoc.operands.size());
  std::vector<std::int64_t> held(sources.size());
  const auto take_hold = [&](std::size_t operand, ServedStream& served) {
    if (served.run.is_abandoned())
      throw Error(Fault::plan, fmt::format("'{}' has just been dropped", abridged(served.name())));
    History::Hold hold = (ad_hoc.operands[operand].is_gate ? served.gate() : served.history()).hold();
    held[operand] = hold.first;
    if (auto stored = served.stored_form(*options.storing)) beside.watched.push_back(*std::move(stored));
    sources[operand] = {ad_hoc.operands[operand].source, &served, std::move(hold.source)};
    // An operand is behind the server's time if its live source is.
    if (const std::int64_t end = served.history().records().end() + served.tail();
        (end + 1) * served.interval() <= joins_at)
      joins_at = end * served.interval();
  };
  host.between_ticks([&] {
    joins_at = now = main_.run().now();
    beside.archive_number = main_.run().archive_number();
    for (std::size_t each = 0; each < sources.size(); ++each)
      if (ServedStream& served = *ad_hoc.operands[each].served; !served.is_held()) take_hold(each, served);
  });
  options.clock = common_dates(ad_hoc.operands);
  if (is_live_)
    beside.began = std::chrono::system_clock::now() - std::chrono::duration_cast<std::chrono::microseconds>(
                                                          std::chrono::duration<double>(now.to_double()));

  std::vector<std::unique_ptr<Addition>> opened;
  // A HOLD source starts now that it has a reader, as if it had just been declared.
  for (std::size_t each = 0; each < sources.size(); ++each) {
    const ServedStream& served = *ad_hoc.operands[each].served;
    if (!served.is_held()) continue;
    run::Options unstored = addition_options_;
    unstored.storing.reset();
    opened.push_back(open_source(compile_held_source(services_.deployment, text_so_far(), served.name(), overrides_),
                                 std::move(unstored), now));
    ServedStream& started = opened.back()->served().streams().front();
    started.topic = served.topic;
    take_hold(each, started);
  }

  if (sources.empty()) {
    opened.push_back(open_source(ad_hoc, std::move(options), now));
  } else {
    start_at(ad_hoc, joins_at, held);
    std::vector<const ServedStream*> operands;
    for (const auto& [source, served, records] : sources) operands.push_back(served);
    beside.shown_dates = [operands] { return common_shown_dates(operands); };
    // Dates that disagree already are a refusal now, rather than a reason to drop the statement later.
    beside.shown_dates();
    opened.push_back(std::make_unique<Addition>(ad_hoc.plan, ad_hoc.added, services_, std::move(options),
                                                std::move(sources), additions_control_));
  }
  return opened;
}

} // namespace rql::server
