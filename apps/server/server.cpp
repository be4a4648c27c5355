#include "apps/server/server.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "apps/server/new_plan.hpp"
#include "apps/server/running_plan.hpp"
#include "apps/server/task_queue.hpp"
#include "core/base/limits.hpp"
#include "core/run/earlier_feeds.hpp"

namespace rql::server {
namespace {

/// What an idle server counts instead of ticks.
constexpr std::chrono::milliseconds idle_step{100};
/// A client that sends a new plan is answered once it runs, unless the tick in progress takes longer than this.
constexpr std::chrono::seconds patience_for_swap{1};
/// Nothing is stored between two plans, so the new one waits no longer than this for the additions of the old.
constexpr std::chrono::milliseconds patience_for_additions{200};

ipc::Failure shutting_down() { return {ipc::Problem::server_stopping, "server is shutting down"}; }

ipc::Claims job_claims(const Job& job) { return job.plan ? claims_of(*job.plan, *job.options.storing) : ipc::Claims(); }

ipc::Instance with_claims(ipc::Instance instance, const Job& job) {
  instance.claims = job_claims(job);
  return instance;
}

std::string plan_path_of(const Job& job) {
  if (!job.plan || job.plan->source().name == "<stdin>") return "";
  return std::filesystem::absolute(job.plan->source().name).lexically_normal().string();
}

} // namespace

class Server::State {
public:
  State(Settings settings, const pipeline::Deployment& deployment, Job job, run::Control& control, Report report,
        Report log)
      : settings_(std::move(settings)), first_(std::move(job)), control_(control),
        registration_(with_claims(settings_.instance, first_), settings_.lock_directory),
        sockets_(SocketServer::listen(
            registration_.address(),
            [this](ClientId client, ipc::Message request) { handle(client, std::move(request)); }, log)),
        services_{deployment, *sockets_, std::move(report), std::move(log)}, may_start_(!settings_.waits_for_client) {}

  ~State() {
    stop_compiling();
    retired_.clear();
    running_.reset();
    sockets_->stop();
  }

  run::Summary serve() {
    try {
      load(first_);
    } catch (const Error& error) {
      // A signal frees a reader that is waiting for a FIFO by making it fail.
      if (error.fault() != Fault::run || !control_.is_stopped()) throw;
      return {};
    }
    registration_.announce(plan_path_of(first_));
    sockets_->start();
    log(fmt::format("Serving as {}", settings_.instance.title()));

    while (!take_turn()) {
    }
    is_stopping_ = true;
    tick_tasks_.close();
    run::Summary summary = running_ ? running_->finish() : run::Summary();
    stop_compiling();
    if (running_) running_->additions().finish(summary);
    log("The run has ended");
    return summary;
  }

private:
  void log(std::string text) const { services_.log({.severity = Severity::note, .message = std::move(text)}); }

  // The thread of the ticks.

  /// Goes on until it is paused. Gives true at the end.
  bool take_turn() {
    tick_tasks_.run_pending();
    if (failure_) std::rethrow_exception(failure_);
    if (may_start_ && running_) return running_->proceed();

    if (may_start_ && !idle_until_ && first_.options.ticks)
      idle_until_ = run::Control::Clock::now() + std::min<std::int64_t>(*first_.options.ticks, INT32_MAX) * idle_step;
    control_.wait(-1, idle_until_);
    control_.resume();
    return control_.must_end() || (idle_until_ && run::Control::Clock::now() >= *idle_until_);
  }

  void load(const Job& job) {
    idle_until_.reset();
    if (!job.plan) return log("Idle mode: no queries to process");
    run::Options options = job.options;
    if (&job != &first_ && first_.later_sinks) options.sinks = first_.later_sinks(*job.plan);
    options.earlier_feeds = &feeds_;
    running_ = std::make_unique<RunningPlan>(job.plan, services_, options, job.overrides, control_, catalog_,
                                             settings_.waits_for_client);
  }

  /// If the old plan cannot be committed, the server fails as it would at the end. If the new one cannot start, for
  /// all its checks, the server is idle.
  void swap_in(const Job& job) {
    try {
      if (running_) running_->retire(job.plan.get(), feeds_);
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
    if (running_) retired_.push_back(std::move(running_));
    const auto deadline = run::Control::Clock::now() + patience_for_additions;
    std::erase_if(retired_, [&](const std::unique_ptr<RunningPlan>& each) {
      return each->additions().finish_by(deadline) ||
             (job.plan && each->admission().is_in_way_of(*job.plan, *job.options.storing));
    });
    load(job);
    feeds_.clear();
  }

  void stop_compiling() {
    is_stopping_ = true;
    tick_tasks_.close();
    compilations_.close();
  }

  // Any thread.

  std::future<void> between_ticks(std::function<void()> task) {
    std::future<void> done = tick_tasks_.post(std::move(task));
    control_.pause();
    return done;
  }

  static void await(std::future<void> task) {
    try {
      task.get();
    } catch (const std::future_error&) {
      throw shutting_down();
    }
  }

  void allow_start() {
    if (!may_start_.exchange(true)) control_.pause();
  }

  void reply(ClientId client, const ipc::Message& message) { sockets_->answer(client, ipc::encoded(message)); }

  // The socket server's thread.

  void handle(ClientId client, ipc::Message request) {
    if (is_stopping_) throw shutting_down();
    if (request.word == "add" || request.word == "reset") return hand_to_compiler(client, std::move(request));
    if (request.word == "stop") {
      is_stopping_ = true;
      log("A client has asked the run to end");
      reply(client, {"ok"});
      return control_.stop();
    }
    if (request.word != "hello" && request.word != "list" && request.word != "describe" && request.word != "follow")
      throw ipc::Failure(ipc::Problem::protocol_error, fmt::format("there is no request '{}'", request.word));
    try {
      answer_question(client, request);
    } catch (...) {
      reply(client, failure_in_flight().message());
    }
    // The very first record is for this client too, so time must not start before its stream has been seen to.
    if (may_start_) return;
    has_compiler_ ? in_background([this] { allow_start(); }) : allow_start();
  }

  void answer_question(ClientId client, const ipc::Message& request) {
    if (request.word == "hello") return reply(client, {"ok"});
    if (is_swapping_) throw ipc::Failure(ipc::Problem::busy, "the plan is being replaced");
    if (request.word == "list") {
      std::string bytes;
      for (const ipc::StreamInfo& stream : catalog_.list()) bytes += ipc::encoded(ipc::stream_message(stream));
      return sockets_->answer(client, bytes + ipc::encoded({"ok"}));
    }

    const Catalog::Entry stream = catalog_.describe(request.part(0));
    if (request.word == "describe") return reply(client, ipc::stream_message(stream.info));
    sockets_->subscribe(client, stream.topic, ipc::stream_message(stream.info),
                        std::max(settings_.lag_records, run::ticks_until(settings_.lag_seconds, stream.interval)));
    if (stream.is_available || stream.topic->is_ordered.exchange(true)) return;
    in_background([this, name = stream.info.name, topic = stream.topic] {
      try {
        if (ServedStream* const wanted = catalog_.find(name)) running_->admission().make_available(*wanted, host());
      } catch (const std::exception& error) {
        log(fmt::format("Cannot serve '{}': {}", abridged(name), error.what()));
        topic->is_ordered = false;
        sockets_->end_subscriptions(topic);
      }
    });
  }

  void in_background(std::function<void()> task) {
    if (is_stopping_) throw shutting_down();
    compilations_.post_in_background(std::move(task));
    has_compiler_ = true;
  }

  void hand_to_compiler(ClientId client, ipc::Message request) {
    const bool resets = request.word == "reset";
    if (resets && is_resetting_.exchange(true)) throw ipc::Failure(ipc::Problem::busy, "another reset is in progress");
    in_background([=, this, request = std::move(request)] {
      std::string answer;
      try {
        answer = resets ? reset(client, {request.part(0), request.part(1)}) : add(request.part(0));
      } catch (...) {
        const ipc::Failure failure = failure_in_flight();
        log(fmt::format("Refused {}: {}", resets ? "a new plan" : "an ad hoc statement", failure.what()));
        answer = ipc::encoded(failure.message());
      }
      if (resets) is_resetting_ = is_swapping_ = false;
      sockets_->answer(client, std::move(answer));
      allow_start();
    });
  }

  // The compiler's thread. `running_` changes only while this one waits for that.

  Admission::Host host() {
    return {[this](const std::function<void()>& task) { await(between_ticks(task)); }, registration_};
  }

  std::string add(const std::string& statement) {
    if (!running_) throw ipc::Failure(ipc::Problem::no_active_plan, "no active plan; load one with --reset");
    std::string answer;
    for (const std::string& warning : running_->admission().add(statement, host()))
      answer += ipc::encoded({"warning", {warning}});
    log("Ad hoc: " + abridged(statement, 400));
    return answer + ipc::encoded({"ok"});
  }

  std::string reset(ClientId client, SourceText text) {
    const std::string name = abridged(text.name, 400);
    ipc::Claims both = registration_.claims();
    std::string answer;
    const auto note = [&](const Diagnostic& each) { answer += ipc::encoded({"warning", {each.message}}); };
    const Job job =
        compile_new_plan(std::move(text), services_.deployment, first_.options, settings_.unrestricted, note);
    if (job.plan) {
      const ipc::Claims own = both;
      both.add(job_claims(job));
      registration_.claim(std::move(both));
      try {
        check_can_start(job, services_.deployment, own);
      } catch (...) {
        registration_.claim(own);
        throw;
      }
    }

    answer += ipc::encoded({"ok"});
    is_swapping_ = true;
    std::future<void> swapped = between_ticks([&] { swap_in(job); });
    if (swapped.wait_for(patience_for_swap) == std::future_status::timeout) sockets_->answer(client, answer);
    try {
      await(std::move(swapped));
    } catch (const std::exception& error) {
      if (is_stopping_) throw;
      services_.report(
          {.message = fmt::format("the new plan could not start, so the server is idle: {}", error.what())});
      announce(Job());
      throw;
    }
    announce(job);
    log("The plan is now " + name);
    return answer;
  }

  void announce(const Job& job) {
    registration_.claim(job_claims(job));
    registration_.announce(plan_path_of(job));
  }

  const Settings settings_;
  const Job first_;
  run::Control& control_;
  ipc::Registration registration_;
  const std::unique_ptr<SocketServer> sockets_;
  const Services services_;
  Catalog catalog_;
  /// Those of the live sources, on their way from one plan to the next.
  run::EarlierFeeds feeds_;
  std::unique_ptr<RunningPlan> running_;
  /// Replaced plans whose additions were still catching up. To destroy one is to wait for those.
  std::vector<std::unique_ptr<RunningPlan>> retired_;

  std::optional<run::Control::Clock::time_point> idle_until_;
  std::exception_ptr failure_;
  std::atomic<bool> may_start_;
  std::atomic<bool> is_resetting_ = false;
  std::atomic<bool> is_swapping_ = false;
  std::atomic<bool> is_stopping_ = false;

  TaskQueue tick_tasks_;
  /// Its thread has the signal mask of the socket server's.
  TaskQueue compilations_;
  bool has_compiler_ = false;
};

Server::Server(Settings settings, const pipeline::Deployment& deployment, Job job, run::Control& control, Report report,
               Report log)
    : state_(std::make_unique<State>(std::move(settings), deployment, std::move(job), control, std::move(report),
                                     std::move(log))) {}

Server::~Server() = default;

run::Summary Server::serve() { return state_->serve(); }

void check_files_are_free(const plan::Plan& plan, const run::Storing& storing) {
  ipc::check_files_are_free(claims_of(plan, storing));
}

} // namespace rql::server
