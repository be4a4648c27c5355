#include "apps/server/running_plan.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include "apps/server/ipc/limits.hpp"
#include "apps/server/statements.hpp"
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

void check_is_not_written(const ipc::Claims& wanted, const ipc::Claims& running) {
  for (const std::string& file : wanted.files)
    if (std::ranges::find(running.files, file) != running.files.end())
      throw Error(Fault::plan, fmt::format("a running stream is writing '{}'", file), {}, {"give another FILE"});
}

} // namespace

ipc::Claims claims_of(const plan::Plan& plan, const run::Storing& storing, const std::vector<bool>& foreign) {
  const std::filesystem::path directory = real_path(run::storage_directory(plan, storing));
  ipc::Claims claims;
  const auto is_own = [&](plan::NodeId node) { return foreign.empty() || !foreign[plan.position(node)]; };
  for (const plan::NodeId node : plan.operands(plan.root()))
    if (is_stream(plan.kind(node)) && is_own(node)) claims.streams.emplace_back(plan::name(plan, node));
  for (const plan::NodeId node : run::stored_streams(plan, storing)) {
    if (!is_own(node)) continue;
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
      is_live_(options.paced || run::first_live_source(*plan) != plan::NodeId::none),
      main_(std::move(plan), services, with_standby(std::move(options), is_live_ || is_expected), control) {
  const run::Computation& computation = main_.run().computation();
  if ((is_live_ || is_expected) && main_.streams().size() <= most_streams_with_history)
    for (ServedStream& stream : main_.streams())
      if (!stream.is_held() && computation.target(stream.node).record_bytes <= widest_record_with_history)
        main_.attach(stream);
  catalog_.add(main_);
}

RunningPlan::~RunningPlan() {
  catalog_.clear();
  services_.switchboard.end_subscriptions();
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
  const std::lock_guard lock(arrivals_mutex_);
  for (std::unique_ptr<Addition>& arrival : std::exchange(arrivals_, {})) {
    for (const Fraction& interval : arrival->intervals()) main_.run().computation().scheduler.wake_every(interval);
    additions_.push_back(std::move(arrival));
  }
}

void RunningPlan::advance_additions() {
  run::Computation& computation = main_.run().computation();
  const Fraction now = computation.scheduler.now();
  for (const std::unique_ptr<Addition>& addition : additions_)
    guard(*addition, [&] {
      if (is_live_) addition->budget().open(now.to_double());
      addition->advance_to(now);
      addition->budget().close();
      if (const std::optional<Fraction> end = addition->end_after(now, computation.stride))
        computation.extent.stop_at(*end);
    });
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
    for (const ServedStream& stream : served.streams()) services_.switchboard.end_subscriptions(stream.topic);
  }
}

run::Summary RunningPlan::finish() { return main_.run().finish(); }

void RunningPlan::finish_additions(run::Summary& summary) {
  adopt_arrivals();
  advance_additions();
  const auto append = [](auto& all, const auto& more) { all.insert(all.end(), more.begin(), more.end()); };
  for (const std::unique_ptr<Addition>& addition : additions_)
    guard(*addition, [&] {
      const run::Summary own = addition->served().run().finish();
      append(summary.stored, own.stored);
      append(summary.bad_values, own.bad_values);
      append(summary.firings, own.firings);
      append(summary.overflowed, own.overflowed);
    });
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

  Extension extension = compile_extension(services_.deployment, text_so_far(), statement, overrides_, catalog_);
  const ipc::Claims own = claims_of(*extension.plan, *addition_options_.storing, extension.foreign);
  check_is_not_written(own, host.registration.claims());
  // Clients have half of the descriptors, and the plan itself must be left some.
  const std::size_t open_files = added_open_files_ + (own.files.size() + 1) * open_files_of_a_stream;
  if (open_files > most_open_files() / 4)
    throw Error(Fault::plan, "the server has too few open files to spare for the statement", {},
                {"raise its limit with 'ulimit -n'"});

  for (auto& [_, served] : extension.operands) served = &make_available(*served, host);
  const ipc::Claims before = host.registration.claims();
  ipc::Claims after = before;
  after.add(own);
  host.registration.claim(std::move(after));
  std::vector<std::unique_ptr<Addition>> opened;
  try {
    opened = open_additions(extension, host);
  } catch (...) {
    host.registration.claim(before);
    throw;
  }

  accepted_.push_back({statement, opened.back().get()});
  added_open_files_ = open_files;
  for (std::unique_ptr<Addition>& each : opened) hand_over(std::move(each));
  return extension.warnings;
}

void RunningPlan::hand_over(std::unique_ptr<Addition> addition) {
  catalog_.add(addition->served());
  const std::lock_guard lock(arrivals_mutex_);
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

  run::Options options = options_to_compute(main_.plan(), stream.node);
  options.joining->time = now;
  options.joining->rereads_sources = true;
  auto second = std::make_unique<Addition>(main_.shared_plan(), services_, std::move(options), std::vector<Supply>(),
                                           additions_control_);
  ServedStream& stand_in = second->served().streams().front();
  stand_in.topic = stream.topic;
  hand_over(std::move(second));
  return stand_in;
}

run::Options RunningPlan::options_to_compute(const plan::Plan& plan, plan::NodeId stream) const {
  run::Options options = addition_options_;
  options.storing.reset();
  options.joining = run::Joining{.foreign = std::vector<bool>(plan.operands(plan.root()).size(), true)};
  options.joining->foreign[plan.position(stream)] = false;
  return options;
}

SourceText RunningPlan::text_so_far() const {
  SourceText text = main_.plan().source();
  for (const Accepted& each : accepted_)
    if (!each.addition->is_abandoned()) text.text.append(statement_separator).append(each.statement);
  return text;
}

// The statement joins at the time of this one short visit to the ticks. They go on while it is lowered and its files
// are made, and it then catches up from the histories, on which it has had a hold all along.
std::vector<std::unique_ptr<Addition>> RunningPlan::open_additions(const Extension& extension, const Host& host) {
  Fraction now;
  std::optional<std::int64_t> archive_number;
  std::vector<Supply> supplies;
  host.between_ticks([&] {
    now = main_.run().now();
    archive_number = main_.run().archive_number();
    for (const auto& [node, served] : extension.operands)
      if (!served->is_held()) supplies.push_back(Supply::of(node, *served));
  });

  const std::chrono::system_clock::time_point clock_time = std::chrono::system_clock::now();
  const plan::Plan& plan = *extension.plan;
  const auto last_tick_of = [&](plan::NodeId source) {
    const Fraction interval = plan.fraction(source, Key::interval);
    return run::ticks_until(now, interval) * interval;
  };
  std::vector<std::unique_ptr<Addition>> opened;
  const auto open = [&](run::Options options, std::vector<Supply> operands, const Fraction& start) -> ServedRun& {
    return opened
        .emplace_back(std::make_unique<Addition>(extension.plan, services_, std::move(options), std::move(operands),
                                                 additions_control_, start))
        ->served();
  };

  // A HOLD source starts now that it has a reader, as if it had just been declared.
  for (const auto& [node, served] : extension.operands) {
    if (!served->is_held()) continue;
    ServedStream& started = open(options_to_compute(plan, node), {}, last_tick_of(node)).streams().front();
    started.topic = served->topic;
    supplies.push_back(Supply::of(node, started));
  }

  run::Options options = addition_options_;
  options.joining = run::Joining{.time = now, .foreign = extension.foreign, .archive_number = archive_number};
  if (is_live_)
    options.joining->began = clock_time - std::chrono::duration_cast<std::chrono::microseconds>(
                                              std::chrono::duration<double>(now.to_double()));
  Fraction start = 0;
  if (supplies.empty() && std::ranges::count(extension.foreign, false) == 1) {
    start = last_tick_of(
        plan.operands(plan.root())[std::ranges::find(extension.foreign, false) - extension.foreign.begin()]);
    options.joining->time = 0;
  }
  open(std::move(options), std::move(supplies), start);
  return opened;
}

} // namespace rql::server
