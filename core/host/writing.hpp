// A writer at work on one file.
#pragma once

#include <mutex>
#include <set>

#include "core/base/clock.hpp"
#include "core/host/file_plugins.hpp"
#include "core/host/writers.hpp"
#include "core/host/written_options.hpp"

namespace rql::host {

struct WritingTask {
  /// The file that the user named, and the one that is written in its stead.
  std::string destination;
  std::string path;
  value::Schema schema;
  Fraction interval;
  bool wants_time = false;
  bool is_filtered = false;
  WrittenOptions options = {};
  /// Null or empty if the records have no dates. It outlives the writing, and may be set right until the first write.
  const Clock* clock = nullptr;
};

/// Each call adds what the writer appends to `out`, and throws Error if the writer fails.
class Writing {
public:
  Writing(const Writer& writer, WritingTask task, Report report, std::string& out);
  Writing(const Writing&) = delete;
  Writing& operator=(const Writing&) = delete;
  ~Writing();

  /// Whether write() may be called on several threads at once, in any order.
  bool is_parallel() const { return writer_.is_parallel != 0; }

  /// `indices` has one for each record.
  void write(const value::Records& records, const std::int64_t* indices, std::string& out);
  void finish(std::string& out);

private:
  class Call;

  void warn(const Diagnostic& warning);

  const RqlWriter& writer_;
  std::string library_;
  WritingTask task_;
  SlotList slots_;
  Options options_;
  Report report_;
  std::mutex warning_;
  std::set<std::string> warned_;
  void* state_ = nullptr;
};

} // namespace rql::host
