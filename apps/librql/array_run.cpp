#include "apps/librql/array_run.hpp"

#include <fmt/core.h>

#include "apps/librql/boundary.hpp"
#include "core/run/explanation.hpp"
#include "core/run/preview.hpp"
#include "core/run/time_shares.hpp"

namespace rql::api {
namespace {

constexpr std::int64_t most_threads = 1024;

run::Options run_options(const RqlRunOptions& given) {
  if (given.threads < 0 || given.threads > most_threads)
    throw Error(Fault::usage, fmt::format("{} threads cannot be; give 1 to {}", given.threads, most_threads));
  run::Options options{.on_bad_value = given.null_bad_values != 0 ? input::OnBadValue::count : input::OnBadValue::stop,
                       .threads = given.threads};
  if (const auto [numerator, denominator] = given.duration; denominator != 0) {
    if (numerator < 0 || denominator < 0) throw Error(Fault::usage, "the duration is negative");
    options.duration = Fraction(numerator, denominator);
  }
  if (given.loop != 0) {
    if (!options.duration) throw Error(Fault::usage, "a run that loops needs a duration");
    options.ending = run::Ending::limit;
  }
  if (given.parts != 0) {
    if (given.part < 1 || given.part > given.parts)
      throw Error(Fault::usage, fmt::format("there is no part {} of {}; they count from 1", given.part, given.parts));
    options.part = {given.part, given.parts};
  }
  if (given.storage != nullptr) {
    if (*given.storage == '\0') throw Error(Fault::usage, "the name of the storage directory is empty");
    if (given.overwrite != 0 && given.append != 0) throw Error(Fault::usage, "a run cannot both overwrite and append");
    options.storing.emplace();
    options.storing->directory = given.storage;
    if (given.overwrite != 0) options.storing->mode = storage::Mode::overwrite;
    if (given.append != 0) options.storing->mode = storage::Mode::append;
    options.storing->allow_system = given.allow_system != 0;
  }
  return options;
}

} // namespace

ArrayRun::ArrayRun(std::shared_ptr<const Query> query, const RqlRunOptions& options)
    : query_(std::move(query)), options_(run_options(options)),
      tables_(options.only_matrices != 0 ? Table::Form::matrices : Table::Form::fields) {
  if (options_.storing) options_.storing->history.constants = query_->constants();
  if (options.profile != 0) options_.tuning.profiler = &profiler_;
}

const Stream& ArrayRun::declared(const std::string& name, const input::Arrays& arrays, std::string_view action) const {
  const Stream& stream = *query_->stream(name, action);
  const auto refusal = [&](std::string_view reason) {
    return Error(Fault::usage, fmt::format("cannot {} '{}': {}", action, abridged(name), reason));
  };
  if (!stream.is_declared()) throw refusal("it is computed, not declared");
  if (fed_.contains(name)) throw refusal("it has been given all its records");
  const std::vector<value::SlotGroup> groups = value::slot_groups(stream.schema());
  const std::int64_t slots = groups.front().record_slots;
  const std::int64_t given =
      arrays.matrices.empty() ? 0 : arrays.matrices.back().first_slot + arrays.matrices.back().slots;
  if (given != slots) throw refusal(fmt::format("it needs an array for each slot, so {} and not {}", slots, given));
  if (arrays.records < 0) throw refusal("the number of records is negative");
  auto group = groups.begin();
  for (const value::Matrix& matrix : arrays.matrices) {
    if (matrix.values.data == nullptr && arrays.records > 0) throw refusal("an array is NULL");
    if (matrix.first_slot == group->first_slot + group->slots) ++group;
    if (const std::int64_t end = group->first_slot + group->slots; matrix.first_slot + matrix.slots > end)
      throw refusal(fmt::format("one matrix holds the slots {} and {}, whose types differ", end - 1, end));
  }
  return stream;
}

void ArrayRun::require_preparing(std::string_view action, const std::string& stream) const {
  if (state_ != State::preparing)
    throw Error(Fault::usage, fmt::format("cannot {} '{}': the run has begun", action, abridged(stream)));
}

void ArrayRun::require_unfinished() const {
  if (state_ == State::finished) throw Error(Fault::usage, "the run is finished");
  if (state_ == State::failed) throw Error(Fault::usage, "the run has failed or was stopped, and cannot go on");
}

void ArrayRun::feed(const std::string& stream, input::Arrays arrays) {
  declared(stream, arrays, "feed");
  require_preparing("feed", stream);
  if (pushed_.contains(stream))
    throw Error(Fault::usage, fmt::format("cannot feed '{}': it has been pushed to", abridged(stream)));
  fed_.emplace(stream, std::move(arrays));
}

void ArrayRun::push(const std::string& stream, const input::Arrays& arrays) {
  const value::Schema& schema = declared(stream, arrays, "push to").schema();
  require_unfinished();
  if (options_.duration || options_.part)
    throw Error(Fault::usage, "records cannot be pushed to a run that has a duration or is a part");
  if (!pushed_.contains(stream)) {
    if (state_ != State::preparing)
      throw Error(Fault::usage, fmt::format("cannot push to '{}': the run is reading its FILE", abridged(stream)), {},
                  {"name it in the first push, if need be with no records"});
    pushed_[stream] = (unopened_[stream] = std::make_unique<input::PushedSource>(schema)).get();
  }
  pushed_[stream]->push(arrays);
}

void ArrayRun::set_start(const std::string& stream, const Time& start) {
  query_->stream(stream, "set the start of");
  require_preparing("set the start of", stream);
  if (const auto fed = fed_.find(stream); fed != fed_.end())
    fed->second.start = start;
  else if (const auto pushed = pushed_.find(stream); pushed != pushed_.end())
    pushed->second->set_start(start);
  else
    throw Error(Fault::usage,
                fmt::format("cannot set the start of '{}': it has been given no records", abridged(stream)));
}

void ArrayRun::want(const std::string& stream) {
  const std::shared_ptr<const Stream>& wanted = query_->stream(stream, "keep");
  require_preparing("keep", stream);
  const plan::Plan& plan = query_->plan();
  tables_.want(plan.find(stream), wanted, plan::spacings(plan)[plan.position(plan.find(stream))]);
}

const RqlReport* ArrayRun::explain(RqlMessages* messages) {
  if (state_ != State::preparing) throw Error(Fault::usage, "a run cannot be explained once it has begun");
  run::PassLog log;
  pipeline::PassRange range;
  log.watch(range);
  query_->compile_again(range);

  const plan::Plan& plan = query_->plan();
  run::Preview preview{tables_.subscriptions(), options_, report_to(messages)};
  if (options_.storing) std::ranges::copy(run::stored_and_watched(plan), std::back_inserter(preview.subscriptions));
  preview.options.supply = [this](const host::Declaration& declaration) -> std::unique_ptr<input::Source> {
    // The run will still need the records that have been pushed.
    if (pushed_.contains(declaration.stream)) return std::make_unique<input::PushedSource>(declaration.schema);
    return source_for(declaration);
  };
  const pipeline::Deployment& deployment = query_->deployment();
  const run::Explanation explanation(deployment, log,
                                     run::preview_columns(plan, deployment, preview, range, report_to(messages)));
  return keep_report(explanation.text(), explanation.json());
}

const RqlReport* ArrayRun::profile() {
  if (options_.tuning.profiler == nullptr) throw Error(Fault::usage, "the run was not asked to keep a profile");
  const run::TimeShares shares(profiler_, query_->plan().source());
  return keep_report(shares.text(), shares.json());
}

const RqlReport* ArrayRun::keep_report(std::string text, std::string json) {
  report_text_ = std::move(text);
  report_json_ = std::move(json);
  return &(report_ = {report_text_.c_str(), report_json_.c_str()});
}

std::unique_ptr<input::Source> ArrayRun::source_for(const host::Declaration& declaration) {
  if (const auto fed = fed_.find(declaration.stream); fed != fed_.end())
    return input::array_source(declaration.schema, fed->second);
  const auto pushed = unopened_.find(declaration.stream);
  return pushed != unopened_.end() ? std::move(pushed->second) : nullptr;
}

void ArrayRun::open() {
  options_.supply = [this](const host::Declaration& declaration) { return source_for(declaration); };
  options_.sinks = {&tables_};
  run_.emplace(
      query_->plan(), query_->deployment(), options_,
      [this](const Diagnostic& diagnostic) { add_message(messages_, diagnostic); }, control_);
}

void ArrayRun::compute(bool is_last) {
  if (!run_) open();
  if (pushed_.empty())
    run_->proceed();
  else
    run_->catch_up(is_last);
  if (control_.is_stopped()) throw Error(Fault::run, "the run was stopped");
  tables_.note_clocks();
  warn_of_overflows();
}

/// A source of one record is a constant beside a longer one. Of a pushed source that can be told only at its end.
void ArrayRun::repeat_single_records() {
  const auto is_longer = [](const run::Sources::Entry& entry) {
    return !entry.is_constant() && (entry.source().is_sequential() || entry.source().reach(2).count > 1);
  };
  if (pushed_.empty() || std::ranges::none_of(run_->computation().sources, is_longer)) return;
  for (const auto& [name, source] : pushed_)
    if (source->reach(2).count == 1 && !source->start() && !query_->plan().has(query_->plan().find(name), Key::oneshot))
      source->repeat();
}

void ArrayRun::step(State next, RqlMessages* messages, const std::function<void()>& work) {
  require_unfinished();
  messages_ = messages;
  const auto enter = [&](State state) {
    // A run that is over gives up its files and their locks at once, however long the caller keeps it.
    if (state != State::running) run_.reset();
    state_ = state;
    messages_ = nullptr;
  };
  try {
    work();
  } catch (...) {
    enter(State::failed);
    throw;
  }
  enter(next);
}

void ArrayRun::advance(RqlMessages* messages) {
  step(State::running, messages, [&] { compute(false); });
}

void ArrayRun::finish(RqlMessages* messages) {
  step(State::finished, messages, [&] {
    if (!run_) open();
    repeat_single_records();
    compute(true);
    const run::Summary summary = run_->finish();
    for (const auto& [source, count] : summary.bad_values)
      add_message(messages, {.severity = Severity::warning,
                             .message = fmt::format("bad values in '{}' were read as NULL: {} in all", source, count)});
  });
}

void ArrayRun::warn_of_overflows() {
  for (const std::string& stream : run_->overflowed())
    if (overflowed_.insert(stream).second)
      add_message(messages_, {.severity = Severity::warning,
                              .message = fmt::format("arithmetic overflowed to NULL in '{}'", abridged(stream))});
}

std::unique_ptr<Table> ArrayRun::take(const std::string& stream) {
  query_->stream(stream, "take");
  if (state_ == State::failed) require_unfinished();
  std::unique_ptr<Table> table = tables_.hand_over(query_->plan().find(stream));
  if (!table) throw Error(Fault::usage, fmt::format("cannot take '{}': it was not wanted", abridged(stream)));
  return table;
}

} // namespace rql::api
