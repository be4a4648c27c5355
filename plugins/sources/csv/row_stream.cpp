#include "row_stream.hpp"

#include <algorithm>

namespace rql::csv {
namespace {

constexpr std::size_t longest_footer = 50;

std::string_view first_line(std::string_view message) { return message.substr(0, message.find('\n')); }

[[noreturn]] void fail_to_spool() {
  throw SourceError(format("cannot turn the rows round in a temporary file: {}", std::strerror(errno)));
}

} // namespace

RowStream::RowStream(const SourceFile& file, const Settings& settings)
    : file_(file), settings_(settings), chunks_(open_chunks(file, settings)),
      comments_(file, "{} comments were skipped in all"),
      headings_(file, "{} repeated rows of the heading were skipped in all"),
      skipped_(file, "{} bad rows were skipped in all"),
      nulled_(file, "{} bad rows and values were read as NULL in all") {}

Run RowStream::peek() {
  while (nulls_ == 0) {
    if (file_.is_live() && release_surplus()) continue;
    Event* const event = next_event_ < chunk_.events.size() ? &chunk_.events[next_event_] : nullptr;
    const std::size_t rows = (event != nullptr ? event->row : chunk_.rows) - next_row_;
    if (rows != 0 && held_.empty())
      return {rows, &chunk_.bytes[next_row_ * settings_.record_bytes()],
              &chunk_.valid[next_row_ * settings_.slots.size()],
              chunk_.stamps.empty() ? nullptr : &chunk_.stamps[next_row_], chunk_.lines_before};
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

void RowStream::reverse() {
  Spool spool(std::tmpfile(), std::fclose);
  const auto put = [&](const void* bytes, std::size_t size) {
    if (!spool || std::fwrite(bytes, 1, size, spool.get()) != size) fail_to_spool();
  };
  const std::size_t record_bytes = settings_.record_bytes();
  const std::size_t slots = settings_.slots.size();
  for (Run run; (run = peek()).count != 0; take(run.count))
    for (std::size_t row = 0; row < run.count; ++row, ++spooled_rows_) {
      Stamp stamp = run.stamps[row];
      stamp.line += static_cast<std::int32_t>(run.lines_before);
      put(run.bytes + row * record_bytes, record_bytes);
      put(run.valid + row * slots, slots);
      put(&stamp, sizeof stamp);
    }
  spool_ = std::move(spool);
}

void RowStream::unspool() {
  const std::size_t record_bytes = settings_.record_bytes();
  const std::size_t slots = settings_.slots.size();
  const std::size_t size = record_bytes + slots + sizeof(Stamp);
  chunk_ = {};
  chunk_.rows = std::min(spooled_rows_, (256 << 10) / size + 1);
  spooled_rows_ -= chunk_.rows;
  std::vector<char> rows(chunk_.rows * size);
  if (::fseeko(spool_.get(), static_cast<off_t>(spooled_rows_ * size), SEEK_SET) != 0 ||
      std::fread(rows.data(), size, chunk_.rows, spool_.get()) != chunk_.rows)
    fail_to_spool();
  for (const char* end = rows.data() + rows.size(); end != rows.data(); end -= size) {
    const char* const valid = end - sizeof(Stamp) - slots;
    chunk_.bytes.insert(chunk_.bytes.end(), end - size, valid);
    chunk_.valid.insert(chunk_.valid.end(), valid, valid + slots);
    std::memcpy(&chunk_.stamps.emplace_back(), valid + slots, sizeof(Stamp));
  }
}

bool RowStream::next_chunk() {
  if (spool_ && spooled_rows_ != 0) {
    unspool();
  } else if (!chunks_->next(chunk_)) {
    if (has_ended()) finish();
    return false;
  }
  if (!std::exchange(has_begun_, true))
    for (const auto& [message, position] : layout().remarks) file_.note(message, position);
  for (Event& event : chunk_.events) event.position.line += chunk_.lines_before;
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
  if (settings_.bad_rows == BadRows::skip)
    return skipped_.add(format("{}; the row was skipped", first_line(event.message)), event.position);
  const bool is_row = event.kind != Event::Kind::bad_value;
  if (is_row && !settings_.time_column) nulls_ = 1;
  if (settings_.bad_rows == BadRows::null)
    return nulled_.add(format("{}; it was read as NULL", first_line(event.message)), event.position);

  std::vector<Reading> readings;
  if (event.is_among_words && layout().ends_with_header && event.position.line == layout().lines_before_data + 1)
    readings = {{"if this is a row of units", "units = 1"},
                {"if this is the header", format("skip = {}", layout().lines_before_data)}};
  if (is_row) readings.push_back({"to leave such rows out", "bad_rows = 'skip'"});
  const std::string message = offer(event.message, readings);
  if (settings_.bad_rows == BadRows::stop) throw SourceError(message, event.position);
  file_.bad_value(message, event.position);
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
