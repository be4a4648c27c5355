#include "core/input/record_queue.hpp"

#include <algorithm>
#include <stdexcept>

namespace rql::input {

class RecordQueue::Reader final : public Cursor {
public:
  explicit Reader(const RecordQueue& queue) : queue_(queue), copy_(queue.schema_) {}

  value::Records read(std::int64_t first, std::size_t count) override {
    const std::lock_guard lock(queue_.mutex_);
    if (first < queue_.first_kept_ || first + static_cast<std::int64_t>(count) > queue_.kept_end())
      throw std::logic_error("a record was read outside those that its source keeps");
    copy_.clear();
    copy_.append(queue_.kept_.view(first, first - queue_.first_kept_, count));
    return copy_.view(first);
  }

private:
  const RecordQueue& queue_;
  Batch copy_;
};

RecordQueue::RecordQueue(const value::Schema& schema, std::int64_t first)
    : schema_(schema), kept_(schema), spare_(schema), first_kept_(first), released_(first) {}

std::int64_t RecordQueue::first() const {
  const std::lock_guard lock(mutex_);
  return std::min(released_, kept_end());
}

std::int64_t RecordQueue::end() const {
  const std::lock_guard lock(mutex_);
  return kept_end();
}

std::int64_t RecordQueue::bytes() const {
  const std::lock_guard lock(mutex_);
  return std::max<std::int64_t>(kept_end() - released_, 0) * static_cast<std::int64_t>(kept_.record_bytes());
}

void RecordQueue::append(const value::Records& records) {
  const std::lock_guard lock(mutex_);
  // Copying only when half is dead takes constant time for each record.
  const std::size_t dead = std::min<std::size_t>(released_ - first_kept_, kept_.size());
  if (2 * dead >= kept_.size()) {
    spare_.clear();
    spare_.append(kept_.view(0, dead, kept_.size() - dead));
    std::swap(kept_, spare_);
    first_kept_ += static_cast<std::int64_t>(dead);
  }
  kept_.append(records);
}

void RecordQueue::release(std::int64_t before) {
  const std::lock_guard lock(mutex_);
  released_ = std::max(released_, before);
}

std::unique_ptr<Cursor> RecordQueue::cursor() const { return std::make_unique<Reader>(*this); }

} // namespace rql::input
