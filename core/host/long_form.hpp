// The long form of a stream: a row for each position of each record, with the position and then each channel's value.
#pragma once

#include <rql/axis.hpp>

#include "core/value/records.hpp"

namespace rql::host {

class LongForm {
public:
  /// Some records in that form. All the rows of a record have its index.
  struct Rows {
    std::vector<std::byte> bytes;
    std::vector<std::uint8_t> valid;
    std::vector<std::int64_t> indices;

    value::Records records() const { return {0, indices.size(), bytes.data(), valid.empty() ? nullptr : valid.data()}; }
  };

  /// Without an axis, the slots are one channel along their numbers. Throws Error(Fault::usage) if the slots of a
  /// channel are not of one type.
  LongForm(const std::string& stream, const value::Schema& schema, const std::optional<SlotAxis>& axis);

  const value::Schema& schema() const { return schema_; }
  /// The rows that each record gives.
  std::size_t length() const { return length_; }

  /// Of `count` records from the one at `first` on.
  Rows rows_of(const value::Records& records, const std::int64_t* indices, std::size_t first, std::size_t count) const;

private:
  SlotAxis axis_;
  std::size_t length_;
  value::Schema schema_;
};

} // namespace rql::host
