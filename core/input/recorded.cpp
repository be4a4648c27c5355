// A file that a source reader decodes: by each thread for itself if the reader can jump, and otherwise once for all.
#include <algorithm>
#include <filesystem>
#include <mutex>
#include <utility>

#include <pthread.h>

#include "core/base/limits.hpp"
#include "core/input/record_queue.hpp"
#include "core/input/sources.hpp"

namespace rql::input {
namespace {

/// A file that decodes to no more than this is kept whole, so that wrapping never opens it again.
constexpr std::size_t small_bytes = 256 << 10;

Error shorter_than_promised(const Reading& reading) {
  return {Fault::io, "the file has fewer records than its header says", {reading.declaration.path}};
}

/// Readers open their files one at a time. A forked child gets a new lock, as it lacks the thread that may hold this.
std::mutex turn_to_open;
[[maybe_unused]] const int renewed_in_child =
    ::pthread_atfork(nullptr, nullptr, [] { std::construct_at(&turn_to_open); });

/// Empty if it has been deleted.
std::filesystem::path working_directory() {
  std::error_code ignored;
  return std::filesystem::current_path(ignored);
}

/// One thread's own reader of a file.
class JumpingCursor final : public Cursor {
public:
  /// `directory` was the working directory when the run began, and the file then began at the index `first_index`.
  JumpingCursor(const host::Reader& reader, const Reading& reading, const std::filesystem::path& directory,
                std::int64_t first_index, const host::Recording* counter)
      : reading_(reading), recording_(open(reader, directory, counter)) {
    if (recording_.timing().first_index != first_index)
      throw Error(Fault::io, "the oldest records were deleted while they were being read", {reading_.declaration.path});
  }

  value::Records read(std::int64_t first, std::size_t count) override {
    if (first != end_) recording_.seek(first);
    end_ = first + static_cast<std::int64_t>(count);
    const value::Records records = recording_.read(count);
    if (records.count < count) throw shorter_than_promised(reading_);
    return {first, count, records.bytes, records.valid};
  }

private:
  host::Recording open(const host::Reader& reader, const std::filesystem::path& directory,
                       const host::Recording* counter) {
    // A thread may join the run long after it began, when the program that embeds it has moved to another directory.
    host::Declaration declaration = reading_.declaration;
    if (working_directory() != directory) declaration.path = directory / declaration.path;
    const std::lock_guard lock(turn_to_open);
    return {reader,
            declaration,
            {.on_bad_value = [this](const Diagnostic& fault) { report(fault); },
             .options = reading_.options,
             .earlier = counter}};
  }

  /// Several threads may meet one bad value. It is known by its place, or failing that by what is said of it.
  void report(const Diagnostic& fault) const {
    constexpr int column_bits = 28;
    const auto line = static_cast<std::uint64_t>(fault.place.line);
    const std::uint64_t identity = fault.place.column > 0 ? (line << column_bits) + fault.place.column
                                                          : std::hash<std::string>()(fault.message) + line;
    reading_.bad_values.add(end_ - 1, static_cast<std::int64_t>(identity), fault);
  }

  const Reading& reading_;
  std::int64_t end_ = 0;
  host::Recording recording_;
};

/// A file whose header gives its length, or whose records one reader counts, no further than the run has come.
class Jumping final : public Source {
public:
  Jumping(const host::Reader& reader, const Reading& reading, std::int64_t length, std::int64_t first_index)
      : reader_(reader), reading_(reading), counted_{sizeof(RqlCount), length, length, 1}, first_index_(first_index) {}

  Jumping(const host::Reader& reader, const Reading& reading)
      : reader_(reader), reading_(reading),
        counter_(std::in_place, reader, reading.declaration,
                 host::Surroundings{.on_bad_value = [this](const Diagnostic& fault) { bad_end_ = fault; },
                                    .on_remark = reading.bad_values.report(),
                                    .options = reading.options}),
        first_index_(counter_->timing().first_index) {}

  const host::Recording& counter() const { return *counter_; }

  Supply reach(std::int64_t wanted) override {
    if (counted_.is_final == 0 && counted_.records < wanted) counted_ = counter_->count(wanted);
    return {counted_.records, counted_.is_final != 0};
  }
  double likely_length() const override { return static_cast<double>(counted_.likely); }
  std::optional<std::int64_t> file_length() const override {
    return counted_.is_final != 0 ? std::optional(counted_.likely) : std::nullopt;
  }
  std::unique_ptr<Cursor> cursor() override {
    return std::make_unique<JumpingCursor>(reader_, reading_, directory_, first_index_,
                                           counter_ ? &*counter_ : nullptr);
  }

  void check_end() override {
    if (reading_.at_end != AtEnd::stop || reading_.on_bad_value == OnBadValue::warn) return;
    reach(limits::records);
    if (bad_end_) reading_.bad_values.add_bad_end(*std::exchange(bad_end_, std::nullopt));
  }

private:
  const host::Reader& reader_;
  const Reading& reading_;
  std::optional<Diagnostic> bad_end_;
  std::optional<host::Recording> counter_;
  RqlCount counted_{};
  std::int64_t first_index_;
  std::filesystem::path directory_ = working_directory();
};

class Whole final : public Source {
public:
  explicit Whole(Batch records) : records_(std::move(records)) {}

  Supply reach(std::int64_t /*wanted*/) override { return {static_cast<std::int64_t>(records_.size()), true}; }
  std::unique_ptr<Cursor> cursor() override { return std::make_unique<WholeCursor>(records_); }

private:
  struct WholeCursor final : Cursor {
    explicit WholeCursor(const Batch& all) : records(all) {}
    value::Records read(std::int64_t first, std::size_t count) override { return records.view(first, first, count); }
    const Batch& records;
  };

  Batch records_;
};

class InOrder final : public SequentialSource {
public:
  InOrder(const host::Reader& reader, const Reading& reading)
      : SequentialSource(reading.declaration.schema, reading.declaration.path), reading_(reading),
        recording_(reader, reading.declaration,
                   {.on_bad_value = [this](const Diagnostic& fault) { report(fault); },
                    .on_remark = reading.bad_values.report(),
                    .threads = reading.threads}),
        opening_(reading.declaration.schema) {}

  const host::Recording& recording() const { return recording_; }

  std::optional<std::int64_t> file_length() const override { return file_length_; }

  /// Reads the first records ahead, and gives them if they are all that there is.
  std::optional<Batch> whole_if_small() {
    const std::size_t most = std::max<std::size_t>(2, small_bytes / opening_.record_bytes());
    opening_.append(recording_.read(most));
    return opening_.size() < most ? std::optional(opening_) : std::nullopt;
  }

private:
  Flow fetch(std::size_t most, Batch& batch) override {
    if (const auto at = static_cast<std::size_t>(next()); at < opening_.size()) {
      batch.append(opening_.view(0, at, std::min(most, opening_.size() - at)));
      return Flow::flowing;
    }
    batch.append(recording_.read(most, batch.room(most)));
    if (batch.size() == most) return Flow::flowing;
    if (reading_.at_end != AtEnd::wrap) return Flow::ended;
    if (batch.size() == 0 && next() == lap_start_) throw shorter_than_promised(reading_);
    lap_start_ = next() + static_cast<std::int64_t>(batch.size());
    if (!file_length_) file_length_ = lap_start_;
    recording_.seek(0);
    return Flow::flowing;
  }

  void report(const Diagnostic& fault) {
    if (lap_start_ == 0) reading_.bad_values.add(next(), faults_++, fault);
  }

  const Reading& reading_;
  std::int64_t lap_start_ = 0;
  std::optional<std::int64_t> file_length_;
  std::int64_t faults_ = 0;
  host::Recording recording_;
  Batch opening_;
};

} // namespace

std::unique_ptr<Source> recorded(const host::Reader& reader, const Reading& reading,
                                 std::vector<std::string>& other_files, host::Timing& timing) {
  std::unique_ptr<Source> source;
  if (reader.counts_records()) {
    auto counted = std::make_unique<Jumping>(reader, reading);
    other_files = counted->counter().other_files();
    timing = counted->counter().timing();
    source = std::move(counted);
  } else {
    auto in_order = std::make_unique<InOrder>(reader, reading);
    const host::Recording& header = in_order->recording();
    other_files = header.other_files();
    timing = header.timing();
    if (header.can_jump() && header.size())
      source = std::make_unique<Jumping>(reader, reading, *header.size(), timing.first_index);
    else if (std::optional<Batch> records = in_order->whole_if_small())
      source = std::make_unique<Whole>(std::move(*records));
    else
      return in_order;
  }
  if (source->reach(1).count == 0 && source->likely_length() == 0)
    reading.bad_values.add_bad_end(empty_source(reading.declaration.path));
  return source;
}

} // namespace rql::input
