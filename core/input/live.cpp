// FIFOs and devices. Reading never waits: the run does that, where a signal can interrupt it.
#include <algorithm>
#include <cstring>

#include "core/input/sources.hpp"
#include "core/input/spool.hpp"
#include "core/input/text_values.hpp"

namespace rql::input {
namespace {

class Live : public Spool {
public:
  Live(File file, const Reading& reading)
      : Spool(reading.declaration.schema, file.path()), file_(std::move(file)), reading_(reading) {}

  int descriptor() const final { return file_.descriptor(); }

protected:
  /// To RQL a read error is one more end of the data, but a source that is read once must not be cut short unnoticed.
  std::optional<std::size_t> read(std::span<std::byte> buffer) const {
    try {
      return file_.read_ready(buffer);
    } catch (const Error&) {
      if (reading_.at_end == AtEnd::stop && reading_.on_bad_value != OnBadValue::warn) throw;
      return 0;
    }
  }

  /// While there is no writer, the records that are due are NULL, and the next ones try again.
  Flow run_dry(std::size_t most, Batch& batch) const {
    if (reading_.at_end != AtEnd::wrap) return Flow::ended;
    batch.append_nulls(most - batch.size());
    return Flow::flowing;
  }

  File file_;
  const Reading& reading_;
};

class LiveBinary final : public Live {
public:
  using Live::Live;

  void check_end() override {
    if (!has_ended() || reading_.at_end != AtEnd::stop) return;
    const std::size_t record_bytes = value::record_bytes(reading_.declaration.schema);
    if (!unfinished_.empty())
      reading_.bad_values.add_bad_end(
          unfinished_binary_record(file_.path(), next() * record_bytes + unfinished_.size(), record_bytes));
    else if (next() == 0)
      reading_.bad_values.add_bad_end(empty_source(file_.path()));
  }

private:
  Flow fetch(std::size_t most, Batch& batch) override {
    const std::span room(batch.grow(most), most * batch.record_bytes());
    const std::optional<std::size_t> got = read(room.subspan(unfinished_.size()));
    const std::size_t size = unfinished_.size() + got.value_or(0);
    batch.shrink_to(size / batch.record_bytes());
    const std::size_t whole = batch.size() * batch.record_bytes();
    const std::size_t fresh = std::max(whole, unfinished_.size());
    if (whole > 0) {
      std::copy(unfinished_.begin(), unfinished_.end(), room.begin());
      unfinished_.clear();
    }
    unfinished_.insert(unfinished_.end(), room.data() + fresh, room.data() + size);
    if (!got) return Flow::blocked;
    if (*got > 0) return Flow::flowing;
    if (reading_.at_end == AtEnd::wrap) unfinished_.clear();
    return run_dry(most, batch);
  }

  /// The bytes that have come of the next record.
  std::vector<std::byte> unfinished_;
};

class LiveText final : public Live {
public:
  LiveText(File file, const Reading& reading)
      : Live(std::move(file), reading), values_(reading.declaration.schema), tokens_(values_.has_strings()),
        unfinished_(reading.declaration.schema) {}

  void check_end() override {
    if (!has_ended() || reading_.at_end != AtEnd::stop) return;
    if (filled_ > 0)
      reading_.bad_values.add_bad_end(values_.describe_unfinished(consumed_, {file_.path(), start_.line}));
    else if (consumed_ == 0)
      reading_.bad_values.add_bad_end(empty_source(file_.path()));
  }

private:
  Flow fetch(std::size_t most, Batch& batch) override {
    if (used_ == found_.tokens) {
      const std::optional<std::size_t> got = read_more();
      if (!got) return Flow::blocked;
      if (*got == 0 && found_.tokens == 0) return end_of_data(most, batch);
    }
    const std::size_t width = values_.tokens_per_record();
    const std::size_t count = std::min(found_.tokens - used_, most * width - filled_);
    if (filled_ > 0) batch.append(unfinished_.view(0));
    batch.grow((filled_ + count + width - 1) / width - batch.size());
    for (const BadToken bad : values_.store(tokens_, used_, count, batch, filled_)) report(bad);
    values_.spread_nulls(batch, 0);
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
    check_token_size(left, file_.path());
    char* text = tokens_.resize(found_.bytes + 2 * left + Tokens::usual_bytes);
    std::memmove(text, text + found_.bytes, left);
    const std::optional<std::size_t> got =
        read(std::as_writable_bytes(std::span(text + left, left + Tokens::usual_bytes)));
    std::size_t size = left + got.value_or(0);
    if (found_.bytes > 0) may_start_with_mark_ = false;
    if (const std::size_t mark = may_start_with_mark_ ? byte_order_mark({text, size}, file_.path()) : 0; mark > 0) {
      std::memmove(text, text + mark, size -= mark);
      may_start_with_mark_ = false;
    }
    tokens_.resize(size);
    found_ = tokens_.split(got == 0U);
    used_ = 0;
    return got;
  }

  Flow end_of_data(std::size_t most, Batch& batch) {
    if (filled_ > 0 && reading_.pads_last_record()) {
      batch.append(unfinished_.view(0));
      values_.pad(batch, filled_);
      values_.spread_nulls(batch, 0);
    }
    if (reading_.at_end == AtEnd::wrap) filled_ = 0;
    return run_dry(most, batch);
  }

  void report(BadToken bad) const {
    const auto width = static_cast<std::int64_t>(values_.tokens_per_record());
    const std::int64_t slot = next() * width + static_cast<std::int64_t>(bad.slot);
    reading_.bad_values.add(slot / width, slot, [&] {
      const std::string_view text = tokens_[bad.token];
      return values_.describe(text, slot, place_of(text, tokens_.text(), start_, file_.path()));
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

std::unique_ptr<Source> live_binary(File file, const Reading& reading) {
  return std::make_unique<LiveBinary>(std::move(file), reading);
}

std::unique_ptr<Source> live_text(File file, const Reading& reading) {
  return std::make_unique<LiveText>(std::move(file), reading);
}

} // namespace rql::input
