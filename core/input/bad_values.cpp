#include "core/input/bad_values.hpp"

#include <fmt/core.h>

#include "core/base/remedy.hpp"

namespace rql::input {
namespace {

Error refusal(Diagnostic fault) {
  fault.severity = Severity::error;
  fault.remedies.push_back({Request::bad_values_as_null, "to go on regardless, use {}"});
  return {Fault::run, {std::move(fault)}};
}

} // namespace

void BadValues::add(std::int64_t record, std::int64_t identity, const Diagnostic& fault) {
  if (policy_ == OnBadValue::stop) throw refusal(fault);
  const std::lock_guard lock(mutex_);
  if (unsettled_.emplace(identity, record).second) ++count_;
  if (!reported_ && (!earliest_ || identity < earliest_->identity)) earliest_ = {record, identity, fault};
}

void BadValues::add_bad_end(Diagnostic fault) {
  if (policy_ == OnBadValue::stop) throw refusal(std::move(fault));
  if (policy_ == OnBadValue::warn) return;
  const std::lock_guard lock(mutex_);
  ++count_;
  warn(std::move(fault));
}

void BadValues::warn(Diagnostic suspicion) const {
  suspicion.severity = Severity::warning;
  report_(suspicion);
}

void BadValues::settle(std::int64_t before) {
  const std::lock_guard lock(mutex_);
  if (unsettled_.size() > 2 * kept_when_last_settled_) {
    std::erase_if(unsettled_, [&](const auto& entry) { return entry.second + shift_ < before; });
    kept_when_last_settled_ = unsettled_.size();
  }
  if (reported_ || !earliest_ || earliest_->record + shift_ >= before) return;
  reported_ = true;
  earliest_->fault.severity = Severity::warning;
  earliest_->fault.help.emplace_back(
      is_from_port_ ? "the run goes on: a bad value reads as NULL, and a line that is no record may be left out"
                    : "it reads as NULL, and so will any other bad value in this source");
  report_(earliest_->fault);
}

Diagnostic empty_source(const std::string& path) { return {.place = {path}, .message = "the source is empty"}; }

Diagnostic unfinished_binary_record(const std::string& path, std::int64_t bytes, std::size_t record_bytes) {
  return {.place = {path},
          .message = fmt::format("the last record is unfinished: record {} has {} of its {} bytes",
                                 bytes / record_bytes, bytes % record_bytes, record_bytes),
          .help = {"the file is read as raw binary; check the declared types, or end its name in .txt if it is text"}};
}

} // namespace rql::input
