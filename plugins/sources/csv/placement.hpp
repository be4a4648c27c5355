// Gives each row its index. With the option `time` that is the index nearest to its time. Without it, it is the row's
// position, and a column of times that says otherwise stops the run. A live recording must not end for that, so from
// there on its rows are placed by their times, and one that finds no room is kept at the next index.
#pragma once

#include "row_stream.hpp"

namespace rql::csv {

/// The instants at which the records lie, as the earliest rows show them.
struct Grid {
  Grid(const TimeColumn& column, const Settings& settings);

  /// A time as an index with a fraction.
  double position(double time) const { return time * rate - phase; }

  double rate;
  double phase = 0;
  /// A row takes the next index if its position is less than this far before or after it.
  double early = 0.5;
  double late = 0.5;
  /// Whether the clock ticks more slowly than the rows come, so that several in turn have one time.
  bool is_coarse = false;
  /// The time of index 0.
  std::optional<Time> start;
};

class Placement {
public:
  /// Throws SourceError, as does read().
  Placement(const SourceFile& file, const Settings& settings);

  const Layout& layout() const { return rows_.layout(); }
  std::optional<Time> start() const { return grid_ ? grid_->start : std::nullopt; }

  /// Writes the next records, and gives their number: 0 at the end, or while a live source has none.
  std::size_t read(char* bytes, std::uint8_t* valid, std::size_t capacity);

private:
  /// One row on its way to an index.
  struct TimedRow {
    std::vector<char> bytes;
    std::vector<std::uint8_t> valid;
    double time = 0;
    FilePosition position;
  };

  /// Writes records for the caller, which has room for them. Without bytes they are NULL.
  void give(std::size_t count, const char* bytes = nullptr, const std::uint8_t* valid = nullptr);
  void give_last();
  TimedRow row_of(const Run& run, std::size_t row) const;
  /// Places some more rows, once all before the last are given. Fails if there are none.
  bool advance();
  /// How many of a run's first rows simply take the next indices.
  std::size_t count_steady(const Run& run);
  void place(const TimedRow& row);
  void settle_suspect(std::optional<double> next_time);
  void merge(const TimedRow& row);
  void append(const TimedRow& row, std::int64_t index);

  /// Why a row cannot follow the last, or "".
  std::string fault_of(double time) const;
  void contradict_position(const TimedRow& row);
  void refuse(const std::string& fault, const TimedRow& row);
  const TimeColumn& column() const { return *layout().time; }

  const SourceFile& file_;
  const Settings& settings_;
  RowStream rows_;
  std::optional<Grid> grid_;
  bool has_begun_ = false;
  bool has_ended_ = false;
  bool goes_by_time_ = settings_.time_column.has_value();
  double last_time_ = 0;
  /// Rows without values since the last that had a time. They stand for records only as far as the times leave room.
  std::int64_t blank_rows_ = 0;
  /// A row whose time is out of line. The next shows whether it is wild, or the clock has really moved.
  std::optional<TimedRow> suspect_;

  /// Where the caller's next record goes, and for how many there is room.
  char* bytes_ = nullptr;
  std::uint8_t* valid_ = nullptr;
  std::size_t room_ = 0;
  /// The last row that is placed, until it is given. It waits while another row may yet be merged into it.
  std::optional<TimedRow> last_;
  /// The index of the next record to give, and the one after the last that is placed.
  std::int64_t next_ = 0;
  std::int64_t end_ = 0;
  /// For the mean: how many values each slot of the last record has had, and their sum.
  std::vector<std::pair<double, double>> sums_;
};

} // namespace rql::csv
