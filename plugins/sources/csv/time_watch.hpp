// Without the option `time`, a row's position is its time. This warns, once, if a column of times says otherwise.
#pragma once

#include "row_stream.hpp"

namespace rql::csv {

class TimeWatch {
public:
  TimeWatch(const SourceFile& file, const RowStream& rows) : file_(file), rows_(rows) {}

  /// Takes note of the first records of a run.
  void see(const Run& run, std::size_t count);
  void finish();

private:
  struct Sighting {
    Instant time;
    std::int64_t index;
    std::int64_t line;
  };

  void settle_unit();
  void check(const Sighting& row);

  const SourceFile& file_;
  const RowStream& rows_;
  std::int64_t next_ = 0;
  /// The first rows, which show the usual step.
  std::vector<Sighting> opening_;
  bool is_settled_ = false;
  std::optional<Instant> latest_;
  bool is_done_ = false;
  /// In seconds. If it cannot be told, as with a counter, only a step far from the usual one is a sign.
  std::optional<double> unit_;
  double usual_step_ = 0;
  Sighting last_{};
};

} // namespace rql::csv
