// Text into rows and cells, through libcsv, with line numbers.
#pragma once

#include <csv.h>
#include <exception>
#include <string_view>

#include <rql/source_file.hpp>

#include "text_input.hpp"

namespace rql::csv {

/// Calls `sink.cell(text)` for each cell, without its quotes and the blanks around them, and then `sink.row(first,
/// last)` with the row's lines, from 1. An empty line is a row without cells.
template <class Sink>
class Splitter {
public:
  /// A strict one refuses a quote that does not enclose a whole cell.
  Splitter(Sink& sink, char separator, bool is_strict) : sink_(sink) {
    csv_init(&parser_, CSV_REPALL_NL | (is_strict ? CSV_STRICT | CSV_STRICT_FINI : 0));
    csv_set_delim(&parser_, separator);
  }
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  /// Gives the number of lines. Throws SourceError.
  std::int64_t split(std::string_view text) {
    has_quotes_ = text.find('"') != std::string_view::npos;
    // libcsv grows its buffer by this much at a time, which would make a long cell take quadratic time.
    csv_set_blk_size(&parser_, text.size() / 16 + 128);
    const bool is_whole = csv_parse(&parser_, text.data(), text.size(), on_cell, on_row, this) == text.size();
    const bool is_closed = is_whole && csv_fini(&parser_, on_cell, on_row, this) == 0;
    if (thrown_) std::rethrow_exception(thrown_);
    end_empty_lines();
    if (is_closed) return line_ - 1;
    if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
    throw SourceError(is_whole
                          ? "the quote that opens this cell is never closed"
                          : "this cell has a stray quote\nput the whole cell in quotes, and double those within it",
                      {line_ + inner_lines_, cells_ + 1});
  }

private:
  /// No exception may pass through libcsv.
  template <class Body>
  static void calling_back(void* self, Body body) noexcept {
    auto& splitter = *static_cast<Splitter*>(self);
    try {
      if (!splitter.thrown_) body(splitter);
    } catch (...) {
      splitter.thrown_ = std::current_exception();
    }
  }

  static void on_cell(void* text, std::size_t size, void* self) {
    calling_back(self, [&](Splitter& splitter) { splitter.take_cell({static_cast<const char*>(text), size}); });
  }

  static void on_row(int end, void* self) {
    calling_back(self, [&](Splitter& splitter) { splitter.take_line_end(end); });
  }

  void take_cell(std::string_view text) {
    if (cells_++ == 0) end_empty_lines();
    sink_.cell(has_quotes_ ? perhaps_quoted(text) : text);
  }

  /// libcsv leaves the blanks within quotes, but quoting a file must not change what it says.
  [[gnu::noinline]] std::string_view perhaps_quoted(std::string_view text) {
    for (std::size_t i = 0; i < text.size(); ++i)
      inner_lines_ += text[i] == '\n' || (text[i] == '\r' && !text.substr(i).starts_with("\r\n"));
    while (text.ends_with(' ')) text.remove_suffix(1);
    while (text.starts_with(' ')) text.remove_prefix(1);
    return text;
  }

  /// LF, CR and any number of CRs before an LF each end one line.
  void take_line_end(int end) {
    if (cells_ != 0 || !after_return_) {
      end_row();
    } else {
      more_returns_ = end == '\r' ? more_returns_ + 1 : 0;
    }
    after_return_ = end == '\r';
  }

  void end_empty_lines() {
    for (; more_returns_ > 0; --more_returns_, ++line_) sink_.row(line_, line_);
  }

  void end_row() {
    sink_.row(line_, line_ + inner_lines_);
    line_ += 1 + std::exchange(inner_lines_, 0);
    cells_ = 0;
  }

  Sink& sink_;
  csv_parser parser_{};
  std::exception_ptr thrown_;
  bool has_quotes_ = false;
  bool after_return_ = false;
  std::int64_t more_returns_ = 0;
  std::int64_t line_ = 1;
  std::int64_t inner_lines_ = 0;
  std::int64_t cells_ = 0;
};

/// Splits rows that TextInput handed out, strictly.
template <class Sink>
std::int64_t split_data(std::string_view text, char separator, Sink& sink) {
  if (text.size() >= longest_row)
    throw SourceError("this row is longer than 128 MiB, or has a quote that is never closed", {1, 1});
  return Splitter(sink, separator, true).split(text);
}

} // namespace rql::csv
