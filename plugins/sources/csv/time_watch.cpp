#include "time_watch.hpp"

#include <algorithm>
#include <cmath>

#include "time_column.hpp"

namespace rql::csv {
namespace {

constexpr std::size_t opening_rows = 16;

} // namespace

void TimeWatch::see(const Run& run, std::size_t count) {
  for (std::size_t row = 0; row < count && run.stamps != nullptr && !is_done_; ++row) {
    const auto& [time, line] = run.stamps[row];
    if (!time) continue;
    latest_ = latest_ ? rows_.layout().time->following(*latest_, *time) : *time;
    const Sighting sighting{*latest_, next_ + static_cast<std::int64_t>(row), run.lines_before + line};
    if (is_settled_) {
      check(sighting);
    } else if (opening_.push_back(sighting); opening_.size() == opening_rows) {
      finish();
    }
  }
  next_ += static_cast<std::int64_t>(count);
}

void TimeWatch::finish() {
  if (is_settled_ || opening_.size() < 2) return;
  is_settled_ = true;
  settle_unit();
  last_ = opening_.front();
  for (std::size_t i = 1; i < opening_.size() && !is_done_; ++i) check(opening_[i]);
}

void TimeWatch::settle_unit() {
  std::vector<double> steps;
  for (std::size_t i = 1; i < opening_.size(); ++i)
    steps.push_back((opening_[i].time - opening_[i - 1].time) /
                    static_cast<double>(opening_[i].index - opening_[i - 1].index));
  std::ranges::sort(steps);
  usual_step_ = steps[(steps.size() - 1) / 2];
  // A clock that ticks more slowly than the rows come cannot place them.
  is_done_ = usual_step_ <= 0;

  unit_ = rows_.layout().time->unit;
  for (const TimeUnit& unit : time_units)
    if (!unit_ && std::abs(usual_step_ * unit.seconds / file_.interval().to_double() - 1) < 0.2) unit_ = unit.seconds;
  if (!unit_ && usual_step_ != std::round(usual_step_)) unit_ = 1;
}

void TimeWatch::check(const Sighting& row) {
  const Sighting& first = opening_.front();
  const Sighting last = std::exchange(last_, row);
  const double interval = file_.interval().to_double();
  const double stated = (row.time - first.time) * unit_.value_or(1);
  const double placed = static_cast<double>(row.index - first.index) * interval;
  const double steps = (row.time - last.time) / usual_step_ - static_cast<double>(row.index - last.index);
  if (unit_ ? std::abs(stated - placed) <= interval / 2 : std::abs(steps) < 0.75) return;

  is_done_ = true;
  const Layout& layout = rows_.layout();
  const auto shown = [](double number) { return std::round(number * 1e9) / 1e9; };
  const std::string finding =
      unit_ ? format("this row's time is {} s after the first row's, but its position makes it {} s", shown(stated),
                     shown(placed))
            : format("time moves by {} here, and usually by {}, but each row is one interval after the last",
                     shown(row.time - last.time), shown(usual_step_));
  file_.warn(format("{}\nto place each row by its time: WITH ({})\n'rql declare' finds the interval", finding,
                    time_options(layout, *layout.time, unit_.value_or(1))),
             {row.line, static_cast<std::int64_t>(layout.time->index) + 1});
}

} // namespace rql::csv
