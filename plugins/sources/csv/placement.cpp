// Gives each row its index. With the option `time` that is the index nearest to its time. Without it, it is the row's
// position, and a column of times that says otherwise stops the run. A live recording must not end for that, so from
// there on its rows are placed by their times, and one that finds no room is kept at the next index.
//
// A row that is in doubt waits for the next, which shows whether the two share an index, whether its time is wild, or
// whether the clock was set.
#include <cmath>
#include <map>

#include "records.hpp"

namespace rql::csv {
namespace {

/// A time that is written halfway between two indices goes to the later, however it was rounded to binary.
constexpr double slack = 1e-7;

double shown(double seconds) { return std::round(seconds * 1e9) / 1e9; }

/// The instants at which the records lie, as the earliest rows show them.
///
/// The first row's time is no better than any other, so the grid is laid through the middle of the jitter. Where that
/// allows it, and for events, which keep no beat of their own, it is laid on whole multiples of the interval.
struct Grid {
  Grid(const TimeColumn& column, const Settings& settings)
      : rate((Fraction(1) / settings.interval).to_double()), least_step(0.3 / rate), start(column.start) {
    const std::vector<double>& times = column.opening;
    const bool may_move_rows = settings.duplicates == Duplicates::stop;
    if (may_move_rows) early = 0.75;
    if (may_move_rows && settings.is_live) late = 0.75;
    const double step = usual_step(times) * rate, crowd = rows_per_stamp(times);
    if (may_move_rows && column.series.empty() && step > 1.1 && crowd > 1.1 && crowd > step / 3) {
      // The clock ticks more slowly than the rows come. Its first tick may have begun before the recording.
      const auto second = std::ranges::find_if(times, [](double time) { return time > 0; });
      if (second != times.end() && *second * rate <= 1.5 * step) {
        const double missing = std::round(*second * rate) - static_cast<double>(second - times.begin());
        phase = std::clamp(missing, 0.0, std::round(step));
      }
      std::tie(early, late, least_step) = std::tuple(1.75 * step, std::max(0.75 * step, 1.0), 0);
      if (start) start = *start + settings.interval * std::llround(phase);
      return;
    }
    // The jitter is what the widest gap between the times leaves of one interval.
    std::set<double> offsets{0, 1};
    for (const double time : times) offsets.insert(time * rate - std::floor(time * rate));
    double low = -1, high = 0;
    for (auto each = offsets.begin(), next = std::next(each); next != offsets.end(); each = next++)
      if (*each - (*next - 1) < high - low) std::tie(low, high) = std::pair(*next - 1, *each);
    if (step == 0 || high - low < slack) return;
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

  /// Whether a row takes the index that is due. One that comes hard on the heels of the last is no beat of a clock.
  bool is_on_time(double time, double last, double due) const {
    const double off = time * rate - phase - due;
    return off < late - slack && (off >= -0.5 ? time >= last : off > -early && time - last >= least_step);
  }

  std::int64_t index_of(double time, double last, std::int64_t due) const {
    if (is_on_time(time, last, static_cast<double>(due))) return due;
    return std::llround(std::clamp(time * rate - phase + slack, 0.0, 1e18));
  }

  double rate;
  double phase = 0;
  /// How many intervals a row may be early or late, and the seconds by which an early one must follow the last.
  double early = 0.5;
  double late = 0.5;
  double least_step;
  /// The time of index 0.
  std::optional<Time> start;
};

class Placement final : public Records {
public:
  Placement(ChunkSource& chunks, const SourceFile& file, const Settings& settings)
      : chunks_(chunks), file_(file), settings_(settings) {
    if (chunks.table.time) lay_grid();
  }

  std::size_t read(char* bytes, std::uint8_t* valid, std::size_t capacity) override {
    const std::size_t size = settings_.record_bytes(), slots = settings_.slots.size();
    std::size_t given = 0;
    // A live source gives what it has at once, as the next row may be an error.
    while (given < capacity && (gap_ + ready_ != 0 || ((given == 0 || !settings_.is_live) && advance()))) {
      const std::size_t nulls = std::min(gap_, capacity - given), rows = std::min(ready_, capacity - given - nulls);
      std::copy_n(chunk_.valid.data() + row_ * slots, rows * slots,
                  std::fill_n(valid + given * slots, nulls * slots, 0));
      std::copy_n(chunk_.bytes.data() + row_ * size, rows * size, bytes + (given + nulls) * size);
      gap_ -= nulls;
      ready_ -= rows;
      row_ += rows;
      given += nulls + rows;
    }
    return given;
  }

private:
  const TimeColumn& column() const { return *chunks_.table.time; }
  FilePosition position_of(std::size_t row) const {
    return {chunk_.lines_before + chunk_.stamps[row].line, static_cast<std::int64_t>(column().parts[0].column) + 1};
  }

  void lay_grid() {
    grid_.emplace(column(), settings_).phase -= static_cast<double>(end_);
    if (end_ == 0) start = grid_->start;
  }

  /// Places some more rows, or deals with one that gives no record. Fails if there are none.
  bool advance() {
    const std::vector<Event>& events = chunk_.events;
    while (event_ < events.size() && events[event_].row <= row_) report(events[event_++]);
    if (row_ == chunk_.rows) return next_chunk();
    const std::size_t limit = event_ < events.size() ? events[event_].row : chunk_.rows;
    if (chunks_.table.time && !grid_) lay_grid();
    ready_ = chunks_.table.time ? count_steady(limit) : limit - row_;
    end_ += static_cast<std::int64_t>(ready_);
    return ready_ != 0 || place();
  }

  /// A row that waits is carried over to the front of the next chunk.
  bool next_chunk() {
    while (event_ < chunk_.events.size()) report(chunk_.events[event_++]);
    if (!chunks_.next(spent_)) {
      if (!chunks_.has_ended() || std::exchange(has_ended_, true)) return false;
      gap_ = static_cast<std::size_t>(std::exchange(blank_rows_, 0));
      for (const auto& [what, count] : tallies_)
        if (count > 1) file_.note(format("{} {} in all", count, what));
      return true;
    }
    for (const auto& [message, position] : std::exchange(chunks_.table.remarks, {})) file_.note(message, position);
    if (row_ < chunk_.rows) spent_.insert(0, chunk_, row_, settings_);
    for (Event& event : spent_.events) event.row += chunk_.rows - row_;
    std::swap(chunk_, spent_);
    row_ = event_ = 0;
    return true;
  }

  /// How many rows simply take the next indices. If another may yet be merged into the last, that is left out.
  std::size_t count_steady(std::size_t limit) {
    const Grid grid = *grid_;
    const bool may_repeat = column().period != 0 || settings_.zone != nullptr;
    const std::span<const Stamp> stamps(&chunk_.stamps[row_], blank_rows_ == 0 ? limit - row_ : 0);
    double last = last_time_, before_last = last, due = static_cast<double>(end_);
    std::size_t count = 0;
    for (; count < stamps.size(); ++count, ++due) {
      const double time = may_repeat ? time_of(row_ + count, last) : stamps[count].time;
      if (!grid.is_on_time(time, last, due)) break;
      before_last = std::exchange(last, time);
    }
    last_time_ = may_merge_ ? before_last : last;
    return may_merge_ && count != 0 ? count - 1 : count;
  }

  double time_of(std::size_t row, double last) const {
    return row < chunk_.rows ? column().following(last, chunk_.stamps[row], 1 / grid_->rate) : std::nan("");
  }

  /// Deals with one row, or fetches the next if that must be known first.
  bool place() {
    const double time = time_of(row_, last_time_);
    if (std::isnan(time)) {
      // A row without a time or a value stands for a record only as far as the times leave room.
      const auto valid = std::span(chunk_.valid).subspan(row_ * settings_.slots.size(), settings_.slots.size());
      if (settings_.is_live || std::ranges::count(valid, 1) != 0) return accept(end_ + blank_rows_, last_time_);
      ++blank_rows_;
      return drop_row();
    }
    const std::string fault = fault_of(time);
    const std::int64_t index = grid_->index_of(time, last_time_, end_);
    if (!goes_by_time_ && (!fault.empty() || index < end_ || index > end_ + blank_rows_)) contradict_position(time);
    // Waiting makes a live record late, so there it takes a long gap to raise a doubt.
    const bool skips = settings_.bad_rows == BadRows::skip;
    const bool is_in_doubt = (skips || settings_.is_live) && (!fault.empty() || index - end_ > (skips ? 1 : 1000));
    if ((is_in_doubt || may_merge_) && row_ + 1 == chunk_.rows && !has_ended_) return next_chunk();

    const double next = time_of(row_ + 1, is_in_doubt ? last_time_ : time);
    if (!fault.empty()) {
      if (!is_in_doubt) throw SourceError(fault, position_of(row_));
      const bool is_followed =
          next >= time && next - time <= settings_.longest_leap() && (time > last_time_ || next <= last_time_);
      return is_followed && settings_.is_live ? begin_stretch(time) : refuse(fault);
    }
    if (is_in_doubt && next >= last_time_ && next < time)
      return refuse("this row's time is later than that of the next");
    if (index < end_ && settings_.duplicates == Duplicates::first) return drop_row();
    if (index < end_) return refuse(duplicate_at(end_ - 1, ""));
    if (may_merge_ && next >= time && grid_->index_of(next, time, index + 1) <= index) return merge(index);
    return accept(index, time);
  }

  bool drop_row() {
    ++row_;
    return true;
  }

  bool accept(std::int64_t index, double time) {
    gap_ = static_cast<std::size_t>(index - end_);
    ready_ = 1;
    end_ = index + 1;
    last_time_ = time;
    blank_rows_ = 0;
    return true;
  }

  bool refuse(const std::string& fault) {
    if (!settings_.time_column) return accept(end_, last_time_);
    report({Event::Kind::bad_value, 0, {fault, {chunk_.stamps[row_].line, position_of(row_).column}}});
    return drop_row();
  }

  bool begin_stretch(double time) {
    file_.note("the clock has been set or has started again, so times now count from this row", position_of(row_));
    file_.begin_stretch(end_);
    grid_->phase = time * grid_->rate - static_cast<double>(end_);
    if (grid_->start) start = *grid_->start + Fraction(std::llround(std::min(time, 1e12) * 1e6), 1'000'000);
    return accept(end_, time);
  }

  /// Makes the next row stand for both. It takes this one's time, and so its index.
  bool merge(std::int64_t index) {
    const std::size_t size = settings_.record_bytes(), slots = settings_.slots.size();
    if (std::exchange(summed_index_, index) != index) sums_.assign(slots, {0, 0});
    for (std::size_t i = 0; i < chunks_.table.columns.size(); ++i) {
      const auto slot = chunks_.table.columns[i].slot;
      if (!slot || chunk_.valid[row_ * slots + *slot] == 0) continue;
      const auto& [name, shape] = settings_.slots[*slot];
      char* const earlier = &chunk_.bytes[row_ * size + settings_.offsets[*slot]];
      char* const later = earlier + size;
      const bool has_later = std::exchange(chunk_.valid[(row_ + 1) * slots + *slot], 1) != 0;
      const bool is_mean = has_later && settings_.duplicates == Duplicates::mean;
      if (has_later && settings_.duplicates == Duplicates::last) continue;
      if (is_mean && shape.type == Type::float64) {
        auto& [count, sum] = sums_[*slot];
        std::array<double, 2> values{};
        std::memcpy(values.data(), earlier, sizeof(double));
        std::memcpy(&values[1], later, sizeof(double));
        sum = (count == 0 ? values[0] : sum) + values[1];
        count = std::max(count, 1.0) + 1;
        const double mean = sum / count;
        std::memcpy(earlier, &mean, sizeof mean);
      } else if (has_later && std::memcmp(earlier, later, shape.bytes()) != 0 && !column().has_part(i)) {
        if (is_mean && shape.type != Type::string)
          throw SourceError(format("the field '{}' cannot hold a mean\ndeclare it as DOUBLE", name), position_of(row_));
        if (settings_.duplicates == Duplicates::stop)
          throw SourceError(duplicate_at(index, format(", but another value for '{}'", name)), position_of(row_ + 1));
      }
      std::memcpy(later, earlier, shape.bytes());
    }
    chunk_.stamps[row_ + 1] = {chunk_.stamps[row_].time, chunk_.stamps[row_].repeat, chunk_.stamps[row_ + 1].line};
    return drop_row();
  }

  std::string duplicate_at(std::int64_t index, std::string_view detail) const {
    if (!column().series.empty()) return offer("the rows belong to several series", column().series);
    std::vector<Reading> readings;
    for (const char* const kept : {"first", "last", "mean"})
      readings.push_back({format("to keep the {}", kept), format("{}, duplicates = '{}'", column().options, kept)});
    return offer(format("this row has the index {}, as the row before it has{}\n"
                        "if that is common, the declared interval is too long, or 'time_unit' is wrong",
                        index, detail),
                 readings);
  }

  /// Why a row cannot follow the last, or "".
  std::string fault_of(double time) const {
    const double leap = time - last_time_, interval = 1 / grid_->rate;
    const std::string& options = column().options;
    if (const auto& first = column().start; first && first->kind == Time::Kind::local && interval <= 3600 &&
                                            std::abs(std::abs(leap - interval) - 3600) < std::min(interval / 2, 60.0) &&
                                            may_change_clocks(std::llround(first->seconds.to_double() + time)))
      return offer(format("time goes {} by an hour here, as when the clocks change for daylight saving",
                          leap > interval ? "forward" : "back"),
                   {{"if they did, name the zone, as in", options + ", zone = 'Europe/Warsaw'"},
                    {"if they did not", options + ", zone = 'UTC'"}});
    if (leap >= 0 && leap <= settings_.longest_leap() && time * grid_->rate < 1e18) return {};
    const Reading skip{"to leave out such rows", options + ", bad_rows = 'skip'"};
    std::vector<Reading> readings = column().series;
    readings.insert(readings.end(), {skip, by_position()});
    if (leap < 0) return offer(format("time runs backwards here, by {} s", shown(-leap)), readings);
    return offer(format("time leaps here by {} s, which is {} records\n"
                        "if the times are not in seconds, give their 'time_unit'",
                        shown(leap), std::round(leap * grid_->rate)),
                 {{"if the gap is real", format("{}, longest_gap = {}", options, std::ceil(leap))}, skip});
  }

  void contradict_position(double time) {
    std::vector<Reading> readings = column().series;
    const std::string problem =
        !readings.empty() ? "the rows belong to several series"
        : column().is_newest_first
            ? "the newest row is first"
            : format("this row's time is {} s after the first row's, but its position makes it {} s\n"
                     "if the declared interval may be wrong, 'rql declare' finds it",
                     shown(time), shown(static_cast<double>(end_ + blank_rows_) / grid_->rate));
    if (readings.empty()) readings.push_back({"to place each row by its time", column().options});
    readings.push_back(by_position());
    if (!settings_.is_live) stop(problem, readings, position_of(row_));
    // At the start of a recording the declaration is likely at fault, and little is lost by stopping.
    if (end_ < 100 && settings_.bad_rows <= BadRows::stop && grid_->index_of(time, last_time_, end_) < end_)
      file_.bad_value(offer(problem, readings), position_of(row_));
    file_.note(offer("the times have left the rows' positions, so from here on they place the rows", {by_position()}),
               position_of(row_));
    goes_by_time_ = true;
  }

  /// Of what may happen to many rows, the user hears the first at once, and the number at the end.
  void report(const Event& event) {
    const std::string& message = event.remark.message;
    const FilePosition position{chunk_.lines_before + event.remark.position.line, event.remark.position.column};
    const auto tally = [&](const char* what, std::string_view outcome = "") {
      if (tallies_[what]++ == 0) file_.note(message.substr(0, message.find('\n')).append(outcome), position);
    };
    if (event.kind == Event::Kind::new_header)
      stop(message, {{"to read from here on", format("skip = {}", position.line - 1)}}, position);
    if (event.kind == Event::Kind::bad_times) return file_.bad_value(message, position);
    if (event.kind == Event::Kind::comment) return tally("comments were skipped");
    if (event.kind == Event::Kind::heading) return tally("repeated rows of the heading were skipped");
    if (event.kind == Event::Kind::footer) return tally("rows of a footer were skipped");
    if (settings_.bad_rows == BadRows::skip) return tally("bad rows were skipped", "; the row was skipped");
    if (settings_.bad_rows == BadRows::null)
      return tally("bad rows and values were read as NULL", "; it was read as NULL");

    std::vector<Reading> readings;
    const Table& table = chunks_.table;
    const std::int64_t depth = position.line - table.lines_before_data;
    if (event.is_among_words && position.line == table.header_line + 1 && table.header_line != 0)
      readings.push_back({"if this is a row of units", "units = 1"});
    if (event.is_among_words ? depth <= 50 : depth == 1 && table.header_line == 0)
      readings.push_back({"if this is the header", format("skip = {}, header = true", position.line - 1)});
    if (event.kind == Event::Kind::bad_row) readings.push_back({"to leave such rows out", "bad_rows = 'skip'"});
    if (settings_.bad_rows == BadRows::stop) stop(message, readings, position);
    file_.bad_value(offer(message, readings), position);
  }

  ChunkSource& chunks_;
  const SourceFile& file_;
  const Settings& settings_;
  /// The chunk in hand with its next row and event, and the one before, whose memory is used again.
  Chunk chunk_;
  std::size_t row_ = 0;
  std::size_t event_ = 0;
  Chunk spent_;
  bool has_ended_ = false;
  std::map<std::string_view, std::int64_t> tallies_;

  /// What is placed and not yet given: so many NULLs, and then so many rows. `end_` is the index after those.
  std::size_t gap_ = 0;
  std::size_t ready_ = 0;
  std::int64_t end_ = 0;
  std::optional<Grid> grid_;
  double last_time_ = 0;
  std::int64_t blank_rows_ = 0;
  bool goes_by_time_ = settings_.time_column.has_value();
  bool may_merge_ = settings_.time_column && (!settings_.is_live || settings_.duplicates > Duplicates::first);
  /// For the mean: how many values each slot has had at one index, and their sum.
  std::int64_t summed_index_ = -1;
  std::vector<std::pair<double, double>> sums_;
};

} // namespace

std::unique_ptr<Records> place_rows(ChunkSource& chunks, const SourceFile& file, const Settings& settings) {
  return std::make_unique<Placement>(chunks, file, settings);
}

} // namespace rql::csv
