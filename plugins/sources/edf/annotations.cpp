// A signal of annotations holds lists, each ended by a zero byte:
//
//     +onset [21 duration] 20 text 20 text 20 ...
//
// The first list of a data record gives its time, and has an empty first text.
#include "annotations.hpp"

#include <rql/decimal.hpp>

#include "../../common/signals.hpp"

namespace rql::edf {
namespace {

constexpr char before_duration = 21;
constexpr char after_text = 20;

std::string_view take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

/// To the nanosecond, since some writers print all the digits of a binary fraction.
std::optional<Fraction> seconds_in(std::string_view text) {
  constexpr std::size_t most_digits = 10;
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  const std::size_t point = std::min(text.find('.'), text.size());
  if (text.empty() || point > most_digits || text.find_first_not_of(".0123456789") != std::string_view::npos ||
      std::ranges::count(text, '.') > 1)
    return std::nullopt;
  const Fraction seconds(Time::plain(*exact_value(text.substr(0, point + 1 + most_digits))).nanoseconds(),
                         Time::nanoseconds_per_second);
  return is_negative ? -seconds : seconds;
}

std::string lists_of(const BinaryFile& bytes, const Header& header, std::int64_t record, const Signal& signal) {
  return bytes.text(header.position(record, signal), signal.samples * header.sample_bytes);
}

void add_events(std::string_view lists, std::int64_t record, std::vector<Event>& events) {
  while (!lists.empty()) {
    std::string_view list = take_until(lists, '\0');
    if (list.empty()) continue;
    std::string_view times = take_until(list, after_text);
    const std::optional<Fraction> onset = seconds_in(take_until(times, before_duration));
    const std::optional<Fraction> duration = seconds_in(times);
    if (!onset || (!duration && !times.empty()))
      throw SourceError(format("data record {} has an annotation whose time is damaged", record));
    while (!list.empty())
      if (const std::string_view text = take_until(list, after_text); !text.empty())
        events.push_back(
            {*onset,
             {{.text = to_utf8(text)}, {.number = duration ? std::optional(duration->to_double()) : std::nullopt}}});
  }
}

} // namespace

Fraction onset_of_record(const BinaryFile& bytes, const Header& header, std::int64_t record) {
  const std::string lists = lists_of(bytes, header, record, header.annotations.front());
  const std::size_t end = lists.find_first_of({before_duration, after_text});
  if (const auto onset = seconds_in(std::string_view(lists).substr(0, end)); onset && end != std::string::npos)
    return *onset;
  throw SourceError(format("data record {} does not start with its time, as EDF+ requires", record));
}

Fraction common_interval(const std::vector<Fraction>& onsets) {
  std::int64_t parts = 1;
  for (const Fraction& onset : onsets) parts = std::lcm(parts, static_cast<std::int64_t>(onset.denominator()));
  return {1, parts};
}

std::optional<Annotations> find_annotations(const SourceFile& file) {
  const BinaryFile bytes(file.path());
  Header header = read_header(bytes);
  if (!file.option<bool>("annotations").value_or(header.signals.empty())) return std::nullopt;
  if (header.annotations.empty()) throw SourceError("the file has no annotations");
  count_records(header, bytes, file);

  Annotations all{.columns = {{"text", {Type::string}}, {"duration", {Type::float64}}}, .usual_columns = 2};
  for (std::int64_t record = 0; record < header.records; ++record)
    for (const Signal& signal : header.annotations)
      add_events(lists_of(bytes, header, record, signal), record, all.events);

  // Time 0 is that of the first sample, so that the events of a file without a date still meet its signals.
  const bool has_samples = !header.signals.empty() && header.records > 0;
  const Fraction origin = has_samples ? onset_of_record(bytes, header, 0) : 0;
  if (header.start) all.start = *header.start + origin;
  if (has_samples) all.seconds = onset_of_record(bytes, header, header.records - 1) + header.duration - origin;
  std::vector<Fraction> onsets;
  for (Event& event : all.events) {
    onsets.push_back(event.onset = event.onset - origin);
    // Where nothing else gives a length, the last sleep stage still lasts as long as it says.
    if (const auto duration = event.values[1].number; duration && !has_samples)
      all.seconds = std::max(all.seconds, event.onset + Fraction(std::llround(*duration * 1000), 1000));
  }
  // Onsets with many decimals would make for a needlessly fast stream.
  all.interval = common_interval(onsets);
  if (has_samples && header.duration > 0) {
    all.interval = nearest_interval(header.duration / std::ranges::max(header.signals, {}, &Signal::samples).samples);
  } else {
    all.interval = std::max(all.interval, Fraction(1, 1000));
  }
  return all;
}

} // namespace rql::edf
