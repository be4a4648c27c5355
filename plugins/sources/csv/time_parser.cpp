// Reading the time of a row, once it is settled how that is written.
#include <cmath>
#include <utility>

#include "time_column.hpp"

namespace rql::csv {

double TimeColumn::following(double last, const Stamp& stamp, double interval) const {
  if (stamp.time > last) return stamp.time;
  if (stamp.repeat != 0 && (stamp.time < last || interval >= stamp.repeat)) return stamp.time + stamp.repeat;
  return period == 0 ? stamp.time : stamp.time + std::floor((last - stamp.time) / period + 0.5) * period;
}

bool TimeParser::parse(std::string_view text, Stamp& stamp) {
  if (!column_.calendar) {
    const std::optional<Instant> time = parse_number_time(text, column_.mark);
    if (time) stamp.time = (*time - column_.origin) * column_.unit;
    return time.has_value();
  }
  if (Stamp quick = stamp; !text.empty() && take(text, quick) == text.end()) {
    stamp = quick;
    return true;
  }
  head_.clear();
  const std::optional<CalendarTime> time = parse_in_zone(text);
  if (!time || !column_.start || time->kind() != column_.start->kind) return false;
  stamp = {time->instant() - column_.origin, repeat_, stamp.line};

  // The hour is remembered if the first colon follows it, and the clocks do not change within it.
  const std::string& format = column_.calendar->format;
  const std::size_t colon = text.find(':'),
                    clock = std::min({format.find("%H:%M"), format.find("%I:%M"), format.find("%T")});
  if (colon == std::string_view::npos || (!format.empty() && (clock > format.size() || format.find(':') < clock)))
    return true;
  mark_ = text.find(',', colon) != std::string_view::npos ? ',' : '.';
  Instant minutes;
  const char* const past = take_minutes(&text[colon] + 1, minutes);
  const std::int64_t hour = time->wall.whole - minutes.whole;
  if (past == nullptr || past > text.end() ||
      (zone_ != nullptr && offset_in(*zone_, hour) != offset_in(*zone_, hour + 3599)))
    return true;
  head_ = text.substr(0, colon + 1);
  tail_ = {past, text.end()};
  hour_ = hour - time->utc_offset.value_or(0);
  return true;
}

std::optional<CalendarTime> TimeParser::parse_in_zone(std::string_view text) {
  std::optional<CalendarTime> time = parse_calendar(text, *column_.calendar);
  repeat_ = 0;
  if (zone_ == nullptr || !time || time->kind() != Time::Kind::local) return time;
  const std::optional<ZoneOffset> offset = offset_in(*zone_, time->wall.whole);
  if (!offset) return std::nullopt;
  time->utc_offset = offset->seconds;
  repeat_ = offset->repeat;
  return time;
}

std::pair<std::string, std::vector<Reading>> TimeParser::fault_of(std::string_view text) {
  if (!column_.calendar) return {"is no time", {}};
  const std::optional<CalendarTime> time = parse_calendar(text, *column_.calendar);
  if (!time) return {"is no time", {with_format()}};
  if (!time->has_date || !column_.start || !column_.start->is_dated())
    return {time->has_date ? "has a date, unlike the first time" : "has no date, unlike the first time", {}};
  if (zone_ != nullptr) return {"is no time in that zone", {}};
  return {time->utc_offset ? "has a zone, unlike the first time" : "has no zone, unlike the first time",
          {{"name the zone of those without one, as in", "zone = 'UTC'"}}};
}

bool TimeParser::set_origin(TimeColumn& column, std::string_view text) {
  const auto exactly = [](double number, std::int64_t scale) {
    return Fraction(std::llround(number * static_cast<double>(scale)), scale);
  };
  const std::optional<CalendarTime> time = column.calendar ? parse_in_zone(text) : std::nullopt;
  const std::optional<Instant> number = column.calendar ? std::nullopt : parse_number_time(text, column.mark);
  if (!time && !number) return false;
  column.origin = time ? time->instant() : *number;
  const Fraction count = Fraction(column.origin.whole) + exactly(column.origin.fraction, 1'000'000'000'000);
  const double seconds = count.to_double() * column.unit;
  if (time) {
    column.start = Time{time->kind(), count, time->has_date ? time->utc_offset.value_or(0) : 0};
    const bool is_minutes = column.calendar->format.starts_with("%M") && std::ranges::count(text, ':') == 1;
    column.period = time->has_date ? 0 : is_minutes ? 3600 : seconds_in_a_day;
  } else if (column.unit == seconds_in_a_day && is_spreadsheet_day(count.to_double())) {
    constexpr double days_to_1970 = 25569;
    column.start = Time::local(exactly(seconds - days_to_1970 * seconds_in_a_day, 1000));
  } else if (std::abs(seconds) < 1e15) {
    column.start = Time::plain(count * exactly(column.unit, Time::nanoseconds_per_second));
    const auto offset =
        zone_ != nullptr && is_unix_time(seconds) ? offset_in(*zone_, std::llround(seconds)) : std::nullopt;
    if (is_unix_time(seconds)) column.start = Time::zoned(column.start->seconds, offset ? offset->seconds : 0);
  }
  return true;
}

bool TickCounter::convert(double& time) {
  // A step that is off by this factor is more than jitter, as it is when rows are placed.
  constexpr double jitter = 1.75;
  if (std::isnan(time) || ++rows_ == 1) return true;
  const double step = time - std::exchange(last_, time);
  if (rows_ == 2) std::tie(usual_step_, unit_) = std::pair(step, unit_that_makes(step, interval_, jitter));
  const bool is_usual = step < usual_step_ * jitter && step * jitter > usual_step_;
  const bool is_no_clock = !unit_ && rows_ <= 4 && (!is_usual || step != std::round(step));
  if (is_no_clock) unit_ = std::nan("");
  if (unit_) {
    time *= *unit_;
    return !is_no_clock;
  }
  // Other steps are not rounded, so that the step back from a wild time undoes the step to it.
  index_ = is_usual ? std::round(index_) + 1 : index_ + step / usual_step_;
  if (is_usual) usual_step_ += (step - usual_step_) / static_cast<double>(std::min<std::int64_t>(rows_ - 1, 1000));
  time = index_ * interval_;
  return true;
}

} // namespace rql::csv
