// Plain text: values between white space, one for each slot, with no header.
//
// An Input finds the tokens of a file or of a live source, a piece at a time, and from there on the two are alike.
// Plain text is part of the language, so the host loads this reader whatever a manifest lists, and sets its options.
#include <utility>

#include "input.hpp"

namespace rql::text {
namespace {

Rules rules_of(const SourceFile& file) {
  if (file.slots().empty()) throw SourceError("plain text does not name its fields, so they must be declared");
  const std::string_view at_end = *file.option<std::string_view>("at_end");
  const std::string_view on_bad_value = *file.option<std::string_view>("on_bad_value");
  const bool is_strict = on_bad_value != "warn";
  return {.is_strict = is_strict,
          .wraps = at_end == "wrap",
          .pads = at_end == "nulls" || (at_end == "stop" && on_bad_value == "count"),
          .reports_unfinished = is_strict && at_end != "nulls",
          .skips_greeting = *file.option<bool>("greeting")};
}

class Reader {
public:
  explicit Reader(const SourceFile& file) : Reader(file, nullptr) {}
  Reader(const SourceFile& file, const Reader& earlier) : Reader(file, &earlier) {}

  SourceHeader header() const { return {.slots = file_.slots()}; }
  RecordCount count(std::int64_t wanted) { return input_->count(wanted); }
  void seek(std::int64_t record) { next_ = record * static_cast<std::int64_t>(values_.width()); }
  std::string_view unused() const { return input_->text_from(next_); }

  std::size_t read(RecordBuffer& buffer) {
    const std::size_t width = values_.width();
    const std::size_t room = buffer.capacity() * width;
    std::size_t filled = 0;
    // A live source gives what it has at once.
    while (filled < room && (filled == 0 || !file_.is_live())) {
      const auto [first, count] = input_->find(next_ + static_cast<std::int64_t>(filled), room - filled);
      if (count == 0) break;
      const std::vector<BadToken> bad = values_.store(input_->piece(), first, count, buffer, filled);
      // The first bad value may end the run. The records before it cannot be read again, so they go ahead of it.
      if (file_.is_live() && !first_reported_ && !bad.empty() && bad[0].slot >= width) {
        filled = bad[0].slot / width * width;
        break;
      }
      report(bad);
      filled += count;
    }
    const std::size_t records = values_.finish(buffer, filled);
    next_ += static_cast<std::int64_t>(records * width);
    return records;
  }

private:
  Reader(const SourceFile& file, const Reader* earlier)
      : file_(file), rules_(rules_of(file)), values_(file, rules_.is_strict),
        next_(earlier != nullptr && file.is_live() ? earlier->next_ : 0) {
    const Input* const before = earlier != nullptr ? earlier->input_.get() : nullptr;
    input_ =
        file.is_live() ? live_input(file, values_, rules_, before, next_) : file_input(file, values_, rules_, before);
  }

  // The user is shown only the first bad value of a source. The others are counted, and need no more than a position.
  void report(const std::vector<BadToken>& bad_tokens) {
    if (bad_tokens.empty()) return;
    const Tokens& piece = input_->piece();
    TextPosition position = input_->piece_start();
    const char* passed = piece.text().data();
    for (const BadToken bad : bad_tokens) {
      const std::string_view token = piece[bad.token];
      position.advance({std::exchange(passed, token.data()), token.data()});
      if (const std::pair here(position.line, position.column); !first_reported_ || here <= *first_reported_) {
        first_reported_ = here;
        const FilePosition at = quoted_position(token, piece.text(), position);
        file_.bad_value(values_.describe(bad, token, next_ + static_cast<std::int64_t>(bad.slot), at), at);
      } else {
        file_.bad_value("a bad value", {position.line, position.column});
      }
    }
  }

  const SourceFile& file_;
  Rules rules_;
  Values values_;
  /// The first token of the next record, counted from the start of the source.
  std::int64_t next_;
  std::unique_ptr<Input> input_;
  /// The line and the column of the earliest bad value that this reader has met.
  std::optional<std::pair<std::int64_t, std::int64_t>> first_reported_;
};

} // namespace
} // namespace rql::text

RQL_SOURCE(
    rql::text::Reader, .name = "text", .summary = "Reads values between white space.", .extensions = {".txt"},
    .options = {rql::option<std::string_view>("at_end", "what follows the text: 'stop', 'wrap' or 'nulls'", "stop"),
                rql::option<std::string_view>("on_bad_value", "'stop', 'count', or 'warn' for RQL's own rules", "stop"),
                rql::option<bool>("greeting", "whether lines of words may come before the first record", "false")},
    .reads_lines = true)
