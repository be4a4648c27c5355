#include "apps/librql/table.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

#include <sys/mman.h>
#include <unistd.h>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/value/strided.hpp"

namespace rql::api {
namespace {

/// So much of the records stays in the nearest cache while each field is copied out of them.
constexpr std::size_t tile_bytes = 16 << 10;
constexpr std::size_t least_tile_records = 64;

/// Filling fresh memory is mostly page faults, and huge pages take away nearly all of them.
void ask_for_huge_pages(void* block, std::size_t bytes) {
  constexpr std::size_t worthwhile = 4 << 20;
  if (bytes < worthwhile) return;
  // The advice must take in the whole mapping, or it would split it, and growing it would then need a copy.
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(block) % ::sysconf(_SC_PAGESIZE);
  ::madvise(static_cast<std::byte*>(block) - into_page, bytes + into_page, MADV_HUGEPAGE);
}

template <class T>
void reallocate(T*& block, std::size_t bytes) {
  void* const moved = std::realloc(block, std::max<std::size_t>(bytes, 1));
  if (moved == nullptr) throw std::bad_alloc();
  block = static_cast<T*>(moved);
  ask_for_huge_pages(block, bytes);
}

std::int64_t memory_bytes() {
  static const std::int64_t bytes = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  return bytes;
}

/// Whether any of `slots` marks, which come every `stride` bytes, is that of a NULL.
bool has_null(const std::uint8_t* valid, std::size_t slots, std::size_t stride, std::size_t records) {
  for (std::size_t record = 0; record < records; ++record, valid += stride)
    if (std::find(valid, valid + slots, 0) != valid + slots) return true;
  return false;
}

} // namespace

Table::Table(std::shared_ptr<const Stream> of_stream, std::int64_t first_index)
    : RqlTable{}, stream_(std::move(of_stream)), record_bytes_(value::record_bytes(stream_->schema())),
      slots_(value::slot_count(stream_->schema())), values_(stream_->field_count), nulls_(stream_->field_count) {
  stream = stream_.get();
  first = first_index;
  values = values_.data();
  nulls = nulls_.data();
}

Table::~Table() {
  for (void* block : values_) std::free(block);
  for (std::uint8_t* block : nulls_) std::free(block);
}

void Table::reserve(std::int64_t records) {
  if (const std::shared_lock lock(mutex_); records <= capacity_) return;
  const std::unique_lock lock(mutex_);
  if (records > capacity_) resize(records);
}

void Table::put(const value::Records& records) {
  std::shared_lock lock(mutex_);
  if (!has_room_for(records)) {
    lock.unlock();
    make_room_for(records);
    lock.lock();
  }
  copy(records);
  const std::lock_guard counting(count_mutex_);
  count = std::max(count, records.first + static_cast<std::int64_t>(records.count) - first);
}

void Table::set_indices(std::vector<std::int64_t> all) {
  indices_ = std::move(all);
  indices = indices_.data();
}

void Table::trim() {
  if (count < capacity_ || capacity_ == 0) resize(count);
}

bool Table::has_room_for(const value::Records& records) const {
  if (records.first + static_cast<std::int64_t>(records.count) - first > capacity_) return false;
  if (records.valid == nullptr) return true;
  for (std::size_t field = 0, slot = 0; field < stream->field_count; slot += stream->fields[field++]->slots)
    if (nulls_[field] == nullptr && has_null(records.valid + slot, stream->fields[field]->slots, slots_, records.count))
      return false;
  return true;
}

void Table::make_room_for(const value::Records& records) {
  const std::unique_lock lock(mutex_);
  if (const std::int64_t needed = records.first + static_cast<std::int64_t>(records.count) - first; needed > capacity_)
    resize(std::max(needed, capacity_ + capacity_ / 2));
  if (records.valid == nullptr) return;
  for (std::size_t field = 0, slot = 0; field < stream->field_count; slot += stream->fields[field++]->slots) {
    const std::size_t width = stream->fields[field]->slots;
    if (nulls_[field] != nullptr || !has_null(records.valid + slot, width, slots_, records.count)) continue;
    nulls_[field] = static_cast<std::uint8_t*>(std::calloc(capacity_, width));
    if (nulls_[field] == nullptr) throw std::bad_alloc();
  }
}

void Table::resize(std::int64_t records) {
  // The system promises more memory than it has, and then kills the process that uses it.
  if (records > memory_bytes() / static_cast<std::int64_t>(std::max<std::size_t>(1, record_bytes_)))
    throw Error(
        Fault::run,
        fmt::format("{} records of '{}' would not fit in this machine's memory", records, abridged(stream->name)), {},
        {"make the stream VOLATILE if you do not need it, or run the input in parts"});
  for (std::size_t field = 0; field < stream->field_count; ++field) {
    const RqlField& shape = *stream->fields[field];
    reallocate(values_[field], records * shape.slots * shape.bytes);
    if (nulls_[field] == nullptr) continue;
    reallocate(nulls_[field], records * shape.slots);
    if (records > capacity_)
      std::fill(nulls_[field] + capacity_ * shape.slots, nulls_[field] + records * shape.slots, 0);
  }
  capacity_ = records;
}

void Table::copy(const value::Records& records) const {
  const std::size_t tile = std::max(least_tile_records, tile_bytes / std::max<std::size_t>(1, record_bytes_));
  for (std::size_t done = 0; done < records.count; done += tile) {
    const std::size_t rows = std::min(tile, records.count - done);
    const std::size_t row = records.first - first + done;
    const std::byte* from = records.bytes + done * record_bytes_;
    for (std::size_t field = 0, slot = 0; field < stream->field_count; ++field) {
      const std::size_t width = stream->fields[field]->slots;
      const std::size_t bytes = width * stream->fields[field]->bytes;
      value::copy_strided(from, static_cast<std::ptrdiff_t>(record_bytes_),
                          static_cast<std::byte*>(values_[field]) + row * bytes, static_cast<std::ptrdiff_t>(bytes),
                          bytes, rows);
      if (std::uint8_t* const marks = nulls_[field]; marks != nullptr && records.valid != nullptr)
        for (std::size_t each = 0; each < rows; ++each)
          for (std::size_t element = 0; element < width; ++element)
            marks[(row + each) * width + element] = records.valid[(done + each) * slots_ + slot + element] == 0 ? 1 : 0;
      from += bytes;
      slot += width;
    }
  }
}

} // namespace rql::api

void rql_table_free(RqlTable* table) { delete static_cast<rql::api::Table*>(table); }
