// What a writer is given: the file to write with its stream's description, and the records.
#pragma once

#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <rql/abi/writer.h>
#include <rql/axis.hpp>
#include <rql/clock.hpp>
#include <rql/option.hpp>
#include <rql/types.hpp>

namespace rql {

/// One value of a record. An array `a` of two or more is the slots a_0, a_1 and so on.
struct ExportSlot {
  std::string name;
  Shape shape;
  /// Where it starts in a record.
  std::size_t offset = 0;
};

class RecordBatch;

namespace detail {

/// Unwinds a writer that the host has stopped. It is no std::exception, so that an author's handlers let it by.
struct WritingStopped {};

} // namespace detail

/// The stream and the file of an export. It outlives the writer.
class ExportFile {
public:
  explicit ExportFile(RqlExport& request)
      : destination_(request.destination), path_(request.path),
        interval_(request.interval.numerator, request.interval.denominator), wants_time_(request.wants_time != 0),
        is_filtered_(request.is_filtered != 0), has_clock_(request.has_clock != 0), stream_(request.stream),
        first_index_(request.first_index), end_index_(request.end_index), axis_(detail::axis_from_abi(request.axis)) {
    for (std::size_t i = 0; i < request.slot_count; ++i) {
      const RqlSlot& slot = request.slots[i];
      const Shape shape{Type{slot.type}, static_cast<std::int64_t>(slot.length)};
      slots_.push_back({std::string(detail::from_abi(slot.name)), shape, record_bytes_});
      record_bytes_ += static_cast<std::size_t>(shape.bytes());
    }
  }

  /// The file that the user named. It is there for its extension: do not open it.
  const std::string& destination() const { return destination_; }

  /// An empty file that will take the destination's place, for a writer that does not use ExportOutput::append.
  const std::string& path() const { return path_; }

  /// Whether the bytes are printed, so that there is no file. Only a bundled writer is asked for that.
  bool is_printed() const { return path_.empty(); }

  const std::string& stream() const { return stream_; }
  const std::optional<SlotAxis>& axis() const { return axis_; }

  /// The index of the first record, and if it is known the one after the last. They serve for layout, and may be wrong.
  std::int64_t first_index() const { return first_index_; }
  std::optional<std::int64_t> end_index() const { return end_index_ >= 0 ? std::optional(end_index_) : std::nullopt; }

  const std::vector<ExportSlot>& slots() const { return slots_; }
  std::size_t record_bytes() const { return record_bytes_; }

  /// The seconds between records.
  Fraction interval() const { return interval_; }

  /// The time of a record, in seconds.
  double time_of(std::int64_t index) const {
    return static_cast<double>(index) * static_cast<double>(static_cast<std::int32_t>(interval_.numerator())) /
           static_cast<double>(static_cast<std::int32_t>(interval_.denominator()));
  }

  /// Whether the user asked for the times, with --time.
  bool wants_time() const { return wants_time_; }

  /// Whether some records may be left out, by --where.
  bool is_filtered() const { return is_filtered_; }

  /// Whether the records have dates, which ExportOutput gives.
  bool has_clock() const { return has_clock_; }

private:
  std::string destination_;
  std::string path_;
  std::vector<ExportSlot> slots_;
  std::size_t record_bytes_ = 0;
  Fraction interval_;
  bool wants_time_;
  bool is_filtered_;
  bool has_clock_;
  std::string stream_;
  std::int64_t first_index_;
  std::int64_t end_index_;
  std::optional<SlotAxis> axis_;
};

/// Where a writer's bytes and warnings go. It lasts for one call, so do not keep it.
class ExportOutput {
public:
  explicit ExportOutput(RqlExport& request) : request_(request) {}

  /// Adds bytes to the end of the file.
  void append(std::string_view bytes) { check(request_.append(&request_, detail::to_abi(bytes))); }

  /// Says what the file cannot hold. The same words are shown only once. Lines after the first are advice.
  void warn(std::string_view message) { check(request_.warn(&request_, detail::to_abi(message))); }

  /// When a record was taken, if the file has a clock. A live run knows it only once there are records.
  Time clock(std::int64_t index) const {
    RqlTime time{};
    check(request_.clock(&request_, index, &time));
    return detail::time_from_abi(time).value_or(Time{});
  }

  /// The same in ISO 8601, as in "2024-03-01T09:00:00.250Z". It lasts until the next call.
  std::string_view clock_text(std::int64_t index) {
    std::size_t size = 0;
    check(request_.clock_text(&request_, index, clock_text_, &size));
    return {clock_text_, size};
  }

  /// In the writer's constructor, perhaps some of the first records, for layout. They will come again.
  std::optional<RecordBatch> sample(const ExportFile& file) const;

  /// The value of an option of this type. It is empty only if the default is "" and the user gave no other.
  template <class T>
  std::optional<T> option(std::string_view name) const {
    return detail::decode<T>(request_.option(&request_, detail::to_abi(name)));
  }

private:
  static void check(RqlStatus status) {
    if (status != RQL_OK) throw detail::WritingStopped{};
  }

  RqlExport& request_;
  char clock_text_[RQL_TIME_TEXT_BYTES] = {};
};

/// Some records, in the order of their indices. Rows count from 0 in each batch.
class RecordBatch {
public:
  RecordBatch(const ExportFile& file, const RqlRows& rows)
      : slots_(file.slots()), record_bytes_(file.record_bytes()), rows_(rows) {}

  std::size_t size() const { return rows_.count; }
  std::int64_t index(std::size_t row) const { return rows_.indices[row]; }

  bool has_nulls() const { return rows_.valid != nullptr; }
  bool is_null(std::size_t row, std::size_t slot) const {
    return has_nulls() && rows_.valid[row * slots_.size() + slot] == 0;
  }

  /// The value of a slot of any numeric type. It is 0 for a NULL, and for a STRING.
  double number(std::size_t row, std::size_t slot) const {
    switch (slots_[slot].shape.type) {
    case Type::byte: return get<std::uint8_t>(row, slot);
    case Type::integer: return get<std::int32_t>(row, slot);
    case Type::uint: return get<std::uint32_t>(row, slot);
    case Type::float32: return get<float>(row, slot);
    case Type::float64: return get<double>(row, slot);
    case Type::rational: {
      const auto ratio = get<Rational>(row, slot);
      return static_cast<double>(ratio.numerator) / ratio.denominator;
    }
    default: return 0;
    }
  }

  /// The value of a STRING. It is empty for a NULL, and for a number.
  std::string_view text(std::size_t row, std::size_t slot) const {
    const std::string_view padded(address(row, slot), static_cast<std::size_t>(slots_[slot].shape.length));
    return padded.substr(0, padded.find('\0'));
  }

  /// The value of a slot whose type is exactly T's.
  template <class T>
  T get(std::size_t row, std::size_t slot) const {
    T value;
    std::memcpy(&value, address(row, slot), sizeof value);
    return value;
  }

  /// For copying in bulk: the records back to back.
  std::string_view bytes() const { return {static_cast<const char*>(rows_.bytes), size() * record_bytes_}; }

private:
  const char* address(std::size_t row, std::size_t slot) const {
    return static_cast<const char*>(rows_.bytes) + row * record_bytes_ + slots_[slot].offset;
  }

  // It refers to little, so that a copy in a loop can stay in registers.
  std::span<const ExportSlot> slots_;
  std::size_t record_bytes_;
  RqlRows rows_;
};

inline std::optional<RecordBatch> ExportOutput::sample(const ExportFile& file) const {
  return request_.sample != nullptr ? std::optional(RecordBatch(file, *request_.sample)) : std::nullopt;
}

} // namespace rql
