#include "core/storage/artifact_writer.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/storage/descriptor.hpp"
#include "core/storage/extended_attributes.hpp"
#include "core/storage/names.hpp"

namespace rql::storage {
namespace {

/// How much of a staged index is held back before it is written.
constexpr std::size_t index_buffer_bytes = std::size_t{64} << 10;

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

ArtifactWriter::ArtifactWriter(const Output& output, Destination destination, std::string name, Mode mode)
    : output_(output), destination_(std::move(destination)), name_(std::move(name)), mode_(mode),
      record_bytes_(value::record_bytes(output.schema)), flags_(describe(output).flags), index_(flags_) {
  if (!mode.keep_open) return;
  index_file_ = destination_.open(name_ + index_suffix);
  if (!output.retention) data_ = destination_.open(name_);
}

void ArtifactWriter::write(const value::Records& records) {
  if (records.count == 0) return;
  const std::int64_t position = records.first - output_.first;
  // The index goes first: data that it did not cover would show its NULLs as zeros.
  index(position, records);
  if (output_.retention) return write_segments(position, records);
  const std::int64_t offset = position * record_bytes_;
  const std::int64_t size = records.count * record_bytes_;
  if (data_ && mode_.publishing == Publishing::staged) huge_pages_.prepare(data_, offset, offset + size);
  File opened = data_ ? File() : destination_.open(name_);
  (data_ ? data_ : opened).write_at(offset, records.bytes, size);
  opened.close();
}

void ArtifactWriter::index(std::int64_t position, const value::Records& records) {
  NullRuns runs(flags_, output_.schema.size(), records);
  const bool in_place = mode_.publishing == Publishing::in_place;
  const std::lock_guard lock(mutex_);
  if (position < index_.joined().records() || (in_place && position > index_.joined().records()))
    throw std::logic_error("records of '" + output_.stream + "' were stored out of order");
  index_.add(position, std::move(runs));
  if (in_place || index_.joined().entries().size() >= index_buffer_bytes) flush_index();
}

void ArtifactWriter::flush_index() {
  File opened = index_file_ ? File() : destination_.open(name_ + index_suffix);
  index_.flush(index_file_ ? index_file_ : opened);
  opened.close();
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
    at += count;
  }
  for (; *segments_.begin() < oldest; segments_.erase(segments_.begin())) {
    const std::string name = segment_name(name_, *segments_.begin());
    remove_file(destination_.path(name));
    remove_file(destination_.path(name + corrections_suffix));
  }
}

void ArtifactWriter::finish() {
  if (index_.has_gap()) throw std::logic_error("some records of '" + output_.stream + "' were never stored");
  flush_index();
  index_file_.close();
  if (huge_pages_.used()) data_.resize(index_.joined().records() * record_bytes_);
  data_.close();
}

Totals ArtifactWriter::totals() const {
  const std::lock_guard lock(mutex_);
  return {index_.joined().records(), index_.joined().nulls()};
}

} // namespace rql::storage
