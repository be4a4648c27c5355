#include "header.hpp"

#include <algorithm>
#include <array>

#include <rql/decimal.hpp>

#include "../../common/binary_file.hpp"
#include "../../common/signals.hpp"

namespace rql::wfdb {
namespace {

constexpr std::string_view blanks = " \t\r";
constexpr std::array formats{0, 8, 16, 24, 32, 61, 80, 160, 212, 310, 311, 508, 516, 524};
constexpr std::int64_t longest_header = std::int64_t{16} << 20;

/// A cursor over one line, whose words are numbers joined by punctuation, as in "212x2:3+512".
class Line {
public:
  Line(std::string_view text, std::int64_t number) : text_(text), number_(number) {}

  std::int64_t line() const { return number_; }
  std::string_view rest() const { return text_.substr(at_, text_.find_last_not_of(blanks) + 1 - at_); }

  /// Moves from the end of one word to the start of the next, if there is one.
  bool next_word() {
    if (at_ != word_start_ && !word_ahead().empty())
      fail(format("'{}' is not expected here", word_ahead().substr(0, 40)));
    word_start_ = start_ = at_ = std::min(text_.find_first_not_of(blanks, at_), text_.size());
    return at_ < text_.size();
  }

  std::string_view take_word() {
    const std::string_view word = word_ahead();
    at_ += word.size();
    return word;
  }

  bool take(char expected) {
    const bool found = word_ahead().starts_with(expected);
    at_ += found ? 1 : 0;
    return found;
  }

  template <class T>
  T take_number(std::string_view what, T least = std::numeric_limits<T>::lowest()) {
    start_ = at_;
    take('+');
    const std::string_view word = word_ahead();
    T value{};
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (word.empty()) fail(format("{} is missing", what));
    if (error != std::errc{} || !(value >= least && value <= std::numeric_limits<T>::max()))
      fail(format("'{}' cannot be {}", word.substr(0, 40), what));
    at_ += end - word.data();
    return value;
  }

  /// A word that real headers write loosely, as 1.0 or with too many digits. It is empty once the description starts.
  std::optional<double> take_loose_number() {
    if (!next_word()) return std::nullopt;
    const std::string_view word = word_ahead().substr(word_ahead().starts_with('+') ? 1 : 0);
    double value = 0;
    if (std::from_chars(word.data(), word.data() + word.size(), value).ptr != word.data() + word.size())
      return std::nullopt;
    take_word();
    return value;
  }

  /// At the start of the last word or number.
  [[noreturn]] void fail(const std::string& message) const {
    throw SourceError(message, {number_, static_cast<std::int64_t>(start_) + 1});
  }

private:
  std::string_view word_ahead() const { return text_.substr(at_, text_.find_first_of(blanks, at_) - at_); }

  std::string_view text_;
  std::int64_t number_;
  std::size_t at_ = 0;
  std::size_t start_ = 0;
  std::size_t word_start_ = 0;
};

/// From "time date", as in "13:05:00.250 25/04/1989". A time may leave out its hours, and is no start without a date.
std::optional<Time> parse_start(const std::string& text) {
  const std::size_t gap = std::min(text.find_first_of(blanks), text.size());
  std::string time = text.substr(0, gap);
  while (std::ranges::count(time, ':') < 2) time.insert(0, "0:");
  std::tm parts{};
  const char* const fraction = ::strptime(time.c_str(), "%H:%M:%S", &parts);
  if (fraction == nullptr || ::strptime(text.c_str() + gap, " %d/%m/%Y", &parts) == nullptr) return std::nullopt;
  const std::size_t digits = *fraction == '.' ? std::min<std::size_t>(std::strspn(fraction + 1, "0123456789"), 9) : 0;
  return local_time(parts) + *exact_value({fraction, digits == 0 ? 0 : digits + 1});
}

struct Promise {
  std::size_t lines;
  bool are_segments;
};

/// name[/segments] signals [rate[/counter][(base)] [frames [time [date]]]]
Promise parse_record_line(Line& line, Header& header) {
  const std::string_view name = line.take_word();
  std::size_t segments = 0;
  if (const std::size_t slash = name.find('/'); slash != std::string_view::npos) {
    std::from_chars(name.data() + slash + 1, name.data() + name.size(), segments);
    if (segments == 0) line.fail("the number of segments after '/' must be at least 1");
  }
  line.next_word();
  const auto signals = line.take_number<std::int32_t>("the number of signals", 0);
  if (signals == 0) line.fail("the record has no signals");
  const Promise promise{segments != 0 ? segments : static_cast<std::size_t>(signals), segments != 0};
  if (!line.next_word()) return promise;
  header.interval = interval_of(line.take_number("the sampling rate", std::numeric_limits<double>::min()));
  if (header.interval == 0) line.fail("the sampling rate is out of range: an interval's terms must fit 32 bits");
  // The counter's rate and base place annotations, not samples.
  if (line.take('/') || line.take('(')) line.take_word();
  if (line.next_word()) header.frames = line.take_number<std::int64_t>("the number of samples", 0);
  if (line.next_word()) header.start = parse_start(std::string(line.rest().substr(0, 80)));
  return promise;
}

/// format[xN][:skew][+offset]
void parse_format(Line& line, Signal& signal) {
  signal.format = line.take_number<int>("the signal's format");
  if (std::ranges::count(formats, signal.format) == 0) line.fail(format("WFDB has no format {}", signal.format));
  if (line.take('x'))
    signal.per_frame = std::max<int>(1, line.take_number<std::uint16_t>("the number of samples per frame"));
  if (line.take(':')) signal.skew = line.take_number<std::int32_t>("the skew", 0);
  if (line.take('+')) signal.offset = line.take_number<std::int64_t>("the byte offset", 0);
}

/// file format [gain[(baseline)][/units] [bits [zero [first [checksum [block [description]]]]]]]
Signal parse_signal_line(Line& line) {
  Signal signal;
  signal.line = line.line();
  signal.file = line.take_word();
  if (signal.file == "-") line.fail("a signal on standard input is not supported");
  line.next_word();
  parse_format(line, signal);
  if (signal.file == "~") signal.format = 0;

  std::optional<std::int32_t> baseline;
  if (line.next_word()) {
    if (const auto gain = line.take_number<double>("the gain"); gain != 0) signal.gain = gain;
    if (line.take('(')) {
      baseline = line.take_number<std::int32_t>("the baseline");
      if (!line.take(')')) line.fail("the baseline lacks its ')'");
    }
    if (line.take('/')) line.take_word();
  }
  std::array<std::optional<double>, 5> numbers;
  for (std::optional<double>& number : numbers) number = line.take_loose_number();
  const auto& [bits, zero, first, checksum, block] = numbers;
  signal.baseline = baseline.value_or(convert<std::int32_t>(zero.value_or(0)).value_or(0));
  signal.first = convert<std::int32_t>(first.value_or(zero.value_or(0))).value_or(0);
  // Some writers give it with a sign, some without, and some give the whole sum.
  if (std::abs(checksum.value_or(0)) < 1e15)
    signal.checksum = static_cast<std::uint16_t>(static_cast<std::int64_t>(checksum.value_or(0)));
  if (line.next_word()) signal.description = line.rest();
  return signal;
}

/// name frames
SegmentLine parse_segment_line(Line& line) {
  const std::string name(line.take_word());
  line.next_word();
  return {name, line.take_number<std::int64_t>("the segment's length", 0), line.line()};
}

void parse_header(std::string_view text, Header& header) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.find('\0') != std::string_view::npos)
    throw SourceError("this is not a WFDB header: it holds zero bytes, as a binary or UTF-16 file does");
  const char line_end = text.find('\n') != std::string_view::npos ? '\n' : '\r';
  std::optional<Promise> promise;
  std::size_t found = 0;
  // Lines beyond the promised number are ignored, as WFDB's own tools do.
  for (std::int64_t number = 1; !text.empty() && (!promise || found < promise->lines); ++number) {
    const std::size_t length = std::min(text.find(line_end), text.size());
    Line line(text.substr(0, length), number);
    text.remove_prefix(std::min(length + 1, text.size()));
    if (!line.next_word() || line.take('#')) continue;
    if (!promise) {
      promise = parse_record_line(line, header);
      continue;
    }
    promise->are_segments ? header.segments.push_back(parse_segment_line(line))
                          : header.signals.push_back(parse_signal_line(line));
    ++found;
  }
  if (!promise) throw SourceError("the header is empty: it has no record line");
  if (found < promise->lines)
    throw SourceError(format("the header promises {} {}, but describes {}", promise->lines,
                             promise->are_segments ? "segments" : "signals", found));
}

} // namespace

Fraction interval_of(double rate) {
  constexpr double tolerance = 5e-12;
  constexpr double largest = std::numeric_limits<std::int32_t>::max();
  // The convergents of the rate's continued fraction.
  std::array<double, 2> samples{0, 1};
  std::array<double, 2> seconds{1, 0};
  for (double rest = rate;; rest = 1 / (rest - std::floor(rest))) {
    samples = {samples[1], std::floor(rest) * samples[1] + samples[0]};
    seconds = {seconds[1], std::floor(rest) * seconds[1] + seconds[0]};
    if (!(samples[1] <= largest && seconds[1] <= largest)) return 0;
    if (std::abs(samples[1] / seconds[1] - rate) <= rate * tolerance)
      return {static_cast<std::int32_t>(seconds[1]), static_cast<std::int32_t>(samples[1])};
  }
}

Header read_header(const std::string& path, const FilePosition& mention) {
  const BinaryFile file(path, mention);
  Header header;
  header.path = path;
  try {
    if (file.size() > longest_header) throw SourceError("this is not a WFDB header: it is longer than 16 MiB");
    parse_header(file.text(0, file.size()), header);
  } catch (const SourceError& error) {
    throw SourceError(error.what(), {error.position().line, error.position().column, path});
  }
  return header;
}

} // namespace rql::wfdb
