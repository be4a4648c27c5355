#include "header.hpp"

#include <algorithm>
#include <array>

namespace rql::wfdb {
namespace {

constexpr std::string_view blanks = " \t\r";
constexpr std::array formats{16, 24, 32, 80, 212};

/// A cursor over one line, whose words are numbers joined by punctuation, as in "212x2:3+512".
class Line {
public:
  Line(std::string_view text, std::int64_t number) : text_(text), number_(number) {}

  std::int64_t line() const { return number_; }
  std::string_view rest() const { return text_.substr(at_, text_.find_last_not_of(blanks) + 1 - at_); }

  /// Moves from the end of one word to the start of the next, if there is one.
  bool next_word() {
    if (at_ != 0 && !word_ahead().empty()) fail(format("'{}' is not expected here", word_ahead().substr(0, 40)));
    start_ = at_ = std::min(text_.find_first_not_of(blanks, at_), text_.size());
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
};

/// The simplest interval that agrees with a rate to eleven digits. Headers hold twelve at most, and have rounded rates
/// such as 1/60 to those. It is 0 if the terms would not fit.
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

/// name[/segments] signals [rate[/counter][(base)] [samples [time [date]]]]; gives the number of signals.
std::size_t parse_record_line(Line& line, Header& header) {
  if (line.take_word().find('/') != std::string_view::npos)
    line.fail("multi-segment records are not supported\nname the header of one segment instead");
  line.next_word();
  const auto signals = line.take_number<std::int32_t>("the number of signals", 0);
  if (signals == 0) line.fail("the record has no signals");
  if (!line.next_word()) return signals;
  header.interval = interval_of(line.take_number("the sampling rate", std::numeric_limits<double>::min()));
  if (header.interval == 0) line.fail("the sampling rate is out of range: an interval's terms must fit 32 bits");
  // The counter's rate and base place annotations, not samples.
  if (line.take('/') || line.take('(')) line.take_word();
  if (line.next_word()) header.samples = line.take_number<std::int64_t>("the number of samples", 0);
  line.next_word();
  return signals;
}

/// format[xN][:skew][+offset]
void parse_format(Line& line, Signal& signal) {
  signal.format = line.take_number<int>("the signal's format");
  if (std::ranges::count(formats, signal.format) == 0)
    line.fail(format("format {} is not supported\nthe supported formats are 16, 24, 32, 80 and 212", signal.format));
  if (line.take('x') && line.take_number<int>("the number of samples per frame", 1) != 1)
    line.fail("several samples per frame (a multi-frequency record) are not supported");
  if (line.take(':') && line.take_number<int>("the skew") != 0) line.fail("skew is not supported");
  if (line.take('+')) signal.offset = line.take_number<std::int64_t>("the byte offset", 0);
}

/// file format [gain[(baseline)][/units] [bits [zero [first [checksum [block [description]]]]]]]
Signal parse_signal_line(Line& line) {
  Signal signal;
  signal.line = line.line();
  signal.file = line.take_word();
  if (signal.file == "-") line.fail("a signal on standard input is not supported");
  if (signal.file == "~") line.fail("a signal without a file, as in a layout segment, is not supported");
  line.next_word();
  parse_format(line, signal);

  std::optional<std::int32_t> baseline;
  if (line.next_word()) {
    if (const auto gain = line.take_number<double>("the gain"); gain != 0) signal.gain = gain;
    if (line.take('(')) {
      baseline = line.take_number<std::int32_t>("the baseline");
      if (!line.take(')')) line.fail("the baseline lacks its ')'");
    }
    if (line.take('/')) line.take_word();
  }
  const auto next = [&](std::string_view what) { return line.next_word() ? line.take_number<std::int32_t>(what) : 0; };
  next("the resolution");
  signal.baseline = baseline.value_or(next("the converter's zero"));
  for (const char* const unused : {"the first sample", "the checksum", "the block size"}) next(unused);
  if (line.next_word()) signal.description = line.rest();
  return signal;
}

} // namespace

Header parse_header(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.find('\0') != std::string_view::npos)
    throw SourceError("this is not a WFDB header: it holds zero bytes, as a binary or UTF-16 file does");
  const char line_end = text.find('\n') != std::string_view::npos ? '\n' : '\r';
  Header header;
  std::size_t signals = 0;
  for (std::int64_t number = 1; !text.empty(); ++number) {
    const std::size_t length = std::min(text.find(line_end), text.size());
    Line line(text.substr(0, length), number);
    text.remove_prefix(std::min(length + 1, text.size()));
    if (!line.next_word() || line.take('#')) continue;
    if (signals == 0) {
      signals = parse_record_line(line, header);
    } else if (header.signals.size() == signals) {
      line.fail(format("the header describes more signals than the {} that it promises", signals));
    } else {
      header.signals.push_back(parse_signal_line(line));
    }
  }
  if (signals == 0) throw SourceError("the header is empty: it has no record line");
  if (header.signals.size() < signals)
    throw SourceError(format("the header promises {} signals, but describes {}", signals, header.signals.size()));
  return header;
}

} // namespace rql::wfdb
