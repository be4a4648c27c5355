#include "header.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "../../common/length.hpp"
#include "../../common/signals.hpp"

namespace rql::edf {
namespace {

constexpr std::int64_t part_bytes = 256;

/// A cursor over fields of fixed widths, which are padded with spaces.
class Fields {
public:
  explicit Fields(std::string text) : text_(std::move(text)) { std::ranges::replace(text_, '\0', ' '); }

  std::string_view take(std::size_t width) {
    std::string_view field = std::string_view(text_).substr(at_, width);
    at_ += width;
    while (field.starts_with(' ')) field.remove_prefix(1);
    while (field.ends_with(' ')) field.remove_suffix(1);
    return field;
  }

  /// Not a number if the field holds none.
  double take_real(std::size_t width) {
    std::string field(take(width));
    std::ranges::replace(field, ',', '.');
    const char* const last = field.data() + field.size();
    double value = 0;
    const auto [end, failure] = std::from_chars(field.data() + (field.starts_with('+') ? 1 : 0), last, value);
    return failure == std::errc{} && end == last && std::isfinite(value) ? value : NAN;
  }

  std::int64_t take_count(std::size_t width, std::string_view what, double least) {
    const double value = take_real(width);
    if (value >= least && value < 1e8 && value == std::trunc(value)) return static_cast<std::int64_t>(value);
    at_ -= width;
    throw SourceError(format("the header is damaged: '{}' cannot be {}", to_utf8(take(width)), what));
  }

private:
  std::string text_;
  std::size_t at_ = 0;
};

/// The header gives the first field of every signal, then the second of every signal, and so on.
std::vector<Signal> read_signals(Fields fields, std::size_t count) {
  std::vector<Signal> signals(count);
  for (Signal& signal : signals) signal.label = to_utf8(fields.take(16));
  fields.take(count * (80 + 8)); // The transducer and the unit.
  for (double Signal::* const limit :
       {&Signal::physical_low, &Signal::physical_high, &Signal::digital_low, &Signal::digital_high})
    for (Signal& signal : signals) signal.*limit = fields.take_real(8);
  fields.take(count * 80); // The filters.
  for (Signal& signal : signals) {
    signal.samples = fields.take_count(8, "the number of samples in a data record", 0);
    if (std::isnan(signal.physical_low + signal.physical_high + signal.digital_low + signal.digital_high))
      signal.digital_low = signal.digital_high = 0;
  }
  return signals;
}

/// From "dd.mm.yy" and "hh.mm.ss". The years run from 1985, unless EDF+ has "Startdate dd-MMM-yyyy" in the recording.
std::optional<Time> parse_start(std::string_view recording, std::string_view date, std::string_view time) {
  std::string text = format("{}.{}", time, date);
  std::ranges::replace_if(text, [](char c) { return c == ':' || c == '-' || c == '/'; }, '.');
  std::tm parts{};
  const char* const year = ::strptime(text.c_str(), "%H.%M.%S.%d.%m.", &parts);
  if (year == nullptr) return std::nullopt;
  constexpr std::size_t full_year = std::string_view("Startdate dd-MMM-").size();
  const bool has_full_year = recording.starts_with("Startdate ") && recording.size() >= full_year + 4 &&
                             recording[full_year - 1] == '-' &&
                             ::strptime(std::string(recording.substr(full_year, 4)).c_str(), "%Y", &parts) != nullptr;
  if (!has_full_year && ::strptime(year, "%y", &parts) == nullptr) return std::nullopt;
  if (!has_full_year && parts.tm_year < 85) parts.tm_year += 100;
  return local_time(parts);
}

} // namespace

std::string to_utf8(std::string_view text) {
  // UTF-8 shows by its second byte.
  const auto is_sequence = [](char a, char b) { return (a & 0xC0) == 0xC0 && (b & 0xC0) == 0x80; };
  if (std::ranges::adjacent_find(text, is_sequence) != text.end()) return std::string(text);
  std::string converted;
  for (const unsigned char c : text) {
    if (c >= 0x80) converted += static_cast<char>(0xC0 | c >> 6);
    converted += static_cast<char>(c >= 0x80 ? c & 0xBF : c);
  }
  return converted;
}

void count_records(Header& header, const BinaryFile& bytes, const SourceFile& file) {
  const std::int64_t promised = header.records;
  const std::int64_t held = (bytes.size() - header.data_start) / header.record_bytes;
  const Length believed = length_to_believe(file);
  // A recorder writes -1, or 0, until it is stopped.
  if (promised <= 0 || believed == Length::file) header.records = held;
  if (believed == Length::file) return;
  if (promised > held) refuse_cut_file(promised, held, "data records");
  if (promised <= 0 && held > 0)
    file.warn(
        format("the recording was never closed, so its header gives no length; it holds {} whole data records", held));
  if (promised > 0 && promised < held && believed != Length::header)
    throw SourceError(format("the header promises {} data records, but the file has room for {}\n"
                             "to read them all: WITH (length = 'file')\n"
                             "to read only those promised: WITH (length = 'header')",
                             promised, held));
}

Header read_header(const BinaryFile& bytes) {
  Fields fields(bytes.text(0, part_bytes));
  const std::string_view version = fields.take(8);
  if (bytes.size() < part_bytes || (version != "0" && version != "\xFF"
                                                                 "BIOSEMI"))
    throw SourceError("this is not an EDF or BDF file\nif it holds bare records: WITH (format = 'binary')");
  Header header;
  header.sample_bytes = version == "0" ? 2 : 3;
  fields.take(80); // The patient.
  const std::string_view recording = fields.take(80);
  const std::string_view date = fields.take(8);
  header.start = parse_start(recording, date, fields.take(8));
  fields.take(8); // The size of the header.
  const std::string_view variant = fields.take(44);
  header.has_gaps = variant.starts_with("EDF+D") || variant.starts_with("BDF+D");
  header.records = fields.take_count(8, "the number of data records", -1);
  const double duration = fields.take_real(8);
  const std::int64_t count = fields.take_count(4, "the number of signals", 1);
  header.data_start = part_bytes * (count + 1);
  if (bytes.size() < header.data_start) throw SourceError("the file is cut short: it ends within its header");

  for (Signal& signal : read_signals(Fields(bytes.text(part_bytes, part_bytes * count)), count)) {
    signal.offset = header.record_bytes;
    header.record_bytes += signal.samples * header.sample_bytes;
    if (signal.label != "EDF Annotations" && signal.label != "BDF Annotations") {
      if (signal.samples != 0) header.signals.push_back(std::move(signal));
    } else if (signal.samples != 0) {
      header.annotations.push_back(std::move(signal));
    }
  }
  if (header.record_bytes == 0) throw SourceError("the file holds no signal");
  // Eight characters have at most seven decimals.
  constexpr std::int64_t scale = 10'000'000;
  const bool has_instants = duration == 0 && !header.annotations.empty() &&
                            std::ranges::all_of(header.signals, [](const Signal& each) { return each.samples == 1; });
  if (!has_instants && !(duration * scale >= 0.5 && duration < 1e8))
    throw SourceError("the header is damaged: the duration of a data record is not a positive number");
  header.duration = {std::llround(duration * scale), scale};
  return header;
}

} // namespace rql::edf
