#include "apps/server/admission.hpp"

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
  options.earlier_feeds = nullptr;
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

Admission::Admission(ServedRun& main, Additions& additions, const Services& services, const Catalog& catalog,
                     const run::Options& options, syntax::Overrides overrides, run::Control& control, bool is_live)
    : main_(main), additions_(additions), services_(services), catalog_(catalog), options_(for_additions(options)),
      overrides_(std::move(overrides)), control_(control), is_live_(is_live) {}

bool Admission::is_in_way_of(const plan::Plan& plan, const run::Storing& storing) const {
  const ipc::Claims wanted = claims_of(plan, storing);
  const auto overlap = [](const std::vector<std::string>& a, const std::vector<std::string>& b) {
    return std::ranges::find_first_of(a, b) != a.end();
  };
  return overlap(wanted.streams, added_claims_.streams) || overlap(wanted.files, added_claims_.files) ||
         (has_added_rule_ && plan.has_any(Kind::dump));
}

std::vector<std::string> Admission::add(const std::string& statement, const Host& host) {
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
  ipc::Claims own = claims_of(*ad_hoc.plan, *options_.storing);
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
  for (std::unique_ptr<Addition>& each : opened) additions_.hand_over(std::move(each));
  control_.pause();
  return ad_hoc.warnings;
}

// Without standby the plan's run has no way to compute a stream that nothing wanted at its start. But its sources are
// then all files, so a second run can read them again, and gets the same records.
ServedStream& Admission::make_available(ServedStream& stream, const Host& host) {
  if (stream.is_attached() || stream.is_held()) return stream;
  Fraction now;
  host.between_ticks([&] {
    now = main_.run().now();
    main_.attach(stream);
  });
  if (stream.is_attached()) return stream;

  run::Options options = options_;
  options.storing.reset();
  auto second = std::make_unique<Addition>(main_.shared_plan(), std::span(&stream.node, 1), services_,
                                           std::move(options), std::vector<OperandSource>(), additions_.control());
  second->served().skip_to(now);
  ServedStream& stand_in = second->served().streams().front();
  stand_in.topic = stream.topic;
  additions_.hand_over(std::move(second));
  control_.pause();
  return stand_in;
}

SourceText Admission::text_so_far() const {
  SourceText text = main_.plan().source();
  for (const Accepted& each : accepted_)
    if (!each.addition->is_abandoned()) text.text.append(statement_separator).append(each.statement);
  return text;
}

std::unique_ptr<Addition> Admission::open_source(const AdHocPlan& declaration, run::Options options,
                                                 const Fraction& now) {
  const Fraction interval = declaration.plan->fraction(declaration.added.front(), Key::interval);
  return std::make_unique<Addition>(declaration.plan, declaration.added, services_, std::move(options),
                                    std::vector<OperandSource>(), additions_.control(),
                                    run::ticks_until(now, interval) * interval);
}

// The statement joins at the time of this one short visit to the ticks. They go on while it is lowered and its files
// are made, and it then catches up from the histories, on which it has had a hold all along.
std::vector<std::unique_ptr<Addition>> Admission::open_additions(AdHocPlan& ad_hoc, const Host& host) {
  Fraction now;
  Fraction joins_at;
  run::Options options = options_;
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
    run::Options unstored = options_;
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
                                                std::move(sources), additions_.control()));
  }
  return opened;
}

} // namespace rql::server
