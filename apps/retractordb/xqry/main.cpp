// The program `xqry`: RetractorDB's client, which follows, describes and adds to the streams of a running plan.
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <thread>

#include <fmt/core.h>

#include "apps/common/console.hpp"
#include "apps/common/standard_output.hpp"
#include "apps/common/stop_signals.hpp"
#include "apps/retractordb/stop_key.hpp"
#include "apps/retractordb/xqry/listings.hpp"
#include "apps/retractordb/xqry/options.hpp"
#include "apps/retractordb/xretractor/config.hpp"
#include "apps/server/ipc/connection.hpp"
#include "apps/server/ipc/limits.hpp"
#include "core/base/clock.hpp"
#include "core/present/printable.hpp"
#include "core/run/output.hpp"

namespace rql::cli {
namespace {

using Action = XqryOptions::Action;
using Clock = run::Control::Clock;
using ipc::Problem;
using std::chrono::milliseconds;

enum ExitCode {
  failure = 1,
  not_found = 2,
  client_failure = 4,
  no_server = 10,
  conflicting_options = 22,
  no_data = 61,
  no_subscription = 63,
  refused = 71,
  timed_out = 110,
  server_stopping = 125,
};

/// What --jsonl calls a problem, and the exit code that it has in any other format.
std::pair<const char*, ExitCode> outcome_of(Problem problem, Action action) {
  const ExitCode rejection = action == Action::add ? not_found : refused;
  switch (problem) {
  case Problem::stream_not_found: return {"stream_not_found", not_found};
  case Problem::no_active_plan: return {"no_active_plan", not_found};
  case Problem::server_stopping: return {"server_stopping", server_stopping};
  case Problem::server_no_response: return {"server_no_response", timed_out};
  case Problem::no_server: return {"communication_error", no_server};
  case Problem::lagging:
  case Problem::disconnected: return {"disconnected", client_failure};
  case Problem::protocol_error: return {"protocol_error", action == Action::hello ? refused : client_failure};
  case Problem::refused:
  case Problem::busy: break;
  }
  return action == Action::follow ? std::pair("client_queue_missing", no_subscription)
                                  : std::pair("communication_error", rejection);
}

/// The options of the gnuplot writer, from "X,Y" or "X,YMIN,YMAX".
host::WrittenOptions plot_frame(std::string_view text, bool right_to_left) {
  constexpr std::int64_t widest_plot = 1'000'000;
  std::vector<std::int64_t> numbers;
  bool is_valid = true;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(",:", start), text.size());
    const auto outcome = std::from_chars(text.data() + start, text.data() + end, numbers.emplace_back());
    is_valid &= outcome.ec == std::errc() && outcome.ptr == text.data() + end;
    start = end + 1;
  }
  if (numbers.size() == 2) numbers.insert(numbers.begin() + 1, 0);
  if (!is_valid || numbers.size() != 3 || numbers[0] < 1 || numbers[0] > widest_plot || numbers[1] >= numbers[2])
    throw Error(
        Fault::usage, fmt::format("--gnuplot: '{}' is not X,Y or X,YMIN,YMAX", abridged(text)), {},
        {fmt::format("give whole numbers, with X from 1 to {} and YMIN, by default 0, below YMAX", widest_plot)});
  return {{"width", std::to_string(numbers[0])},
          {"bottom", std::to_string(numbers[1])},
          {"top", std::to_string(numbers[2])},
          {"right_to_left", right_to_left ? "true" : "false"}};
}

class Xqry {
public:
  void run(int argc, const char* const* argv) {
    CommandLine line("xqry",
                     "Follows, describes and adds to the streams of a running xretractor or 'rql run --serve'.");
    options_.add_to(line.top());
    line.top().on_run([this] { execute(); });
    line.run(argc, argv);
  }

  int exit_code() const { return exit_code_; }

  int explain(const Error& error) const {
    if (const auto* const known = dynamic_cast<const ipc::Failure*>(&error)) return explain_failure(*known);
    complain(error.what());
    for (const std::string& help : error.diagnostics().front().help) print_aside("  help: " + help + '\n');
    if (const Place& place = error.diagnostics().front().place; place.line > 0)
      print_aside(fmt::format("  at {}:{}:{}\n", place.file, place.line, place.column));
    return dynamic_cast<const UnusableOptions*>(&error) != nullptr ? conflicting_options : client_failure;
  }

private:
  static void complain(const std::string& text) { print_aside("xqry: " + present::printable(text, "\n") + '\n'); }

  void fail(ExitCode code, const std::string& text) {
    complain(text);
    exit_code_ = code;
  }

  int explain_failure(const ipc::Failure& error) const {
    const auto [name, code] = outcome_of(error.problem(), action_);
    const std::string subject = code == no_server                             ? "IPC: "
                                : options_.stream()                           ? *options_.stream() + ": "
                                : action_ == Action::add && code == not_found ? "bad rcv: "
                                : action_ == Action::reset && code == refused ? "plan reload refused at reset-commit: "
                                                                              : "";
    complain(subject + error.what());
    if (!options_.jsonl) return code;
    std::fputs(xqry::error_event(name, error.what()).c_str(), stdout);
    return failure;
  }

  void execute() {
    action_ = options_.action();
    try {
      if (options_.gnuplot) frame_ = plot_frame(*options_.gnuplot, options_.right_to_left);
      if (options_.server && *options_.server != ipc::unnamed) ipc::check_instance_name(*options_.server);
    } catch (const Error& error) {
      throw UnusableOptions(error.diagnostics());
    }
    settings_ = read_configuration(options_.config);

    switch (action_) {
    case Action::none: return fail(failure, "no command is given; see 'xqry --help'");
    case Action::bus: return list_instances();
    case Action::hello: return hello();
    case Action::list: return list_streams();
    case Action::describe: return describe();
    case Action::follow: return follow();
    case Action::add: return command({"add", {*options_.adhoc}});
    case Action::reset: return reset();
    case Action::stop: return command({"stop"});
    }
  }

  /// Under -w, tries again for as long as a server may take to start.
  void await(const std::function<void()>& attempt) const {
    const Clock::time_point deadline = Clock::now() + std::chrono::seconds(settings_.startup_seconds);
    while (true) {
      try {
        return attempt();
      } catch (const ipc::Failure& error) {
        if (!options_.waits_for_server) throw;
        if (Clock::now() >= deadline)
          throw ipc::Failure(Problem::no_server,
                             fmt::format("after {} seconds of waiting: {}", settings_.startup_seconds, error.what()));
        std::this_thread::sleep_until(
            std::min(Clock::now() + milliseconds(settings_.startup_poll_milliseconds), deadline));
      }
    }
  }

  const ipc::Instance& instance() {
    if (!instance_) await([&] { instance_ = route(options_); });
    return *instance_;
  }

  ipc::Connection ask(const ipc::Message& request) {
    return {instance(), request, milliseconds(10 * settings_.reply_centiseconds)};
  }

  /// For a request whose only result is that it is done.
  void command(const ipc::Message& request) {
    ipc::Connection connection = ask(request);
    ipc::Message reply = connection.reply();
    for (; reply.word == "warning"; reply = connection.reply()) complain("warning: " + reply.part(0));
    if (reply.word != "ok") throw ipc::Failure(Problem::protocol_error, "the server's reply makes no sense");
  }

  void hello() {
    command({"hello"});
    if (options_.jsonl) print(xqry::pong_event());
  }

  void list_instances() const {
    std::vector<ipc::Instance> instances;
    await([&] {
      instances = ipc::live_instances();
      if (instances.empty() && options_.waits_for_server) throw ipc::Failure(Problem::no_server, "no live instance");
    });
    if (instances.empty()) complain("no live xretractor instance");
    print(options_.yaml ? xqry::instances_yaml(instances) : xqry::instances_table(instances));
  }

  void list_streams() {
    ipc::Connection connection = ask({"list"});
    std::vector<ipc::StreamInfo> streams;
    for (ipc::Message reply; (reply = connection.reply()).word != "ok";) streams.push_back(ipc::stream_in(reply));
    print(options_.jsonl    ? xqry::streams_event(streams)
          : options_.yaml   ? xqry::streams_yaml(streams)
          : streams.empty() ? "no active plan\n"
                            : xqry::streams_table(streams));
  }

  void describe() {
    const ipc::StreamInfo stream = ipc::stream_in(ask({"describe", {*options_.detail}}).reply());
    print(options_.jsonl  ? xqry::schema_event(stream)
          : options_.yaml ? xqry::stream_yaml(stream)
                          : xqry::stream_table(stream));
  }

  void reset() {
    const std::string& path = *options_.reset;
    std::string text;
    try {
      text = SourceText::read(path, ipc::limits::plan_bytes).text;
    } catch (const Error& error) {
      return fail(not_found, error.what());
    }
    command({"reset", {std::filesystem::absolute(path).lexically_normal().string(), std::move(text)}});
    print(fmt::format("Plan accepted by the server and scheduled for loading: {}\n", path));
  }

  /// The name of the writer that prints records, and its options.
  std::pair<std::string_view, host::WrittenOptions> form() const {
    if (options_.jsonl) return {"events", {}};
    if (options_.graphite) return {"graphite", {}};
    if (options_.influxdb) return {"influxdb", {}};
    if (options_.gnuplot) return {"gnuplot", frame_};
    return {"raw", {{"hide_nulls", options_.hides_nulls ? "true" : "false"}}};
  }

  enum class Ending { limit, server, silence, user };

  void follow() {
    const Ending ending = receive();
    if (options_.jsonl && ending == Ending::silence) {
      print(xqry::error_event("idle_timeout", "no record came within the idle timeout"));
      fail(failure, *options_.stream() + ": no record came within the idle timeout");
    } else if (options_.jsonl) {
      if (ending != Ending::user)
        print(xqry::end_event(ending == Ending::limit ? "limit" : "server_stopped_or_reloaded"));
    } else if (received_ == 0) {
      fail(no_data, *options_.stream() + ": no data in stream");
    }
    if (options_.kill && ending == Ending::limit) stop_unless_gone();
  }

  /// The run may have ended by itself with the last record.
  void stop_unless_gone() {
    try {
      command({"stop"});
    } catch (const ipc::Failure& error) {
      if (error.problem() == Problem::server_no_response) throw;
    }
  }

  /// In milliseconds, or 0 for no limit. The time until the stream's next record is due is no silence, and that of a
  /// sparse stream may be due at any time.
  std::int64_t longest_silence(const ipc::StreamInfo& stream) const {
    if (stream.is_sparse) return 0;
    const std::optional<Time> interval = parse_time(stream.interval);
    if (settings_.silence_milliseconds == 0 || !interval) return settings_.silence_milliseconds;
    return settings_.silence_milliseconds + static_cast<std::int64_t>((interval->seconds * 1000).ceil());
  }

  Ending receive() {
    ipc::Connection connection = ask({"follow", {*options_.stream()}});
    const ipc::StreamInfo stream = ipc::stream_in(connection.reply());
    const auto [writer, writer_options] = form();
    run::Output printer(run::bundled_writer("xqry", writer),
                        {.name = stream.name, .schema = stream.schema, .interval = 0, .is_sparse = stream.is_sparse},
                        {.writer_options = writer_options}, nullptr, report);
    run::Output::Draft draft(stream.schema);
    const milliseconds silence(options_.jsonl ? options_.idle_timeout.value_or(0) : longest_silence(stream));

    run::Control control;
    const StopSignals signals(control);
    std::optional<StopKey> key;
    if (!options_.needs_ctrl_c && options_.limit == 0 && !options_.jsonl) key.emplace(control);
    StandardOutput output(control);
    if (options_.jsonl) output.write(xqry::schema_event(stream));
    printer.print_to([&](std::string_view text) { output.write(text); });
    printer.open();
    const std::size_t record_bytes = value::record_bytes(stream.schema);
    const std::size_t slots = value::slot_count(stream.schema);
    for (Clock::time_point heard = Clock::now(); !control.must_end();) {
      const std::optional<ipc::Message> message = next_message(connection);
      if (!message) {
        if (silence.count() > 0 && Clock::now() >= heard + silence) return Ending::silence;
        control.wait(connection.descriptor(), silence.count() > 0 ? std::optional(heard + silence) : std::nullopt);
        continue;
      }
      if (message->word != "records") return Ending::server;
      const value::Records records = ipc::records_in(*message, stream.schema);
      for (std::size_t i = 0; i < records.count && !control.must_end(); ++i) {
        const value::Records one{records.index(i), 1, records.bytes + i * record_bytes,
                                 records.valid != nullptr ? records.valid + i * slots : nullptr};
        printer.prepare(one, draft);
        printer.take(one, draft);
        if (++received_ == options_.limit) return Ending::limit;
      }
      heard = Clock::now();
    }
    return Ending::user;
  }

  /// Outside JSON Lines, losing the server ends a subscription as silence would.
  std::optional<ipc::Message> next_message(ipc::Connection& connection) const {
    try {
      return connection.ready_reply();
    } catch (const ipc::Failure& error) {
      if (options_.jsonl || error.problem() == Problem::protocol_error) throw;
      complain(fmt::format("{}: {}", *options_.stream(), error.what()));
      return ipc::Message{"end"};
    }
  }

  XqryOptions options_;
  Action action_ = Action::none;
  host::WrittenOptions frame_;
  Configuration settings_;
  std::optional<ipc::Instance> instance_;
  std::int64_t received_ = 0;
  int exit_code_ = 0;
};

} // namespace
} // namespace rql::cli

int main(int argc, char** argv) {
  rql::cli::Xqry program;
  const int code = rql::cli::exit_code_of([&] { program.run(argc, argv); },
                                          [&](const rql::Error& error) { return program.explain(error); });
  return code != 0 ? code : program.exit_code();
}
