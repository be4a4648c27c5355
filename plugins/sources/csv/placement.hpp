// The option `time`: each row goes to the index nearest to its time, counted from that of the first row.
#pragma once

#include "row_stream.hpp"

namespace rql::csv {

class Placement {
public:
  Placement(const SourceFile& file, const Settings& settings, RowStream& rows);

  std::size_t read(RecordBuffer& records);

private:
  /// Why a row cannot follow the one that is held, or "".
  std::string fault_of(const Instant& time) const;
  std::int64_t index_of(const Instant& time) const;
  double unit() const { return rows_.layout().time->unit.value_or(1); }

  /// Writes the records below `index`, as far as there is room, and tells whether that was all.
  bool give_until(std::int64_t index, RecordBuffer& records, std::size_t& count);

  const SourceFile& file_;
  const Settings& settings_;
  RowStream& rows_;
  double interval_;
  std::optional<Instant> first_;
  Instant last_;
  /// The latest row, which waits because another may yet have its index.
  std::vector<char> held_bytes_;
  std::vector<std::uint8_t> held_valid_;
  std::int64_t held_index_ = -1;
  /// The index of the next record to be given.
  std::int64_t next_ = 0;
  Tally replaced_;
};

} // namespace rql::csv
