#include "placement.hpp"

#include <algorithm>
#include <cmath>

namespace rql::csv {
namespace {

/// Beyond these a leap is likelier a clock that was set, or the wrong unit, than a pause in the recording.
constexpr double most_missing_records = 1e7;
constexpr double ten_years = 10 * 365 * 86400.0;

double rounded(double seconds) { return std::round(seconds * 1e9) / 1e9; }

} // namespace

Placement::Placement(const SourceFile& file, const Settings& settings, RowStream& rows)
    : file_(file), settings_(settings), rows_(rows), interval_(file.interval().to_double()),
      replaced_(file, "{} rows in all were replaced by a later row with the same index") {}

std::size_t Placement::read(RecordBuffer& records) {
  const std::size_t record_bytes = file_.record_bytes();
  const std::size_t slots = file_.slots().size();
  std::size_t count = 0;
  while (count == 0) {
    const Run run = rows_.peek();
    if (run.count == 0) {
      if (!rows_.has_ended()) break;
      give_until(held_index_ + 1, records, count);
      replaced_.finish();
      break;
    }
    for (std::size_t row = 0; row < run.count; ++row, rows_.take(1)) {
      const Instant& stamp = *run.stamps[row].time;
      const Instant time = first_ ? rows_.layout().time->following(last_, stamp) : stamp;
      const FilePosition position{run.lines_before + run.stamps[row].line,
                                  static_cast<std::int64_t>(rows_.layout().time->index) + 1};
      if (!first_) last_ = *(first_ = time);
      if (const std::string fault = fault_of(time); !fault.empty()) {
        if (settings_.bad_rows == BadRows::skip) {
          rows_.skip_bad_row(fault, position);
          continue;
        }
        give_until(held_index_ + 1, records, count);
        if (count != 0) return count;
        throw SourceError(fault, position);
      }
      const std::int64_t index = index_of(time);
      if (!give_until(index, records, count)) return count;
      if (index == held_index_)
        replaced_.add(format("this row has the index {}, as the row before it has, and the later row wins\n"
                             "if that is common, the declared interval is too long, or 'time_unit' is wrong",
                             index),
                      position);
      held_bytes_.assign(run.bytes + row * record_bytes, run.bytes + (row + 1) * record_bytes);
      held_valid_.assign(run.valid + row * slots, run.valid + (row + 1) * slots);
      held_index_ = index;
      last_ = time;
    }
  }
  return count;
}

std::string Placement::fault_of(const Instant& time) const {
  const double leap = (time - last_) * unit();
  if (leap < 0)
    return format("time runs backwards here, by {} s\n"
                  "to leave out rows until it has caught up: WITH (bad_rows = 'skip')\n"
                  "if the clock has started again, leave out the option 'time' to read the rows in order",
                  rounded(-leap));
  const double usual = std::min(most_missing_records * interval_, std::max(ten_years, 1e4 * interval_));
  if (leap <= settings_.longest_gap.value_or(usual) && (time - *first_) * unit() / interval_ < 1e18) return {};
  return format("time leaps here by {} s, which is {} records\n"
                "if the gap is real: WITH (longest_gap = {})\nif the times are not in seconds, give their 'time_unit'\n"
                "if this one time is wrong: WITH (bad_rows = 'skip')",
                rounded(leap), std::round(leap / interval_),
                Fraction::digits(static_cast<Fraction::Term>(std::ceil(leap))));
}

std::int64_t Placement::index_of(const Instant& time) const {
  // A time that is written halfway between two indices goes to the later, however it was rounded to binary.
  return static_cast<std::int64_t>((time - *first_) * unit() / interval_ + 0.5 + 1e-7);
}

bool Placement::give_until(std::int64_t index, RecordBuffer& records, std::size_t& count) {
  const std::size_t slots = file_.slots().size();
  if (next_ == held_index_ && next_ < index && count < records.capacity()) {
    std::ranges::copy(held_bytes_, records.bytes() + count * file_.record_bytes());
    std::ranges::copy(held_valid_, records.valid() + count * slots);
    ++count;
    ++next_;
  }
  if (next_ >= index) return true;
  const std::size_t gap = std::min(static_cast<std::size_t>(index - next_), records.capacity() - count);
  std::memset(records.valid() + count * slots, 0, gap * slots);
  count += gap;
  next_ += static_cast<std::int64_t>(gap);
  return next_ == index;
}

} // namespace rql::csv
