// A text source in a regular file. Each thread converts the records that it needs itself.
#include <algorithm>
#include <atomic>
#include <limits>
#include <numeric>

#include "core/input/sources.hpp"
#include "core/input/text_index.hpp"
#include "core/input/text_values.hpp"

namespace rql::input {
namespace {

constexpr std::int64_t unknown = std::numeric_limits<std::int64_t>::max();

class TextFile final : public Source {
public:
  TextFile(File file, const Reading& reading)
      : reading_(reading), values_(reading.declaration.schema, reading.checks_text()),
        index_(std::move(file), values_.has_strings(), reading.checks_text() ? values_.tokens_per_record() : 1),
        width_(static_cast<std::int64_t>(values_.tokens_per_record())) {
    index_.extend(1);
    if (index_.tokens() == 0) reading.bad_values.add_bad_end(empty_source(reading.declaration.path));
  }

  Supply reach(std::int64_t wanted) override {
    index_.extend(wanted > unknown / width_ ? unknown : wanted * width_);
    const std::int64_t tokens = index_.tokens();
    if (!index_.ended()) return {tokens / width_, false};
    total_tokens_ = tokens;
    // Text wraps token by token, so its records repeat only once a lap has ended where a record does.
    if (reading_.at_end == AtEnd::wrap) return {tokens / std::gcd(tokens, width_), true};
    return {(reading_.pads_last_record() ? tokens + width_ - 1 : tokens) / width_, true};
  }

  std::unique_ptr<Cursor> cursor() override { return std::make_unique<TextCursor>(*this); }

  double likely_length() const override { return index_.likely_tokens() / width_; }

  std::optional<std::int64_t> file_length() const override {
    return index_.ended() ? std::optional((index_.tokens() + width_ - 1) / width_) : std::nullopt;
  }

  void check_end() override {
    if (reading_.at_end != AtEnd::stop || reading_.on_bad_value == OnBadValue::warn) return;
    index_.extend(unknown);
    if (index_.tokens() % width_ != 0)
      reading_.bad_values.add_bad_end(values_.describe_unfinished(index_.tokens(), index_.place_of_last()));
  }

private:
  class TextCursor final : public Cursor {
  public:
    explicit TextCursor(const TextFile& file)
        : file_(file), tokens_(file.values_.has_strings()), batch_(file.reading_.declaration.schema) {}

    value::Records read(std::int64_t first, std::size_t count) override {
      batch_.clear();
      batch_.grow(count);
      const std::int64_t total = file_.total_tokens_;
      const std::int64_t slots = static_cast<std::int64_t>(count) * file_.width_;
      for (std::int64_t slot = 0; slot < slots;) {
        const std::int64_t token = first * file_.width_ + slot;
        if (token >= total && file_.reading_.at_end != AtEnd::wrap) {
          file_.values_.pad(batch_, slot);
          break;
        }
        slot += store(token % total, slot, slots - slot, token < total);
      }
      file_.values_.spread_nulls(batch_, 0);
      return batch_.view(first);
    }

  private:
    /// Stores tokens up to the end of the piece that holds the first, and gives their number.
    std::int64_t store(std::int64_t first, std::int64_t slot, std::int64_t most, bool first_lap) {
      move_to(first);
      const std::int64_t count = std::min(most, end_.token - first);
      for (const BadToken bad : file_.values_.store(tokens_, first - start_.token, count, batch_, slot))
        if (first_lap || file_.reading_.on_bad_value == OnBadValue::stop) report(bad);
      return count;
    }

    void move_to(std::int64_t token) {
      if (token >= start_.token && token < end_.token) return;
      const TextIndex::Mark mark = file_.index_.mark_before(token);
      if (token < start_.token || mark.token > end_.token || end_.token == 0) end_ = mark;
      while (end_.token <= token) {
        start_ = end_;
        end_ = file_.index_.load(start_, tokens_);
      }
    }

    void report(BadToken bad) const {
      const std::int64_t token = start_.token + static_cast<std::int64_t>(bad.token);
      const std::int64_t slot = token - token % file_.width_ + static_cast<std::int64_t>(bad.slot) % file_.width_;
      file_.reading_.bad_values.add(token / file_.width_, token, [&] {
        const std::string_view text = tokens_[bad.token];
        const TextPosition start = file_.index_.position(start_.offset);
        return file_.values_.describe(bad, text, slot,
                                      place_of(text, tokens_.text(), start, file_.reading_.declaration.path));
      });
    }

    const TextFile& file_;
    /// The piece of the file between these two marks.
    Tokens tokens_;
    TextIndex::Mark start_;
    TextIndex::Mark end_;
    Batch batch_;
  };

  const Reading& reading_;
  TextValues values_;
  TextIndex index_;
  std::int64_t width_;
  std::atomic<std::int64_t> total_tokens_ = unknown;
};

} // namespace

std::unique_ptr<Source> text_file(File file, const Reading& reading) {
  return std::make_unique<TextFile>(std::move(file), reading);
}

} // namespace rql::input
