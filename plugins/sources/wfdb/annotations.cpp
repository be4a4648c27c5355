// The file is a series of little-endian words, each a code in its upper 6 bits and a value in its lower 10. Most codes
// are an annotation, whose value is its distance from the one before. The highest five are listed in `Word`.
#include "annotations.hpp"

#include <array>
#include <charconv>
#include <filesystem>
#include <map>

#include "../../common/binary_file.hpp"
#include "header.hpp"

namespace rql::wfdb {
namespace {

enum Word : unsigned {
  /// Two more words hold a signed distance, the high one first.
  skip = 59,
  /// These three are of the annotation before. The number and the channel also hold for those that follow.
  set_number,
  set_subtype,
  set_channel,
  /// So many bytes of text follow, padded to whole words.
  set_text,
};

enum Column : std::size_t { code_column, text_column, subtype_column, channel_column, number_column, column_count };

/// By code. A blank stands for a code that has none.
constexpr std::string_view symbols = " NLRaVFJASEj/Q~ | sT*D\"=pB^t+u?![]en@xf()r";
constexpr double note_code = 22;

Event event_of(unsigned code, std::int64_t tick, const Event* before) {
  Event event{tick, std::vector<Event::Value>(column_count, {.number = 0})};
  const bool has_symbol = code < symbols.size() && symbols[code] != ' ';
  event.values[code_column] = {has_symbol ? std::string(1, symbols[code]) : format("[{}]", code), code};
  event.values[text_column] = {};
  if (before != nullptr)
    for (const Column kept : {channel_column, number_column}) event.values[kept] = before->values[kept];
  return event;
}

/// Their onsets are in ticks.
std::vector<Event> read_events(const BinaryFile& file) {
  constexpr std::int64_t longest_file = 64 << 20;
  const auto refuse = [&](std::string_view why) { throw SourceError(std::string(why), {.file = file.path()}); };
  if (file.size() > longest_file) refuse("a file of annotations may have at most 64 MiB");
  const std::string bytes = file.text(0, file.size());
  std::string_view rest = bytes;
  const auto take = [&](std::size_t size) {
    if (size > rest.size()) refuse("the annotations are cut short, or are not in WFDB's MIT format");
    return std::exchange(rest, rest.substr(size)).substr(0, size);
  };
  const auto take_word = [&] { return little_endian<2>(take(2).data()); };

  std::vector<Event> events;
  std::int64_t tick = 0;
  for (std::uint32_t word = 0; (word = take_word()) != 0;) {
    const unsigned code = word >> 10;
    const unsigned value = word & 1023;
    if (code < skip) {
      events.push_back(event_of(code, tick += value, events.empty() ? nullptr : &events.back()));
    } else if (code == skip) {
      const std::uint32_t high = take_word();
      tick += static_cast<std::int32_t>(high << 16 | take_word());
    } else if (events.empty()) {
      refuse("this is not a file of annotations in WFDB's MIT format");
    } else if (code == set_text) {
      const std::string_view text = take(value + value % 2).substr(0, value);
      events.back().values[text_column].text = text.substr(0, text.find('\0'));
    } else if (code == set_channel) {
      events.back().values[channel_column].number = value & 255;
    } else {
      events.back().values[code == set_number ? number_column : subtype_column].number = with_sign<8>(value);
    }
  }
  if (rest.find_first_not_of('\0') != std::string_view::npos)
    refuse("the file goes on after the end of its annotations, so it is not in WFDB's MIT format");
  return events;
}

/// Notes at time 0 may give the rate of the ticks, and between two marks define codes, as in "42 X a description".
/// They are no events, and neither is code 0. Takes them out, and gives the interval of a tick if one states it.
std::optional<Fraction> apply_definitions(std::vector<Event>& events) {
  constexpr std::string_view resolution = "## time resolution: ";
  std::optional<Fraction> interval;
  std::map<double, std::string> own_symbols;
  bool is_defining = false;
  std::vector<Event> kept;
  for (Event& event : events) {
    auto& [symbol, code] = event.values[code_column];
    const std::string text = event.values[text_column].text.value_or("");
    const char* const end = text.data() + text.size();
    if (event.onset != 0 || code != note_code || (!is_defining && !text.starts_with("## "))) {
      if (const auto own = own_symbols.find(*code); own != own_symbols.end()) symbol = own->second;
      if (code != 0) kept.push_back(std::move(event));
    } else if (double number = 0; text.starts_with(resolution)) {
      std::from_chars(text.data() + resolution.size(), end, number);
      interval = number > 0 ? interval_of(number) : 0;
      if (interval == 0) throw SourceError(format("the annotations' '{}' is out of range", text.substr(3, 60)));
    } else if (text.starts_with("## ")) {
      is_defining = text == "## annotation type definitions";
    } else if (const char* const gap = std::from_chars(text.data(), end, number).ptr; gap != end) {
      own_symbols[number] = {gap + 1, std::find(gap + 1, end, ' ')};
    }
  }
  events = std::move(kept);
  return interval;
}

} // namespace

std::optional<Annotations> find_annotations(const SourceFile& file) {
  const auto annotator = file.option<std::string_view>("annotations");
  std::filesystem::path path = file.path();
  if (!annotator && lower_case(path.extension().string()) != ".atr") return std::nullopt;
  const std::string header_path = annotator ? path : std::filesystem::path(path).replace_extension(".hea");
  if (annotator) path.replace_extension(*annotator);

  Annotations all{.columns = {{"code", {Type::string}},
                              {"text", {Type::string}},
                              {"subtype", {Type::integer}},
                              {"channel", {Type::integer}},
                              {"number", {Type::integer}}},
                  .usual_columns = 2,
                  .events = read_events(BinaryFile(path))};
  const std::optional<Fraction> tick = apply_definitions(all.events);
  if (!tick || std::filesystem::exists(header_path)) {
    const Header header = read_header(header_path);
    all.interval = header.interval;
    all.seconds = header.frames * header.interval;
    all.start = header.start;
    all.other_files = {annotator ? path.string() : header_path};
  }
  all.interval = tick.value_or(all.interval);
  for (Event& event : all.events) event.onset = event.onset * all.interval;
  return all;
}

} // namespace rql::wfdb
