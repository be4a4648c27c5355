// A text source that comes through a FIFO or from a device, cut anywhere.
#include <algorithm>
#include <cstring>

#include "core/input/live.hpp"
#include "core/input/text_values.hpp"

namespace rql::input {
namespace {

class LiveText final : public Live {
public:
  LiveText(File file, const Reading& reading)
      : Live(std::move(file), reading, true), values_(reading.declaration.schema), tokens_(values_.has_strings()),
        unfinished_(reading.declaration.schema) {}

  double backlog() const override {
    const auto held = static_cast<double>(found_.tokens - used_);
    const double waiting = waiting_share() * (static_cast<double>(consumed_) + held);
    return (held + waiting) / static_cast<double>(values_.tokens_per_record());
  }

private:
  bool report_unfinished() const override {
    if (filled_ > 0) reading_.bad_values.add_bad_end(values_.describe_unfinished(consumed_, {path(), start_.line}));
    return filled_ > 0;
  }

  Flow decode(std::size_t most, Batch& batch) override {
    if (used_ == found_.tokens) {
      const std::optional<std::size_t> got = read_more();
      if (!got) return Flow::blocked;
      if (*got == 0 && found_.tokens == 0) return end_of_data(most, batch);
    }
    const std::size_t width = values_.tokens_per_record();
    const std::size_t count = std::min(found_.tokens - used_, most * width - filled_);
    if (filled_ > 0) batch.append(unfinished_.view(0));
    batch.grow((filled_ + count + width - 1) / width - batch.size());
    const std::vector<BadToken> bad_tokens = values_.store(tokens_, used_, count, batch, filled_);
    values_.spread_nulls(batch, 0);
    if (!bad_tokens.empty() && reading_.on_bad_value == OnBadValue::stop) batch.shrink_to(bad_tokens[0].slot / width);
    for (const BadToken bad : bad_tokens) report(bad);
    used_ += count;
    consumed_ += static_cast<std::int64_t>(count);
    filled_ = (filled_ + count) % width;
    if (filled_ > 0) {
      unfinished_.clear();
      unfinished_.append(batch.view(0, batch.size() - 1, 1));
      batch.shrink_to(batch.size() - 1);
    }
    return Flow::flowing;
  }

  /// Drops the tokens that have been used, and splits what is left together with whatever has come since.
  std::optional<std::size_t> read_more() {
    start_.advance(tokens_.text().substr(0, found_.bytes));
    const std::size_t left = tokens_.text().size() - found_.bytes;
    check_token_size(left, path());
    char* text = tokens_.resize(found_.bytes + 2 * left + Tokens::usual_bytes);
    std::memmove(text, text + found_.bytes, left);
    const std::optional<std::size_t> got =
        read(std::as_writable_bytes(std::span(text + left, left + Tokens::usual_bytes)));
    std::size_t size = left + got.value_or(0);
    if (found_.bytes > 0) may_start_with_mark_ = false;
    if (const std::size_t mark = may_start_with_mark_ ? byte_order_mark({text, size}, path()) : 0; mark > 0) {
      std::memmove(text, text + mark, size -= mark);
      may_start_with_mark_ = false;
    }
    tokens_.resize(size);
    found_ = tokens_.split(got == 0U);
    used_ = 0;
    return got;
  }

  Flow end_of_data(std::size_t most, Batch& batch) {
    if (filled_ > 0 && is_exhausted() && reading_.pads_last_record()) {
      batch.append(unfinished_.view(0));
      values_.pad(batch, filled_);
      values_.spread_nulls(batch, 0);
    }
    if (!is_exhausted()) filled_ = 0;
    return run_dry(most, batch);
  }

  void report(BadToken bad) const {
    const auto width = static_cast<std::int64_t>(values_.tokens_per_record());
    const std::int64_t slot = next() * width + static_cast<std::int64_t>(bad.slot);
    reading_.bad_values.add(slot / width, slot, [&] {
      const std::string_view text = tokens_[bad.token];
      return values_.describe(text, slot, place_of(text, tokens_.text(), start_, path()));
    });
  }

  TextValues values_;
  Tokens tokens_;
  TextPosition start_;
  Tokens::Extent found_;
  /// Whether the text still begins with the source's first byte.
  bool may_start_with_mark_ = true;
  std::size_t used_ = 0;
  std::int64_t consumed_ = 0;
  /// The next record, and how many of its slots have come.
  Batch unfinished_;
  std::size_t filled_ = 0;
};

} // namespace

std::unique_ptr<Source> live_text(File file, const Reading& reading) {
  return std::make_unique<LiveText>(std::move(file), reading);
}

} // namespace rql::input
