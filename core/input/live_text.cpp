// A text source that comes through a FIFO or from a device, cut anywhere.
#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "core/input/live.hpp"
#include "core/input/text_values.hpp"

namespace rql::input {
namespace {

class LiveText final : public Live {
public:
  LiveText(File file, const Reading& reading)
      : Live(std::move(file), reading, Framing::text), values_(reading.declaration.schema, reading.checks_text()),
        width_(values_.tokens_per_record()), tokens_(values_.has_strings()),
        knows_layout_(!reading.checks_text() || width_ == 1) {}

private:
  Flow decode(std::size_t most, Batch& batch) override {
    if (found_.tokens - used_ < width_ && !is_at_end_ && !read_more()) return Flow::blocked;
    std::size_t count = std::min((found_.tokens - used_) / width_, most) * width_;
    if (count == 0) {
      if (!is_at_end_) return Flow::flowing;
      if (used_ == found_.tokens || !ends_as_file() || !reading_.pads_last_record()) return Flow::ended;
      count = found_.tokens - used_;
    }
    batch.grow((count + width_ - 1) / width_);
    const std::vector<BadToken> bad_tokens = values_.store(tokens_, used_, count, batch, 0);
    values_.pad(batch, count);
    values_.spread_nulls(batch, 0);
    if (!bad_tokens.empty() && reading_.bad_values.stops()) batch.shrink_to(bad_tokens[0].slot / width_);
    for (const BadToken bad : bad_tokens) report(bad);
    used_ += count;
    consumed_ += static_cast<std::int64_t>(count);
    return Flow::flowing;
  }

  /// The offset of the text that has not become records.
  std::size_t rest() const {
    return used_ < found_.tokens ? static_cast<std::size_t>(tokens_[used_].data() - tokens_.text().data())
                                 : found_.bytes;
  }

  void drop(std::size_t bytes) {
    const std::size_t left = tokens_.text().size() - bytes;
    start_.advance(tokens_.text().substr(0, bytes));
    char* const text = tokens_.resize(bytes + left);
    std::memmove(text, text + bytes, left);
    tokens_.resize(left);
    found_ = {};
    used_ = 0;
    if (bytes > 0) may_start_with_mark_ = false;
  }

  /// Splits what is left together with whatever has come since. Gives false if nothing has.
  bool read_more() {
    drop(rest());
    const std::size_t left = tokens_.text().size();
    check_token_size(left / width_, path());
    const std::size_t room = left + Tokens::usual_bytes;
    const std::optional<std::size_t> got = read({tokens_.resize(left + room) + left, room});
    tokens_.resize(left + got.value_or(0));
    if (!got) return false;
    is_at_end_ = *got == 0;
    if (may_start_with_mark_) drop(byte_order_mark(tokens_.text(), path()));
    if (feed().is_port()) drop_greeting();

    const bool is_last = is_at_end_ && ends_as_file() && !policy_.has_deadlines;
    if (!knows_layout_) knows_layout_ = tokens_.judge_layout(width_, is_last);
    if (knows_layout_) found_ = tokens_.split(is_last);
    return true;
  }

  /// The words that a sensor says as it starts take the place of no record.
  void drop_greeting() {
    while (!has_begun_ && !values_.has_strings()) {
      const std::size_t end = tokens_.text().find('\n');
      if (end == std::string_view::npos) return;
      const std::string_view line = tokens_.text().substr(0, end);
      has_begun_ = is_numeric(line);
      if (has_begun_) return;
      reading_.bad_values.add(next(), bad_values_++, [&]() -> Diagnostic {
        return {.place = {path(), start_.line}, .message = fmt::format("'{}' is not a record", abridged(line, 40))};
      });
      drop(end + 1);
    }
  }

  std::string end_passage() override {
    std::string unused(tokens_.text().substr(rest()));
    drop(tokens_.text().size());
    is_at_end_ = has_begun_ = false;
    return unused;
  }

  bool report_unfinished(std::int64_t /*bytes*/) const override {
    const std::int64_t tokens = consumed_ + static_cast<std::int64_t>(found_.tokens - used_);
    if (tokens % static_cast<std::int64_t>(width_) == 0) return false;
    reading_.bad_values.add_bad_end(
        values_.describe_unfinished(tokens, place_of(tokens_[found_.tokens - 1], tokens_.text(), start_, path())));
    return true;
  }

  void report(BadToken bad) {
    const std::int64_t slot = next() * static_cast<std::int64_t>(width_) + static_cast<std::int64_t>(bad.slot);
    reading_.bad_values.add(slot / static_cast<std::int64_t>(width_), bad_values_++, [&] {
      const std::string_view text = tokens_[bad.token];
      return values_.describe(bad, text, slot, place_of(text, tokens_.text(), start_, path()));
    });
  }

  double records_held() const override {
    return static_cast<double>(found_.tokens - used_) / static_cast<double>(width_);
  }
  double records_per_byte() const override {
    const double records = static_cast<double>(consumed_) / static_cast<double>(width_) + records_held();
    return records / static_cast<double>(std::max<std::int64_t>(bytes_read(), 1));
  }

  TextValues values_;
  std::size_t width_;
  Tokens tokens_;
  TextPosition start_;
  Tokens::Extent found_;
  std::size_t used_ = 0;
  std::int64_t consumed_ = 0;
  std::int64_t bad_values_ = 0;
  /// Whether it is settled that lines matter, or that they do not.
  bool knows_layout_;
  /// Whether the text still begins with the source's first byte.
  bool may_start_with_mark_ = true;
  /// These two are of the passage.
  bool has_begun_ = false;
  bool is_at_end_ = false;
};

} // namespace

std::unique_ptr<Source> live_text(File file, const Reading& reading) {
  return std::make_unique<LiveText>(std::move(file), reading);
}

} // namespace rql::input
