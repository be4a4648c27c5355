#include "core/input/record_queue.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/base/limits.hpp"

namespace rql::input {
namespace {

constexpr std::size_t full_bytes = 16 << 10;
constexpr std::size_t most_spares = 64;

bool is_full(const Batch& chunk) { return chunk.size() * chunk.record_bytes() >= full_bytes; }

constexpr std::size_t fetch_bytes = 128 << 10;
/// A queue may take twice the memory of its records, and has their NULL marks besides.
constexpr std::int64_t most_kept_bytes = limits::run_bytes / 4;

} // namespace

class RecordQueue::Reader final : public Cursor {
public:
  explicit Reader(const RecordQueue& queue) : queue_(queue), copy_(queue.schema_) {}

  value::Records read(std::int64_t first, std::size_t count) override {
    const std::lock_guard lock(queue_.mutex_);
    copy_.clear();
    while (copy_.size() < count) {
      const std::int64_t next = first + std::ssize(copy_);
      copy_.append(part_of(chunk_with(next), next, count - copy_.size()));
    }
    return copy_.view(first);
  }

  value::Columns view(std::int64_t first, std::size_t count, std::size_t most_copied) override {
    if (const std::lock_guard lock(queue_.mutex_); is_full(chunk_with(first).records))
      return part_of(chunk_with(first), first, count);
    return read(first, std::min(count, most_copied));
  }

private:
  const Chunk& chunk_with(std::int64_t index) const {
    const auto chunk = std::ranges::upper_bound(queue_.chunks_, index, {}, &Chunk::end);
    if (chunk == queue_.chunks_.end() || index < chunk->first)
      throw std::logic_error("a record was read outside those that its source keeps");
    return *chunk;
  }

  static value::Records part_of(const Chunk& chunk, std::int64_t first, std::size_t most) {
    return chunk.records.view(first, first - chunk.first, std::min<std::size_t>(most, chunk.end() - first));
  }

  const RecordQueue& queue_;
  Batch copy_;
};

RecordQueue::RecordQueue(const value::Schema& schema, std::int64_t first)
    : schema_(schema), record_bytes_(static_cast<std::int64_t>(value::record_bytes(schema))), end_(first),
      released_(first) {}

std::int64_t RecordQueue::first() const {
  const std::lock_guard lock(mutex_);
  return std::min(released_, end_);
}

std::int64_t RecordQueue::end() const {
  const std::lock_guard lock(mutex_);
  return end_;
}

std::int64_t RecordQueue::bytes() const {
  const std::lock_guard lock(mutex_);
  return std::max<std::int64_t>(end_ - released_, 0) * record_bytes_;
}

Batch& RecordQueue::add_chunk() {
  for (; !chunks_.empty() && chunks_.front().end() <= released_; chunks_.pop_front())
    if (spares_.size() < most_spares) spares_.push_back(std::move(chunks_.front().records));
  if (spares_.empty()) spares_.emplace_back(schema_);
  Batch& records = chunks_.emplace_back(Chunk{end_, std::move(spares_.back())}).records;
  spares_.pop_back();
  records.clear();
  return records;
}

void RecordQueue::append(const value::Records& records) {
  if (records.count == 0) return;
  const std::lock_guard lock(mutex_);
  (chunks_.empty() || is_full(chunks_.back().records) ? add_chunk() : chunks_.back().records).append(records);
  end_ = chunks_.back().end();
}

void RecordQueue::take(Batch& batch) {
  if (!is_full(batch) || !batch.is_mostly_used()) return append(batch.view(0));
  const std::lock_guard lock(mutex_);
  std::swap(add_chunk(), batch);
  end_ = chunks_.back().end();
}

void RecordQueue::release(std::int64_t before) {
  const std::lock_guard lock(mutex_);
  released_ = std::max(released_, before);
}

std::unique_ptr<Cursor> RecordQueue::cursor() const { return std::make_unique<Reader>(*this); }

Supply SequentialSource::reach(std::int64_t wanted) {
  const std::size_t most = std::max<std::size_t>(1, fetch_bytes / fetched_.record_bytes());
  for (Flow flow = Flow::flowing; flow == Flow::flowing && !supply_.ended && supply_.count < wanted;) {
    fetched_.clear();
    flow = fetch(std::min<std::size_t>(most, wanted - supply_.count), fetched_);
    if (kept_.bytes() > most_kept_bytes)
      throw Error(Fault::run,
                  fmt::format("the plan looks back over more than the limit of {} MiB of this source, which can be "
                              "read only in order",
                              most_kept_bytes >> 20),
                  {path_}, {"a binary or text file has no such limit"});
    kept_.take(fetched_);
    supply_ = {kept_.end(), flow == Flow::ended};
  }
  return supply_;
}

} // namespace rql::input
