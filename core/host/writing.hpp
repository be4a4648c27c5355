// A writer at work on one file.
#pragma once

#include <mutex>
#include <set>

#include <rql/export_file.hpp>

#include "core/base/clock.hpp"
#include "core/host/file_plugins.hpp"
#include "core/host/long_form.hpp"
#include "core/host/writers.hpp"
#include "core/host/written_options.hpp"

namespace rql::host {

/// What is known of a stream, whether it is being computed or was stored.
struct StreamFacts {
  std::string name;
  value::Schema schema;
  /// 0 if an artifact does not tell it.
  Fraction interval;
  std::optional<SlotAxis> axis = {};
  /// Null or empty if the records have no dates. It outlives the writing, and may be set right until the first records.
  const Clock* clock = nullptr;
  /// The index of the first record, and if it is known the one after the last.
  std::int64_t first = 0;
  std::optional<std::int64_t> end = {};
  /// Whether it has records only at some indices.
  bool is_sparse = false;
};

struct WritingTask {
  /// The file that the user named, and the one that is written in its stead. Both are empty for printing.
  std::string destination = {};
  std::string path = {};
  StreamFacts stream;
  bool wants_time = false;
  bool is_filtered = false;
  /// Whether the writer is given the stream in its long form.
  bool is_long = false;
  WrittenOptions options = {};
};

/// Each call adds what the writer appends to `out`, and throws Error if the writer fails.
class Writing {
public:
  /// The task must outlive it. The sample is some of the first records, or none, and `indices` has one for each.
  Writing(const Writer& writer, const WritingTask& task, const value::Records& sample, const std::int64_t* indices,
          Report report, std::string& out);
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

  void write_rows(const value::Records& rows, const std::int64_t* indices, std::string& out);
  void warn(const Diagnostic& warning);

  const RqlWriter& writer_;
  std::string library_;
  const WritingTask& task_;
  std::optional<LongForm> long_form_;
  SlotList slots_;
  std::optional<detail::AxisForAbi> axis_;
  Options options_;
  Report report_;
  std::mutex warning_;
  std::set<std::string> warned_;
  void* state_ = nullptr;
};

} // namespace rql::host
