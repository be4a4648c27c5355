// What becomes of input that is not what the declaration promised.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "core/base/diagnostic.hpp"

namespace rql::input {

enum class OnBadValue {
  stop,  ///< The run fails.
  count, ///< It reads as NULL, and is counted.
  warn,  ///< RQL's own rule: it reads as NULL, and an empty source or an unfinished record is no fault at all.
};

/// The faults of one source. Threads may meet the same value more than once, and in any order.
class BadValues {
public:
  BadValues(OnBadValue policy, Report report) : policy_(policy), report_(std::move(report)) {}

  /// A bad value in or before a record. `identity` tells it from the others, and is the lower for an earlier one.
  void add(std::int64_t record, std::int64_t identity, const Diagnostic& fault);
  /// An empty source, or an unfinished record.
  void add_bad_end(Diagnostic fault);
  /// A sign that the declaration is mistaken, which no policy makes an error.
  void warn(Diagnostic suspicion) const;
  /// No record below this index will be read again, so a bad value before it that is the first can be reported.
  void settle(std::int64_t before);
  /// Says that the indices given to settle() are so much higher than the records' numbers in their file.
  void set_shift(std::int64_t shift) { shift_ = shift; }

  /// Nobody can correct what a sensor has sent and run the plan again, so its bad values never stop the run.
  void come_from_port() {
    is_from_port_ = true;
    if (policy_ == OnBadValue::stop) policy_ = OnBadValue::count;
  }

  /// Where warnings and notes go.
  const Report& report() const { return report_; }
  std::int64_t count() const { return count_; }

private:
  struct Earliest {
    std::int64_t record;
    std::int64_t identity;
    Diagnostic fault;
  };

  OnBadValue policy_;
  Report report_;
  std::mutex mutex_;
  std::int64_t count_ = 0;
  std::int64_t shift_ = 0;
  /// The record of each value that might be met again.
  std::unordered_map<std::int64_t, std::int64_t> unsettled_;
  std::size_t kept_when_last_settled_ = 0;
  std::optional<Earliest> earliest_;
  bool reported_ = false;
  bool is_from_port_ = false;
};

Diagnostic empty_source(const std::string& path);
Diagnostic unfinished_binary_record(const std::string& path, std::int64_t bytes, std::size_t record_bytes);

} // namespace rql::input
