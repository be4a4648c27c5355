#include "core/host/long_form.hpp"

#include <cstring>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"

namespace rql::host {

LongForm::LongForm(const std::string& stream, const value::Schema& schema, const std::optional<SlotAxis>& axis)
    : axis_(axis.value_or(SlotAxis{})), length_(value::slot_count(schema) / static_cast<std::size_t>(axis_.channels)) {
  schema_.push_back({axis_.unit == "Hz" ? "hz" : axis_.unit == "s" ? "seconds" : "position", {Type::float64}});
  std::size_t slot = 0;
  for (const value::Field& field : schema)
    for (std::int64_t element = 0; element < field.count; ++element, ++slot) {
      const std::size_t channel = slot / length_;
      if (slot % length_ == 0)
        schema_.push_back({!axis_.channel_names.empty() ? axis_.channel_names[channel]
                           : axis_.channels == 1        ? stream
                                                        : fmt::format("{}_{}", stream, channel),
                           field.shape});
      if (field.shape != schema_.back().shape)
        throw Error(
            Fault::usage,
            fmt::format("the slots of '{}' cannot share a column, since '{}' is not of the type of the one before",
                        abridged(stream), abridged(field.name)),
            {}, {"give them one type, as with to_double(a[_])"});
    }
}

LongForm::Rows LongForm::rows_of(const value::Records& records, const std::int64_t* indices, std::size_t first,
                                 std::size_t count) const {
  const std::size_t row_bytes = value::record_bytes(schema_);
  const std::size_t columns = schema_.size();
  Rows rows{std::vector<std::byte>(count * length_ * row_bytes),
            std::vector<std::uint8_t>(records.valid != nullptr ? count * length_ * columns : 0, 1),
            std::vector<std::int64_t>(count * length_)};
  for (std::size_t row = 0; row < rows.indices.size(); ++row) {
    const double position = axis_.position(row % length_);
    std::memcpy(&rows.bytes[row * row_bytes], &position, sizeof position);
    rows.indices[row] = indices[first + row / length_];
  }

  const std::byte* from = records.bytes + first * length_ * (row_bytes - sizeof(double));
  std::size_t slot = first * length_ * (columns - 1);
  for (std::size_t record = 0; record < count; ++record)
    for (std::size_t column = 1, offset = sizeof(double); column < columns; ++column) {
      const auto bytes = static_cast<std::size_t>(schema_[column].shape.bytes());
      for (std::size_t row = record * length_; row < (record + 1) * length_; ++row, ++slot, from += bytes) {
        std::memcpy(&rows.bytes[row * row_bytes + offset], from, bytes);
        if (records.valid != nullptr) rows.valid[row * columns + column] = records.valid[slot];
      }
      offset += bytes;
    }
  return rows;
}

} // namespace rql::host
