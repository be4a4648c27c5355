#include "placement.hpp"

#include <algorithm>
#include <cmath>

namespace rql::csv {
namespace {

/// A time that is written halfway between two indices goes to the later, however it was rounded to binary.
constexpr double slack = 1e-7;

constexpr const char* several_series = "the rows belong to several series";

double shown(double seconds) { return std::round(seconds * 1e9) / 1e9; }

/// The shortest arc of a circle of length 1 that holds all the positions, of which the first is 0.
std::pair<double, double> arc_of(std::vector<double> positions) {
  for (double& position : positions) position -= std::floor(position);
  positions.push_back(1);
  std::ranges::sort(positions);
  std::pair arc(-1.0, 0.0);
  for (std::size_t i = 1; i < positions.size(); ++i)
    if (positions[i - 1] - (positions[i] - 1) < arc.second - arc.first) arc = {positions[i] - 1, positions[i - 1]};
  return arc;
}

template <class Real>
void add_to_mean(char* mean, const char* value, std::pair<double, double>& tally) {
  auto& [count, sum] = tally;
  Real real = 0;
  for (const char* const each : {static_cast<const char*>(mean), value}) {
    if (each == mean && count != 0) continue;
    std::memcpy(&real, each, sizeof real);
    sum += real;
    ++count;
  }
  real = static_cast<Real>(sum / count);
  std::memcpy(mean, &real, sizeof real);
}

} // namespace

// The first row's time is no better than any other, so the grid is laid through the middle of the jitter. Where that
// allows it, and for events, which keep no beat of their own, it is laid on whole multiples of the interval.
Grid::Grid(const TimeColumn& column, const Settings& settings)
    : rate((Fraction(1) / settings.interval).to_double()), start(column.start) {
  const std::vector<double>& times = column.opening;
  const bool may_move_rows = settings.duplicates == Duplicates::stop;
  if (may_move_rows) early = 0.75;
  if (may_move_rows && settings.is_live) late = 0.75;
  const double step = usual_step(times) * rate;
  if (step == 0) return;
  const double crowd = rows_per_stamp(times);
  is_coarse = may_move_rows && column.series.empty() && step > 1.1 && crowd > 1.1 && crowd > step / 3;
  if (is_coarse) {
    // The first tick has begun before the recording, unless it has its full share of rows.
    const auto second = std::ranges::find_if(times, [](double time) { return time > 0; });
    phase = std::clamp(std::round(*second * rate) - static_cast<double>(second - times.begin()), 0.0, std::round(step));
    if (*second * rate > 1.5 * step) phase = 0;
    early = 1.75 * step;
    late = std::max(0.75 * step, 1.0);
    if (start) start = *start + settings.interval * std::llround(phase);
    return;
  }
  std::vector<double> positions;
  for (const double time : times) positions.push_back(time * rate);
  const auto [low, high] = arc_of(std::move(positions));
  if (high - low < slack) return;
  const bool is_steady = times.size() >= 5 && high - low < 0.9 && step < 1.5;
  if (is_steady) phase = (low + high) / 2;
  if (!start) return;
  const Fraction wall = start->seconds + start->utc_offset;
  const Fraction shift = Fraction((wall / settings.interval + Fraction(1, 2)).floor()) * settings.interval - wall;
  const double multiple = shift.to_double() * rate;
  const bool are_events = step >= 1.5 && settings.time_column;
  if (are_events) phase = multiple;
  if (are_events || (is_steady && multiple >= low && multiple <= high)) start = *start + shift;
}

Placement::Placement(const SourceFile& file, const Settings& settings)
    : file_(file), settings_(settings), rows_(file, settings) {
  if (!settings.is_live && layout().feeds_slots && layout().time) grid_.emplace(column(), settings);
}

std::size_t Placement::read(char* bytes, std::uint8_t* valid, std::size_t capacity) {
  if (!std::exchange(has_begun_, true) && grid_ && goes_by_time_ && column().is_newest_first) rows_.reverse();
  bytes_ = bytes;
  valid_ = valid;
  const bool may_merge = settings_.time_column && (!settings_.is_live || settings_.duplicates > Duplicates::first);
  // A live source gives what it has at once, as the next row may be an error.
  for (room_ = capacity; room_ != 0 && (room_ == capacity || !settings_.is_live);) {
    if (const auto gap = static_cast<std::size_t>(end_ - next_ - (last_ ? 1 : 0)); gap != 0) {
      give(std::min(gap, room_));
    } else if (last_ && (has_ended_ || !may_merge)) {
      give_last();
    } else if (!advance()) {
      break;
    }
  }
  return capacity - room_;
}

void Placement::give(std::size_t count, const char* bytes, const std::uint8_t* valid) {
  const std::size_t slots = count * settings_.slots.size();
  valid_ = bytes != nullptr ? std::copy_n(valid, slots, valid_) : std::fill_n(valid_, slots, 0);
  if (bytes != nullptr) std::memcpy(bytes_, bytes, count * settings_.record_bytes());
  bytes_ += count * settings_.record_bytes();
  room_ -= count;
  next_ += static_cast<std::int64_t>(count);
}

void Placement::give_last() {
  if (last_) give(1, last_->bytes.data(), last_->valid.data());
  last_.reset();
}

Placement::TimedRow Placement::row_of(const Run& run, std::size_t row) const {
  const char* const bytes = run.bytes + row * settings_.record_bytes();
  const std::uint8_t* const valid = run.valid + row * settings_.slots.size();
  return {{bytes, bytes + settings_.record_bytes()},
          {valid, valid + settings_.slots.size()},
          column().following(last_time_, run.stamps[row], 1 / grid_->rate),
          {run.lines_before + run.stamps[row].line, static_cast<std::int64_t>(column().index) + 1}};
}

bool Placement::advance() {
  Run run = rows_.peek();
  if (run.count == 0) {
    if (!rows_.has_ended() || std::exchange(has_ended_, true)) return false;
    if (suspect_) settle_suspect(std::nullopt);
    end_ += blank_rows_;
    return true;
  }
  if (run.bytes == nullptr && suspect_) {
    settle_suspect(std::nullopt);
    return true;
  }
  if (run.bytes == nullptr) {
    (settings_.is_live || !grid_ ? end_ : blank_rows_) += static_cast<std::int64_t>(run.count);
    rows_.take(run.count);
    return true;
  }
  if (run.stamps != nullptr && !grid_) grid_.emplace(column(), settings_);
  run.count = std::min(run.count, room_);
  if (const std::size_t count = run.stamps != nullptr ? count_steady(run) : run.count; count != 0) {
    // Only under the option `time` does a last row wait, so the one that leaves has the room of the one that stays.
    const std::size_t given = settings_.time_column ? count - 1 : count;
    give_last();
    give(given, run.bytes, run.valid);
    end_ = next_;
    if (given < count) append(row_of(run, given), end_);
    rows_.take(count);
    return true;
  }
  TimedRow row = row_of(run, 0);
  if (suspect_) {
    settle_suspect(row.time);
    return true;
  }
  rows_.take(1);
  // Waiting for the next row makes a live record late, so there it takes a long gap to raise suspicion.
  const double gap = grid_->position(row.time) - static_cast<double>(end_);
  const bool is_wary = goes_by_time_ && (settings_.is_live || settings_.bad_rows == BadRows::skip);
  if (is_wary && (gap > (settings_.bad_rows == BadRows::skip ? 1 : 1000) || !fault_of(row.time).empty())) {
    suspect_ = std::move(row);
  } else {
    place(row);
  }
  return true;
}

std::size_t Placement::count_steady(const Run& run) {
  if (suspect_ || blank_rows_ != 0) return 0;
  const Grid& grid = *grid_;
  const bool may_repeat = column().period != 0 || settings_.zone != nullptr;
  // A row that comes hard on the heels of the last is not the next beat of a clock.
  const double least_step = grid.is_coarse ? 0 : 0.3 / grid.rate;
  const double late = grid.late - slack;
  double last = last_time_;
  auto index = static_cast<double>(end_);
  std::size_t row = 0;
  for (; row < run.count; ++row, ++index) {
    const double time = may_repeat ? column().following(last, run.stamps[row], 1 / grid.rate) : run.stamps[row].time;
    const double off = grid.position(time) - index;
    const bool is_next = off < late && (off >= -0.5 ? time >= last : off > -grid.early && time - last >= least_step);
    if (!is_next && !std::isnan(time)) break;
    if (is_next) last = time;
  }
  last_time_ = last;
  return row;
}

void Placement::place(const TimedRow& row) {
  const std::string fault = fault_of(row.time);
  const double position = std::isnan(row.time) ? static_cast<double>(end_ + blank_rows_) : grid_->position(row.time);
  const std::int64_t index = fault.empty() ? std::max<std::int64_t>(std::llround(position + slack), 0) : -1;
  if (!goes_by_time_ && (index < end_ || index > end_ + blank_rows_)) return contradict_position(row);
  if (!fault.empty()) throw SourceError(fault, row.position);
  index < end_ ? merge(row) : append(row, index);
  if (!std::isnan(row.time)) last_time_ = row.time;
  blank_rows_ = 0;
}

void Placement::settle_suspect(std::optional<double> next_time) {
  const TimedRow row = *std::exchange(suspect_, std::nullopt);
  const std::string fault = fault_of(row.time);
  if (fault.empty()) {
    const bool is_wild = next_time && *next_time >= last_time_ && *next_time < row.time;
    return is_wild ? refuse("this row's time is later than that of the next", row) : place(row);
  }
  const bool is_followed = next_time && *next_time >= row.time && *next_time - row.time <= settings_.longest_leap() &&
                           (row.time > last_time_ || *next_time <= last_time_);
  if (!is_followed || !settings_.is_live) return refuse(fault, row);
  file_.note("the clock has been set or has started again, so times now count from this row", row.position);
  file_.begin_stretch(end_);
  grid_->phase = row.time * grid_->rate - static_cast<double>(end_);
  last_time_ = row.time;
  place(row);
}

void Placement::merge(const TimedRow& row) {
  if (!last_ && settings_.duplicates == Duplicates::first) return;
  const auto refuse_duplicate = [&](const std::string& detail) {
    std::vector<Reading> readings;
    for (const char* const kept : {"first", "last", "mean"})
      readings.push_back({format("to keep the {}", kept), format("{}, duplicates = '{}'", column().options, kept)});
    const std::string fault =
        !column().series.empty()
            ? offer(several_series, column().series)
            : offer(format("this row has the index {}, as the row before it has{}\n"
                           "if that is common, the declared interval is too long, or 'time_unit' is wrong",
                           end_ - 1, detail),
                    readings);
    settings_.is_live ? refuse(fault, row) : throw SourceError(fault, row.position);
  };
  if (!last_) return refuse_duplicate("");
  std::vector<std::uint8_t>& valid = last_->valid;
  sums_.resize(row.valid.size());
  for (std::size_t i = 0; i < layout().columns.size(); ++i) {
    const auto slot = layout().columns[i].slot;
    if (!slot || row.valid[*slot] == 0 || (valid[*slot] != 0 && settings_.duplicates == Duplicates::first)) continue;
    const auto& [name, shape] = settings_.slots[*slot];
    char* const kept = &last_->bytes[settings_.offsets[*slot]];
    const char* const value = &row.bytes[settings_.offsets[*slot]];
    const bool is_mean = settings_.duplicates == Duplicates::mean;
    if (std::exchange(valid[*slot], 1) == 0 || settings_.duplicates == Duplicates::last) {
      std::memcpy(kept, value, shape.bytes());
    } else if (is_mean && shape.type == Type::float64) {
      add_to_mean<double>(kept, value, sums_[*slot]);
    } else if (is_mean && shape.type == Type::float32) {
      add_to_mean<float>(kept, value, sums_[*slot]);
    } else if (i != column().index && i != column().date_index && std::memcmp(kept, value, shape.bytes()) != 0) {
      if (!is_mean) return refuse_duplicate(format(", but another value for '{}'", name));
      if (shape.type != Type::string)
        throw SourceError(format("the field '{}' cannot hold a mean\ndeclare it as DOUBLE", name), row.position);
    }
  }
}

void Placement::append(const TimedRow& row, std::int64_t index) {
  give_last();
  last_ = row;
  end_ = index + 1;
  sums_.clear();
}

std::string Placement::fault_of(double time) const {
  const double leap = time - last_time_;
  const std::string& options = column().options;
  const double interval = 1 / grid_->rate;
  if (const auto& start = column().start; start && start->kind == Time::Kind::local && interval <= 3600 &&
                                          std::abs(std::abs(leap - interval) - 3600) < std::min(interval / 2, 60.0) &&
                                          may_change_clocks(std::llround(start->seconds.to_double() + time)))
    return offer(format("time goes {} by an hour here, as when the clocks change for daylight saving",
                        leap > interval ? "forward" : "back"),
                 {{"if they did, name the zone, as in", options + ", zone = 'Europe/Warsaw'"},
                  {"if they did not", options + ", zone = 'UTC'"}});
  const Reading skip{"to leave out such rows", options + ", bad_rows = 'skip'"};
  if (leap < 0) {
    std::vector<Reading> readings = column().series;
    readings.insert(readings.end(), {skip, by_position()});
    return offer(format("time runs backwards here, by {} s", shown(-leap)), readings);
  }
  if (!(leap > settings_.longest_leap() || grid_->position(time) > 1e18)) return {};
  return offer(
      format("time leaps here by {} s, which is {} records\n"
             "if the times are not in seconds, give their 'time_unit'",
             shown(leap), std::round(leap * grid_->rate)),
      {{"if the gap is real", format("{}, longest_gap = {}", options, std::llround(std::min(std::ceil(leap), 1e18)))},
       skip});
}

void Placement::contradict_position(const TimedRow& row) {
  std::vector<Reading> readings = column().series;
  std::string problem = several_series;
  if (readings.empty()) {
    problem = column().is_newest_first
                  ? "the newest row is first"
                  : format("this row's time is {} s after the first row's, but its position makes it {} s\n"
                           "if the declared interval may be wrong, 'rql declare' finds it",
                           shown(row.time), shown(static_cast<double>(end_ + blank_rows_) / grid_->rate));
    readings.push_back({"to place each row by its time", column().options});
  }
  readings.push_back(by_position());
  if (!settings_.is_live) stop(problem, readings, row.position);
  // At the start of a recording the declaration is likely at fault, and little is lost by stopping.
  constexpr std::int64_t opening_rows = 100;
  if (end_ < opening_rows && settings_.bad_rows <= BadRows::stop &&
      grid_->position(row.time) < static_cast<double>(end_))
    rows_.report_bad(
        {.kind = Event::Kind::bad_value, .row = 0, .message = offer(problem, readings), .position = row.position});
  file_.warn(offer("the times have left the rows' positions, so from here on they place the rows, and none is dropped",
                   {by_position()}),
             row.position);
  goes_by_time_ = true;
  suspect_ = row;
}

void Placement::refuse(const std::string& fault, const TimedRow& row) {
  if (!settings_.time_column) return append(row, end_);
  rows_.report_bad({.kind = Event::Kind::bad_value, .row = 0, .message = fault, .position = row.position});
}

} // namespace rql::csv
