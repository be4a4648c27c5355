// The text of a FIFO or a port, which may be cut anywhere. It is handed out in whole records.
#include <algorithm>
#include <cstring>

#include "input.hpp"

namespace rql::text {
namespace {

class LiveInput final : public Input {
public:
  LiveInput(const SourceFile& file, const Values& values, const Rules& rules, const LiveInput* earlier,
            std::int64_t first_token)
      : file_(file), values_(values), rules_(rules), piece_(values.has_strings()), first_token_(first_token),
        knows_layout_(!rules.is_strict || values.width() == 1),
        awaits_numbers_(rules.skips_greeting && !values.has_strings()) {
    if (earlier == nullptr) return;
    knows_layout_ = earlier->knows_layout_;
    piece_.set_layout(earlier->piece_.table_width(), false);
    start_ = earlier->start_;
    start_.advance(earlier->piece_.text());
    may_start_with_mark_ = earlier->may_start_with_mark_ && earlier->piece_.text().empty();
  }

  Run find(std::int64_t token, std::size_t most) override {
    const std::size_t width = values_.width();
    const auto left = [&] { return found_.tokens - std::min<std::size_t>(token - first_token_, found_.tokens); };
    while (left() < width && !is_at_end_)
      if (!receive(token)) return {};
    const Run run{found_.tokens - left(), left()};
    if (run.count >= width) return {run.first, std::min(run.count / width * width, most)};

    if (run.count > 0 && rules_.reports_unfinished) report_unfinished();
    return rules_.pads ? run : Run{};
  }

  const Tokens& piece() const override { return piece_; }
  TextPosition piece_start() const override { return start_; }

  std::string_view text_from(std::int64_t token) const override {
    const auto used = static_cast<std::size_t>(token - first_token_);
    return piece_.text().substr(used < found_.tokens ? piece_[used].data() - piece_.text().data() : found_.bytes);
  }

private:
  /// Splits the text from a token on, together with whatever has come since. Gives false if nothing has.
  bool receive(std::int64_t token) {
    drop(piece_.text().size() - text_from(token).size());
    first_token_ = token;
    const std::size_t left = piece_.text().size();
    check_token_size(left / values_.width());
    const std::size_t room = left + Tokens::usual_bytes;
    const std::optional<std::size_t> got = file_.receive({piece_.resize(left + room) + left, room});
    piece_.resize(left + got.value_or(0));
    if (!got) return false;
    is_at_end_ = *got == 0;
    if (may_start_with_mark_) drop(byte_order_mark(piece_.text()));
    drop_greeting();
    if (!knows_layout_) knows_layout_ = piece_.judge_layout(values_.width(), is_at_end_);
    if (knows_layout_) found_ = piece_.split(is_at_end_);
    return true;
  }

  void drop(std::size_t bytes) {
    const std::size_t left = piece_.text().size() - bytes;
    start_.advance(piece_.text().substr(0, bytes));
    char* const text = piece_.resize(bytes + left);
    std::memmove(text, text + bytes, left);
    piece_.resize(left);
    found_ = {};
    if (bytes > 0) may_start_with_mark_ = false;
  }

  /// The words that a sensor says as it starts take the place of no record.
  void drop_greeting() {
    for (std::size_t end = 0; awaits_numbers_ && (end = piece_.text().find('\n')) != std::string_view::npos;) {
      const std::string_view line = piece_.text().substr(0, end);
      awaits_numbers_ = !is_numeric(line);
      if (!awaits_numbers_) return;
      file_.bad_value(format("'{}' is not a record", abridged(line, 40)), {start_.line});
      drop(end + 1);
    }
  }

  void report_unfinished() const {
    const std::string_view last = piece_[found_.tokens - 1];
    TextPosition position = start_;
    position.advance({piece_.text().data(), last.data()});
    const FilePosition at = quoted_position(last, piece_.text(), position);
    file_.bad_value(values_.describe_unfinished(first_token_ + static_cast<std::int64_t>(found_.tokens), at), at);
  }

  const SourceFile& file_;
  const Values& values_;
  const Rules& rules_;
  Tokens piece_;
  Tokens::Extent found_;
  /// These two are of the piece.
  std::int64_t first_token_;
  TextPosition start_;
  /// Whether it is settled that lines matter, or that they do not.
  bool knows_layout_;
  bool awaits_numbers_;
  /// Whether the text still begins with the source's first byte.
  bool may_start_with_mark_ = true;
  bool is_at_end_ = false;
};

} // namespace

std::unique_ptr<Input> live_input(const SourceFile& file, const Values& values, const Rules& rules,
                                  const Input* earlier, std::int64_t first_token) {
  return std::make_unique<LiveInput>(file, values, rules, static_cast<const LiveInput*>(earlier), first_token);
}

} // namespace rql::text
