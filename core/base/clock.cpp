#include "core/base/clock.hpp"

#include <charconv>
#include <sstream>

#include <date/date.h>
#include <fmt/format.h>

#include "core/base/limits.hpp"

namespace rql {
namespace {

constexpr std::int64_t seconds_per_day = 86'400;
/// ISO 8601 has four digits for the year.
constexpr date::sys_days first_day = date::year{0} / 1 / 1;
constexpr date::sys_days last_day = date::year{9999} / 12 / 31;

std::optional<std::int64_t> parse_digits(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() && text[0] != '-' ? std::optional(number) : std::nullopt;
}

std::int64_t power_of_ten(int exponent) {
  std::int64_t power = 1;
  while (exponent-- > 0) power *= 10;
  return power;
}

/// Digits, perhaps with a point or a slash among them. Decimals past the ninth are dropped.
std::optional<Fraction> parse_seconds(std::string_view text) {
  const std::size_t mark = text.find_first_of("./");
  const std::optional<std::int64_t> whole = parse_digits(text.substr(0, mark));
  if (!whole || mark == std::string_view::npos) return whole;
  std::string_view rest = text.substr(mark + 1);
  if (text[mark] == '.' && rest.find_first_not_of("0123456789") == std::string_view::npos) rest = rest.substr(0, 9);
  const std::optional<std::int64_t> part = parse_digits(rest);
  if (!part) return std::nullopt;
  if (text[mark] == '.') return *whole + Fraction(*part, power_of_ten(static_cast<int>(rest.size())));
  return *part > 0 && *part <= INT32_MAX ? std::optional(Fraction(*whole, *part)) : std::nullopt;
}

/// The fewest of 0, 3, 6 and 9 that are exact, or else 9.
int decimals_for(const Fraction& seconds) {
  int decimals = 0;
  while (decimals < 9 && power_of_ten(decimals) % seconds.denominator() != 0) decimals += 3;
  return decimals;
}

/// The text must fit the format to its end.
std::optional<Time> parse_as(const std::string& text, const std::string& format) {
  // The library counts in 64 bits, in which nanoseconds span only 584 years, so the day is kept apart from its time.
  date::fields<std::chrono::nanoseconds> fields;
  fields.has_tod = true;
  std::chrono::minutes offset{0};
  std::istringstream in(text);
  in.imbue(std::locale::classic());
  // Where seconds or a zone fail to match, the library goes on with an undefined number, unless the stream throws.
  in.exceptions(std::ios::failbit);
  try {
    date::from_stream(in, format.c_str(), fields, static_cast<std::string*>(nullptr), &offset);
  } catch (const std::ios::failure&) {
    return std::nullopt;
  }
  if (in.rdbuf()->in_avail() > 0 || !fields.ymd.ok() || !fields.tod.in_conventional_range()) return std::nullopt;
  if (abs(offset) >= date::days{1}) return std::nullopt;
  const Fraction shown = Fraction(date::sys_days(fields.ymd).time_since_epoch().count()) * seconds_per_day +
                         Fraction(fields.tod.to_duration().count(), Time::nanoseconds_per_second);
  if (!format.ends_with('z') && !format.ends_with('Z')) return Time::local(shown);
  const auto ahead = static_cast<std::int32_t>(offset.count() * 60);
  return Time::zoned(shown - ahead, ahead);
}

} // namespace

std::optional<Time> parse_date(std::string_view text) {
  // The library would take "24-03-01" for a day in the year 24.
  if (text.size() < 10 || text.find_first_not_of("0123456789") != 4) return std::nullopt;
  std::string spelled(text);
  if (spelled.size() == 10) return parse_as(spelled, "%F");
  if (spelled[10] == ' ') spelled[10] = 'T';
  const std::string_view clock = text.substr(10, text.find_first_of("Z+-", 10) - 10);
  const std::string_view zone = text.substr(10 + clock.size());
  // The library would take twelve digits for the whole seconds, and overflow.
  if (std::min(clock.find('.'), clock.size()) > std::string_view("Thh:mm:ss").size()) return std::nullopt;
  std::string format = clock.find(':') == clock.rfind(':') ? "%FT%R" : "%FT%T";
  if (!zone.empty()) format += zone == "Z" ? "Z" : zone.size() == 5 && zone.find(':') == zone.npos ? "%z" : "%Ez";
  return parse_as(spelled, format);
}

std::optional<Time> parse_time(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (const std::optional<Fraction> seconds = parse_seconds(text.substr(is_negative ? 1 : 0)))
    return Time::plain(is_negative ? -*seconds : *seconds);
  return parse_date(text);
}

std::string time_text(const Time& time, std::optional<int> decimals) {
  const int shown = decimals ? *decimals : decimals_for(Fraction(time.nanoseconds(), Time::nanoseconds_per_second));
  const std::int64_t per_second = power_of_ten(shown);
  const bool has_minus = !time.is_dated() && time.seconds < 0;
  const Fraction seconds = has_minus ? -time.seconds : time.seconds + time.utc_offset;
  const Fraction::Term units = (seconds * per_second + Fraction(1, 2)).floor();
  const Fraction::Term whole = Fraction(units, per_second).floor();
  const std::string part =
      shown == 0 ? "" : fmt::format(".{:0{}}", static_cast<std::int64_t>(units - whole * per_second), shown);
  if (!time.is_dated()) return (has_minus ? "-" : "") + Fraction::digits(whole) + part;

  const Fraction::Term days = Fraction(whole, seconds_per_day).floor();
  if (days < first_day.time_since_epoch().count() || days > last_day.time_since_epoch().count())
    throw std::overflow_error("a clock time lies outside the years 0 to 9999");
  // This runs for each exported record, and date::format would make a stream and a locale every time.
  const date::year_month_day day{date::sys_days(date::days(static_cast<int>(days)))};
  const date::hh_mm_ss clock{std::chrono::seconds(static_cast<std::int64_t>(whole - days * seconds_per_day))};
  std::string text =
      fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}", int{day.year()}, unsigned{day.month()}, unsigned{day.day()},
                  clock.hours().count(), clock.minutes().count(), clock.seconds().count(), part);
  if (time.kind == Time::Kind::local) return text;
  if (time.utc_offset == 0) return text + 'Z';
  const int minutes = std::abs(time.utc_offset) / 60;
  return text + fmt::format("{}{:02}:{:02}", time.utc_offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

int decimals_of(const Clock& clock) {
  int decimals = decimals_for(clock.interval);
  for (const ClockStretch& stretch : clock.stretches) decimals = std::max(decimals, decimals_for(stretch.time.seconds));
  return decimals;
}

std::optional<std::int64_t> first_index_from(const Clock& clock, const Time& time) {
  for (auto stretch = clock.stretches.begin(); stretch != clock.stretches.end(); ++stretch) {
    const Time wanted = in_zone_of(stretch->time, time);
    if (wanted.kind != stretch->time.kind) break;
    // Times are shown to the nanosecond, and one that is copied from a table must find its own record.
    const Fraction later = wanted.seconds - stretch->time.seconds - Fraction(1, 2 * Time::nanoseconds_per_second);
    Fraction::Term index = stretch->index + (later / clock.interval).ceil();
    if (stretch != clock.stretches.begin()) index = std::max<Fraction::Term>(index, stretch->index);
    if (stretch + 1 == clock.stretches.end() || index < stretch[1].index)
      return static_cast<std::int64_t>(std::clamp<Fraction::Term>(index, -limits::records, limits::records));
  }
  return std::nullopt;
}

Time in_zone_of(const Time& other, const Time& time) {
  if (time.kind != Time::Kind::local || other.kind != Time::Kind::zoned) return time;
  return Time::zoned(time.seconds - other.utc_offset, other.utc_offset);
}

Time midnight_before(const Time& time) {
  const Fraction::Term day = ((time.seconds + time.utc_offset) / seconds_per_day).floor();
  return {time.kind, day * seconds_per_day - time.utc_offset, time.utc_offset};
}

} // namespace rql
