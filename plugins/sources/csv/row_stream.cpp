#include "row_stream.hpp"

#include <algorithm>

namespace rql::csv {
namespace {

constexpr std::size_t longest_footer = 50;

std::string_view first_line(std::string_view message) { return message.substr(0, message.find('\n')); }

} // namespace

RowStream::RowStream(const SourceFile& file, const Settings& settings, std::unique_ptr<ChunkSource> chunks)
    : file_(file), settings_(settings), chunks_(std::move(chunks)), comments_(file, "{} comments were skipped in all"),
      headings_(file, "{} repeated rows of the heading were skipped in all"),
      skipped_(file, "{} bad rows were skipped in all"),
      nulled_(file, "{} bad rows and values were read as NULL in all") {}

Run RowStream::peek() {
  while (nulls_ == 0) {
    if (file_.is_live() && release_surplus()) continue;
    Event* const event = next_event_ < chunk_.events.size() ? &chunk_.events[next_event_] : nullptr;
    const std::size_t rows = (event != nullptr ? event->row : chunk_.rows) - next_row_;
    if (rows != 0 && held_.empty())
      return {rows, &chunk_.bytes[next_row_ * file_.record_bytes()], &chunk_.valid[next_row_ * file_.slots().size()],
              chunk_.stamps.empty() ? nullptr : &chunk_.stamps[next_row_], *lines_before_chunk_};
    if (rows == 0 && event == nullptr) {
      if (!next_chunk()) return {};
    } else if (rows == 0 && meet(*event)) {
      ++next_event_;
    } else {
      release_held();
    }
  }
  return {.count = nulls_};
}

bool RowStream::next_chunk() {
  const std::int64_t lines = std::exchange(chunk_.lines, 0);
  if (lines_before_chunk_) *lines_before_chunk_ += lines;
  if (!chunks_->next(chunk_)) {
    if (has_ended()) finish();
    return false;
  }
  if (!lines_before_chunk_) {
    lines_before_chunk_ = layout().lines_before_data;
    for (const auto& [is_warning, message, position] : layout().remarks)
      is_warning ? file_.warn(message, position) : file_.note(message, position);
  }
  for (Event& event : chunk_.events) event.position.line += *lines_before_chunk_;
  next_row_ = next_event_ = 0;
  return true;
}

bool RowStream::meet(Event& event) {
  switch (event.kind) {
  case Event::Kind::comment: comments_.add("this comment was skipped", event.position); return true;
  case Event::Kind::heading:
    headings_.add("this row repeats the heading, as when a logger restarts, and was skipped", event.position);
    return true;
  case Event::Kind::blank_rows:
    if (!held_.empty() && held_.back().kind == Event::Kind::blank_rows) {
      held_.back().count += event.count;
      return true;
    }
    [[fallthrough]];
  case Event::Kind::footer:
    if (held_.size() == longest_footer) return false;
    held_.push_back(std::move(event));
    return true;
  case Event::Kind::bad_row:
  case Event::Kind::bad_value:
  case Event::Kind::failure: break;
  }
  if (!held_.empty()) return false;
  if (event.kind == Event::Kind::failure) throw SourceError(event.message, event.position);
  report_bad(event);
  return true;
}

bool RowStream::release_surplus() {
  if (held_.size() > 1) {
    release_held();
    return true;
  }
  if (!held_.empty() && held_.front().count > 1) nulls_ = std::exchange(held_.front().count, 1) - 1;
  return nulls_ != 0;
}

void RowStream::release_held() {
  const Event event = std::move(held_.front());
  held_.pop_front();
  event.kind == Event::Kind::blank_rows ? void(nulls_ = event.count) : report_bad(event);
}

void RowStream::report_bad(const Event& event) {
  if (settings_.bad_rows == BadRows::skip) return skip_bad_row(event.message, event.position);
  const bool is_row = event.kind != Event::Kind::bad_value;
  if (is_row && !settings_.time_column) nulls_ = 1;
  if (settings_.bad_rows == BadRows::null)
    return nulled_.add(format("{}; it was read as NULL", first_line(event.message)), event.position);

  std::string message = event.message;
  if (event.is_among_words && layout().ends_with_header && event.position.line == layout().lines_before_data + 1)
    message.insert(first_line(message).size(), "\nif this is a row of units: WITH (units = 1)");
  if (is_row) message += "\nto leave such rows out: WITH (bad_rows = 'skip')";
  if (settings_.bad_rows == BadRows::stop) throw SourceError(message, event.position);
  file_.bad_value(message, event.position);
}

void RowStream::skip_bad_row(std::string_view fault, const FilePosition& position) {
  skipped_.add(format("{}; the row was skipped", first_line(fault)), position);
}

void RowStream::finish() {
  const auto footer = std::ranges::find(held_, Event::Kind::footer, &Event::kind);
  const auto rows = std::ranges::count(held_, Event::Kind::footer, &Event::kind);
  if (footer != held_.end())
    file_.note(rows == 1 ? "this footer was skipped" : format("this footer of {} rows was skipped", rows),
               {footer->position.line, 1});
  held_.clear();
  for (Tally* const tally : {&comments_, &headings_, &skipped_, &nulled_}) tally->finish();
}

} // namespace rql::csv
