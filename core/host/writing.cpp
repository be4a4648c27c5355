#include "core/host/writing.hpp"

#include <exception>

#include <rql/option.hpp>

#include "core/host/clock_texts.hpp"
#include "core/host/names.hpp"
#include "core/host/plugin_call.hpp"

namespace rql::host {
namespace {

/// The rows of one record share an index, which only a table of lines can hold.
std::optional<LongForm> long_form_for(const RqlWriter& writer, const WritingTask& task) {
  if (!task.is_long) return std::nullopt;
  if (writer.is_parallel == 0 && !task.destination.empty())
    throw Error(Fault::usage, fmt::format("the writer '{}' cannot take a row for each position", writer.name),
                {task.destination}, {"export a table, such as a .csv or a .jsonl"});
  return LongForm(task.stream.name, task.stream.schema, task.stream.axis);
}

} // namespace

/// The host's side of the C interface, for one call of the writer.
class Writing::Call : public RqlExport {
public:
  Call(Writing& writing, std::string& out)
      : RqlExport{}, writing_(writing), out_(out), mark_("writer", writing.writer_.name, writing.library_) {
    const WritingTask& task = writing.task_;
    size = sizeof(RqlExport);
    destination = task.destination.c_str();
    path = task.path.c_str();
    slots = writing.slots_.data();
    slot_count = writing.slots_.size();
    interval = {static_cast<std::int32_t>(task.stream.interval.numerator()),
                static_cast<std::int32_t>(task.stream.interval.denominator())};
    wants_time = task.wants_time ? 1 : 0;
    is_filtered = task.is_filtered ? 1 : 0;
    option = [](RqlExport* call, RqlText name) {
      return option_value(static_cast<Call*>(call)->writing_.options_, name);
    };
    append = guard<&Call::take_bytes>;
    warn = guard<&Call::take_warning>;
    fail = guard<&Call::take_failure>;
    has_clock = task.stream.clock != nullptr && *task.stream.clock ? 1 : 0;
    clock = guard<&Call::give_clock>;
    clock_text = guard<&Call::give_clock_text>;
    next_stretch = guard<&Call::give_next_stretch>;
    stream = task.stream.name.c_str();
    first_index = task.stream.first;
    end_index = task.stream.end.value_or(-1);
    axis = writing.axis_ ? &*writing.axis_ : nullptr;
  }

  void check(RqlStatus status) const {
    if (stopped_) std::rethrow_exception(stopped_);
    if (status != RQL_OK)
      throw Error(Fault::run,
                  fmt::format("writer '{}' ({}) failed: it stopped without giving a reason", writing_.writer_.name,
                              writing_.library_),
                  {destination});
  }

private:
  template <auto take, class... Arguments>
  static RqlStatus guard(RqlExport* call, Arguments... arguments) noexcept {
    Call& self = *static_cast<Call*>(call);
    try {
      if (!self.stopped_) (self.*take)(arguments...);
    } catch (...) {
      self.stopped_ = std::current_exception();
    }
    return self.stopped_ ? RQL_STOP : RQL_OK;
  }

  void take_bytes(RqlText bytes) { out_.append(bytes.data, bytes.size); }
  void take_warning(RqlText message) { writing_.warn(to_diagnostic({message, {}, 0, 0}, destination)); }
  void take_failure(RqlText message) {
    Diagnostic failure = to_diagnostic({message, {}, 0, 0}, destination);
    failure.message = fmt::format("writer '{}' failed: {}", writing_.writer_.name, failure.message);
    throw Error(Fault::run, {failure});
  }

  const Clock& stream_clock() {
    if (has_clock == 0) take_failure(detail::to_abi("it asked for the clock of a stream that has none"));
    return *writing_.task_.stream.clock;
  }
  void give_clock(std::int64_t index, RqlTime* time) { *time = detail::time_to_abi(stream_clock().at(index)); }
  void give_next_stretch(std::int64_t index, std::int64_t* next) {
    const std::vector<ClockStretch>& stretches = stream_clock().stretches;
    const auto found = std::ranges::upper_bound(stretches, index, {}, &ClockStretch::index);
    *next = found != stretches.end() ? found->index : -1;
  }
  void give_clock_text(std::int64_t index, char* text, std::size_t* length) {
    if (!texts_) texts_.emplace(stream_clock());
    *length = texts_->at(index).copy(text, RQL_TIME_TEXT_BYTES);
  }

  Writing& writing_;
  std::optional<ClockTexts> texts_;
  std::string& out_;
  PluginCall mark_;
  std::exception_ptr stopped_;
};

Writing::Writing(const Writer& writer, const WritingTask& task, const value::Records& sample,
                 const std::int64_t* indices, Report report, std::string& out)
    : writer_(writer.descriptor()), library_(writer.library), task_(task), long_form_(long_form_for(writer_, task)),
      slots_(long_form_ ? long_form_->schema() : task_.stream.schema),
      options_(typed_options(fmt::format("the writer '{}'", writer_.name), items_of(writer_.options), task_.options,
                             {task_.destination})),
      report_(std::move(report)) {
  if (task_.stream.axis && !long_form_) axis_.emplace(*task_.stream.axis);
  RqlRows rows{sizeof(RqlRows), sample.count, indices, sample.bytes, sample.valid};
  LongForm::Rows first_record;
  if (long_form_ && sample.count > 0) {
    first_record = long_form_->rows_of(sample, indices, 0, 1);
    rows = {sizeof(RqlRows), long_form_->length(), first_record.indices.data(), first_record.bytes.data(),
            first_record.records().valid};
  }
  Call call(*this, out);
  if (sample.count > 0) call.sample = &rows;
  const RqlStatus status = writer_.open(&call, &state_);
  try {
    call.check(status);
  } catch (...) {
    if (status == RQL_OK) writer_.close(state_);
    throw;
  }
}

Writing::~Writing() {
  const PluginCall mark("writer", writer_.name, library_);
  writer_.close(state_);
}

void Writing::write(const value::Records& records, const std::int64_t* indices, std::string& out) {
  if (!long_form_) return write_rows(records, indices, out);
  const std::size_t at_once = 4096 / long_form_->length() + 1;
  for (std::size_t first = 0; first < records.count; first += at_once) {
    const LongForm::Rows rows = long_form_->rows_of(records, indices, first, std::min(at_once, records.count - first));
    write_rows(rows.records(), rows.indices.data(), out);
  }
}

void Writing::write_rows(const value::Records& rows, const std::int64_t* indices, std::string& out) {
  if (rows.count == 0) return;
  const RqlRows given{sizeof(RqlRows), rows.count, indices, rows.bytes, rows.valid};
  Call call(*this, out);
  call.check(writer_.write(&call, state_, &given));
}

void Writing::finish(std::string& out) {
  Call call(*this, out);
  call.check(writer_.finish(&call, state_));
}

void Writing::warn(const Diagnostic& warning) {
  const std::scoped_lock lock(warning_);
  if (warned_.insert(warning.message).second)
    report_({Severity::warning, warning.place, warning.message, warning.help});
}

} // namespace rql::host
