// The client of a server, for rql.connect. It is no part of <rql/librql.h>.
//
// Nothing here waits for records: Python waits on the descriptor itself, where it can hear Ctrl-C.
#include <fmt/core.h>
#include <rql/axis.hpp>

#include "apps/librql/boundary.hpp"
#include "apps/librql/table.hpp"
#include "apps/server/ipc/connection.hpp"
#include "apps/server/ipc/message.hpp"
#include "core/base/clock.hpp"

namespace rql::api {
namespace {

ipc::Instance instance_named(const char* name) {
  const std::vector<ipc::Instance> instances =
      ipc::answering_instances(name != nullptr ? std::optional<std::string>(name) : std::nullopt);
  if (instances.size() > 1)
    throw Error(Fault::usage, fmt::format("several instances are running: {}", ipc::titles(instances)), {},
                {"give the name of one"});
  return instances.front();
}

/// One request, and the records that have come in reply and have yet to be taken.
class Exchange {
public:
  Exchange(const char* server, const ipc::Message& request, std::chrono::milliseconds patience)
      : connection_(instance_named(server), request, patience) {}

  int descriptor() const { return connection_.descriptor(); }

  /// Waits until the server has described a stream, or said that it is done. Gives true for the first.
  bool await_stream(const Report& report) {
    ipc::Message reply = connection_.reply();
    for (; reply.word == "warning"; reply = connection_.reply())
      report({.severity = Severity::warning, .message = reply.part(0)});
    if (reply.word == "ok") return false;
    const ipc::StreamInfo info = ipc::stream_in(reply);
    const std::optional<Time> interval = parse_time(info.interval);
    if (!interval) throw ipc::Failure(ipc::Problem::protocol_error, "the server sent an interval that is no number");
    clock_ = {interval->seconds};
    stream_ = std::make_shared<Stream>(info.name, info.declared ? RQL_DECLARED_WITH_FILE : RQL_SELECTED, info.schema,
                                       interval->seconds, info.origin, axis_in_text(info.axis));
    table_ = std::make_unique<Table>(stream_, 0);
    return true;
  }

  std::int64_t held() const { return table_->count; }

  /// Adds the records that have arrived, until it holds `most`. Gives false once the server has sent its last.
  bool gather(std::int64_t most) {
    while (held() < most) {
      if (rest_.count == 0) {
        message_ = connection_.ready_reply();
        if (!message_) return true;
        if (message_->word == "end") return false;
        if (message_->word != "records") continue;
        rest_ = ipc::records_in(*message_, stream_->schema());
        set_clock(rest_.first, ipc::time_in(*message_));
      }
      hold(std::min<std::size_t>(rest_.count, most - held()));
    }
    return true;
  }

  std::unique_ptr<Table> take() {
    table_->set_clock(clock_);
    table_->trim();
    if (clock_) clock_.stretches = {clock_.stretches.back()};
    return std::exchange(table_, std::make_unique<Table>(stream_, 0));
  }

private:
  void hold(std::size_t count) {
    table_->put(value::Records{table_->end(), count, rest_.bytes, rest_.valid});
    for (std::int64_t& index : table_->add_indices(count)) index = rest_.first++;
    rest_.count -= count;
    rest_.bytes += count * value::record_bytes(stream_->schema());
    if (rest_.valid != nullptr) rest_.valid += count * value::slot_count(stream_->schema());
  }

  /// Times come rounded to the nanosecond, so only a greater difference means that the recording has paused.
  void set_clock(std::int64_t index, const std::optional<Time>& time) {
    if (!time) return;
    const Fraction::Term late = clock_ ? time->nanoseconds() - clock_.at(index).nanoseconds() : 0;
    if (!clock_ || late < -1 || late > 1) clock_.stretches.push_back({index, *time});
  }

  ipc::Connection connection_;
  std::shared_ptr<const Stream> stream_;
  Clock clock_;
  std::optional<ipc::Message> message_;
  /// The records of that message that are not in the table yet.
  value::Records rest_;
  std::unique_ptr<Table> table_;
};

Exchange& exchange_at(void* address) { return *static_cast<Exchange*>(address); }

} // namespace
} // namespace rql::api

using rql::api::attempt;
using rql::api::exchange_at;

/// A null name stands for the only server.
RQL_FOR_PYTHON RqlStatus rql_python_find_server(const char* name, RqlMessages* messages) {
  return attempt<RqlStatus>(messages, RQL_STOP, [&] {
    rql::api::instance_named(name);
    return RQL_OK;
  });
}

/// The request is a word, its parts and a null pointer.
RQL_FOR_PYTHON void* rql_python_ask(const char* server, const char* const* request, std::int64_t milliseconds,
                                    RqlMessages* messages) {
  return attempt<void*>(messages, nullptr, [&] {
    rql::ipc::Message message{*request};
    while (*++request != nullptr) message.parts.emplace_back(*request);
    return new rql::api::Exchange(server, message, std::chrono::milliseconds(milliseconds));
  });
}

RQL_FOR_PYTHON void rql_python_hang_up(void* exchange) { delete static_cast<rql::api::Exchange*>(exchange); }

RQL_FOR_PYTHON int rql_python_descriptor(void* exchange) { return exchange_at(exchange).descriptor(); }

/// Gives 1 for a stream, 0 if the server is done, and -1 for a failure.
RQL_FOR_PYTHON int rql_python_await_stream(void* exchange, RqlMessages* messages) {
  return attempt<int>(messages, -1, [&] { return exchange_at(exchange).await_stream(rql::api::report_to(messages)); });
}

/// Gives 1 if more may come, 0 at the end, and -1 for a failure. Each of the three sets `held`.
RQL_FOR_PYTHON int rql_python_gather(void* exchange, std::int64_t most, std::int64_t* held, RqlMessages* messages) {
  const int outcome = attempt<int>(messages, -1, [&] { return exchange_at(exchange).gather(most); });
  *held = exchange_at(exchange).held();
  return outcome;
}

RQL_FOR_PYTHON RqlTable* rql_python_take(void* exchange, RqlMessages* messages) {
  return attempt<RqlTable*>(messages, nullptr, [&] { return exchange_at(exchange).take().release(); });
}
