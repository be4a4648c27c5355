#include "core/storage/artifact_writer.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "core/storage/label.hpp"
#include "core/storage/names.hpp"

namespace rql::storage {
namespace {

/// Trimming fewer bytes than this from an index frees no room on a disk.
constexpr std::int64_t least_trimmed_bytes = 4096;

constexpr std::int64_t flush_step_bytes = 8 << 20;
constexpr std::int64_t least_reserved_bytes = 1 << 20;
constexpr std::int64_t most_reserved_ahead = 32 << 20;

File create_data_file(const Output& output, const Destination& destination, const std::string& name) {
  if (has_corrections(output.profile)) destination.create(name + corrections_suffix);
  return destination.create(name);
}

} // namespace

void create_empty_artifact(const Output& output, const Destination& destination, const std::string& name) {
  create_data_file(output, destination, output.retention ? segment_name(name, 0) : name);
  File index = destination.create(name + index_suffix);
  index.write_at(0, std::string(index_layout::header_bytes, '\0'));
  set_timing_attribute(index, {output.interval, output.first});
  index.close();
}

ArtifactWriter::ArtifactWriter(const Output& output, Destination destination, std::string name, Publishing publishing,
                               bool keep_open, const std::optional<Contents>& earlier)
    : output_(output), destination_(std::move(destination)), name_(std::move(name)), index_name_(name_ + index_suffix),
      publishing_(publishing), record_bytes_(static_cast<std::int64_t>(value::record_bytes(output.schema))),
      flags_(describe(output).flags), index_(flags_) {
  if (earlier) resume(*earlier);
  if (!keep_open) return;
  index_file_ = destination_.open(index_name_);
  if (!output.retention) data_ = destination_.open(name_);
}

void ArtifactWriter::resume(const Contents& earlier) {
  totals_.earlier_records = earlier.records;
  segments_ = earlier.segments;
  const std::int64_t newest = *segments_.rbegin();
  const std::int64_t before_newest = output_.retention ? newest * output_.retention->capacity : 0;
  const std::string name = output_.retention ? segment_name(name_, newest) : name_;
  destination_.open(name).resize((earlier.records - before_newest) * record_bytes_);
  const bool has_index = status_of(destination_.path(index_name_)).has_value();
  index_.resume(has_index ? destination_.open(index_name_) : destination_.create(index_name_), earlier.records);
  index_the_rest(earlier);
  flush_index();
}

void ArtifactWriter::index_the_rest(const Contents& earlier) {
  const std::size_t fields = output_.schema.size();
  const std::int64_t capacity = output_.retention ? output_.retention->capacity : INT64_MAX;
  const std::int64_t chunk = (std::int64_t{1} << 20) / std::max<std::int64_t>(record_bytes_, 1) + 1;
  for (std::int64_t at = index_.records(); at < earlier.records; at = index_.records()) {
    const std::int64_t count = std::min({chunk, earlier.records - at, capacity - at % capacity});
    if (!earlier.is_indexed_first || !segments_.contains(at / capacity)) {
      index_.add(at, NullRuns(flags_, count, {}));
      continue;
    }
    std::vector<std::byte> bytes(count * record_bytes_);
    std::vector<std::uint8_t> valid(count * fields, 1);
    destination_.open(output_.retention ? segment_name(name_, at / capacity) : name_)
        .read_at(at % capacity * record_bytes_, bytes.data(), bytes.size());
    for (std::int64_t row = 0; row < count; ++row)
      doubt_zeros(output_.schema, bytes.data() + row * record_bytes_, &valid[row * fields]);
    index_.add(at, NullRuns(flags_, fields, {at, static_cast<std::size_t>(count), bytes.data(), valid.data()}));
  }
}

void ArtifactWriter::write(const value::Records& records) {
  if (records.count == 0) return;
  const std::int64_t position = records.first - output_.first + totals_.earlier_records;
  // The index goes first: data that it did not cover would show its NULLs as zeros.
  index(position, records);
  if (output_.retention) return write_segments(position, records);
  if (data_) reserve_through((position + static_cast<std::int64_t>(records.count)) * record_bytes_);
  File opened = data_ ? File() : destination_.open(name_);
  const File& data = data_ ? data_ : opened;
  const std::int64_t offset = position * record_bytes_;
  const std::int64_t size = static_cast<std::int64_t>(records.count) * record_bytes_;
  data.write_at(offset, records.bytes, size);
  // The disk then works while the run computes, and the wait at the end is only for the last part.
  if (destination_.is_durable && (offset + size) / flush_step_bytes > offset / flush_step_bytes) data.start_flush();
  opened.close();
  destination_.wrote(name_);
}

void ArtifactWriter::index(std::int64_t position, const value::Records& records) {
  NullRuns runs(flags_, output_.schema.size(), records);
  const bool in_place = publishing_ == Publishing::in_place;
  const std::lock_guard lock(mutex_);
  if (position < index_.records() || (in_place && position > index_.records()))
    throw std::logic_error("records of '" + output_.stream + "' were stored out of order");
  totals_.records += runs.records();
  totals_.nulls += runs.nulls();
  index_.add(position, std::move(runs));
  if (in_place || index_.is_worth_flushing()) flush_index();
}

/// A file system finds room for megabytes at once much faster than page by page, which it does with the file locked.
void ArtifactWriter::reserve_through(std::int64_t byte) {
  const auto end = static_cast<std::int64_t>(std::min(output_.likely_records * static_cast<double>(record_bytes_),
                                                      static_cast<double>(byte + most_reserved_ahead)));
  const std::lock_guard lock(mutex_);
  if (byte <= reserved_bytes_ || end - reserved_bytes_ < least_reserved_bytes) return;
  data_.reserve(reserved_bytes_, end - reserved_bytes_);
  reserved_bytes_ = end;
}

void ArtifactWriter::flush_index() {
  File opened = index_file_ ? File() : destination_.open(index_name_);
  index_.flush(index_file_ ? index_file_ : opened);
  opened.close();
  destination_.wrote(index_name_);
}

// The entries of deleted records become one run, so the format and the positions stay as they are. Looking only when
// the file has doubled keeps the cost of a record constant. The last look leaves bytes that do not depend on when the
// others were.
void ArtifactWriter::trim_index(bool at_the_end) {
  if (!output_.retention || output_.retention->segments == 0) return;
  if (!at_the_end && index_.bytes() < 2 * considered_bytes_ + least_trimmed_bytes) return;
  flush_index();
  const File old = destination_.open(index_name_);
  const std::int64_t deleted = std::min(*segments_.begin() * output_.retention->capacity, index_.records());
  if (trimmed_ || index_.bytes_before(old, deleted) >= least_trimmed_bytes) {
    // A killed run leaves this file behind for the next one to replace.
    const std::string spare = fmt::format("{}{:x}{}", private_prefix, std::hash<std::string>()(name_), index_suffix);
    File fresh = destination_.create(spare);
    fresh.allow(old.status().access);
    if (const auto timing = timing_attribute(old)) set_timing_attribute(fresh, *timing);
    index_.rewrite(old, fresh, deleted);
    rename_file(destination_.path(spare), destination_.path(index_name_));
    destination_.wrote(index_name_);
    if (index_file_) index_file_ = std::move(fresh);
    trimmed_ = true;
  }
  considered_bytes_ = index_.bytes();
}

std::int64_t ArtifactWriter::oldest_kept(std::int64_t newest) const {
  const std::int64_t kept = output_.retention->segments;
  return kept == 0 ? 0 : std::max<std::int64_t>(newest - kept + 1, 0);
}

void ArtifactWriter::write_segments(std::int64_t position, const value::Records& records) {
  const std::int64_t capacity = output_.retention->capacity;
  const std::int64_t end = position + static_cast<std::int64_t>(records.count);
  const std::lock_guard lock(mutex_);
  // A segment that these or later records have already pushed out is never written.
  const std::int64_t oldest = oldest_kept(std::max(*segments_.rbegin(), (end - 1) / capacity));
  for (std::int64_t at = std::max(position, oldest * capacity); at < end;) {
    const std::int64_t count = std::min(end - at, capacity - at % capacity);
    const std::string name = segment_name(name_, at / capacity);
    const bool fresh = segments_.insert(at / capacity).second;
    File segment = fresh ? create_data_file(output_, destination_, name) : destination_.open(name);
    segment.write_at(at % capacity * record_bytes_, records.bytes + (at - position) * record_bytes_,
                     count * record_bytes_);
    segment.close();
    destination_.wrote(name);
    at += count;
  }
  for (; *segments_.begin() < oldest; segments_.erase(segments_.begin())) {
    // The data goes last, because a run that continues after a kill looks for nothing else.
    const std::string name = segment_name(name_, *segments_.begin());
    remove_file(destination_.path(name + corrections_suffix));
    remove_file(destination_.path(name));
  }
  trim_index(false);
}

void ArtifactWriter::finish() {
  if (index_.has_gap()) throw std::logic_error("some records of '" + output_.stream + "' were never stored");
  if (const std::int64_t size = totals_.records * record_bytes_; reserved_bytes_ > size) data_.resize(size);
  flush_index();
  trim_index(true);
}

void ArtifactWriter::close() {
  index_file_.close();
  data_.close();
}

void ArtifactWriter::check_presence() const {
  const std::optional<FileStatus> data = data_ ? status_of(destination_.path(name_)) : std::nullopt;
  if (status_of(destination_.path(index_name_)) && (!data_ || (data && data->id == data_.status().id))) return;
  throw Error(Fault::io, fmt::format("the files of '{}' were deleted or moved while the run was writing them",
                                     joined(destination_.directory, name_)));
}

Totals ArtifactWriter::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

} // namespace rql::storage
