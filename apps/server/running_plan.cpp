#include "apps/server/running_plan.hpp"

#include <algorithm>
#include <set>

#include "core/run/earlier_feeds.hpp"

namespace rql::server {
namespace {

// Where a run waits for the clock or for input anyway, its streams keep a history from the start, so that an addition
// can begin at once. But only as far as that is cheap; the others keep one from when they are first asked for.
constexpr std::size_t most_streams_with_history = 1024;
constexpr std::size_t widest_record_with_history = 4096;

/// A run that goes through files as fast as it can is seldom asked for anything, and must not pay for the chance.
run::Options with_standby(run::Options options, bool is_worth_it) {
  options.standby = is_worth_it;
  return options;
}

/// Whether the next plan has each live source of this one, and would make the same records of its bytes.
bool reads_alike(const plan::Plan& plan, const plan::Plan& next) {
  const auto live_declarations = [](const plan::Plan& of) {
    std::set<std::string> texts;
    for (const plan::NodeId source : run::declarations(of)) {
      host::Declaration declared = host::declaration_of(of, source);
      declared.stream.clear();
      if (input::is_live(declared.path)) texts.insert(declared.to_string());
    }
    return texts;
  };
  return std::ranges::includes(live_declarations(next), live_declarations(plan));
}

} // namespace

RunningPlan::RunningPlan(std::shared_ptr<const plan::Plan> plan, const Services& services, const run::Options& options,
                         syntax::Overrides overrides, run::Control& control, Catalog& catalog, bool is_expected)
    : services_(services), control_(control), catalog_(catalog),
      is_live_(options.paced || run::first_live_source(*plan) != plan::NodeId::none),
      main_(std::move(plan), services, with_standby(options, is_live_ || is_expected), control),
      additions_(main_, services, catalog, options, is_live_),
      admission_(main_, additions_, services, catalog, options, std::move(overrides), control, is_live_) {
  if ((is_live_ || is_expected) && main_.streams().size() <= most_streams_with_history)
    for (ServedStream& stream : main_.streams())
      if (!stream.is_held() && main_.run().computation().target(stream.node).record_bytes <= widest_record_with_history)
        main_.attach(stream);
  catalog_.add(main_);
}

RunningPlan::~RunningPlan() {
  if (has_retired_) return;
  catalog_.clear();
  services_.sockets.end_subscriptions(nullptr);
}

// With additions the run goes a share unit at a time, and they follow it at once.
bool RunningPlan::proceed() try {
  run::Run& run = main_.run();
  if (!additions_.adopt_arrivals()) return run.proceed();
  do additions_.advance();
  while (run.step());
  return run.is_finished() || control_.must_end();
} catch (const Error& error) {
  main_.run().rethrow(error);
}

run::Summary RunningPlan::finish(const plan::Plan* next) try {
  return main_.run().finish(next != nullptr && reads_alike(main_.plan(), *next));
} catch (const Error& error) {
  main_.run().rethrow(error);
}

void RunningPlan::retire(const plan::Plan* next, run::EarlierFeeds& feeds) {
  finish(next);
  additions_.begin_to_finish();
  std::vector<ServedRun*> runs = additions_.sources();
  runs.push_back(&main_);
  for (ServedRun* const served : runs) {
    feeds.take_over(served->run().computation());
    served->close();
    served->end_subscriptions();
  }
  catalog_.clear();
  has_retired_ = true;
}

} // namespace rql::server
