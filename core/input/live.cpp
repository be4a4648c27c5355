#include "core/input/live.hpp"

#include <algorithm>

namespace rql::input {

Live::Live(File file, const Reading& reading, bool lines)
    : Spool(reading.declaration.schema, file.path()), reading_(reading),
      feed_(std::move(file), reading.declaration, lines) {}

void Live::check_end() {
  if (!has_ended() || reading_.at_end != AtEnd::stop) return;
  if (!report_unfinished() && next() == 0) reading_.bad_values.add_bad_end(empty_source(path()));
}

void Live::use_deadlines() {
  has_deadlines_ = true;
  feed_.keep_lines_whole();
}

void Live::raise_fault() const {
  if (fault_) std::rethrow_exception(fault_);
}

Spool::Flow Live::fetch(std::size_t most, Batch& batch) {
  if (fault_) return Flow::blocked;
  try {
    if (const Flow flow = decode(most, batch); flow != Flow::blocked || overdue_ <= next()) return flow;
  } catch (const Error&) {
    fault_ = std::current_exception();
    return Flow::blocked;
  }
  batch.append_nulls(std::min<std::size_t>(most, overdue_ - next()));
  return Flow::flowing;
}

// To RQL a read error is one more end of the data, but a source that is read once must not be cut short unnoticed.
std::optional<std::size_t> Live::read(std::span<std::byte> buffer) {
  try {
    const std::optional<std::size_t> got = feed_.read(buffer);
    bytes_read_ += static_cast<std::int64_t>(got.value_or(0));
    read_failed_ = false;
    return got;
  } catch (const Error&) {
    if (!has_deadlines_ && reading_.at_end == AtEnd::stop && reading_.on_bad_value != OnBadValue::warn) throw;
    read_failed_ = true;
    return 0;
  }
}

bool Live::is_exhausted() const {
  return reading_.at_end != AtEnd::wrap && (!has_deadlines_ || (bytes_read_ > 0 && !read_failed_));
}

Spool::Flow Live::run_dry(std::size_t most, Batch& batch) const {
  if (is_exhausted()) return Flow::ended;
  batch.append_nulls(most - batch.size());
  return Flow::flowing;
}

double Live::waiting_share() const {
  return static_cast<double>(waiting_bytes()) / static_cast<double>(std::max<std::int64_t>(bytes_read_, 1));
}

} // namespace rql::input
