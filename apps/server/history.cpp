#include "apps/server/history.hpp"

#include <algorithm>
#include <utility>

namespace rql::server {

class History::Reader final : public input::Source {
public:
  Reader(const History& history, std::shared_ptr<std::atomic<std::int64_t>> need)
      : history_(history), need_(std::move(need)) {}
  ~Reader() override { *need_ = engine::endless; }

  input::Supply reach(std::int64_t /*wanted*/) override {
    const bool has_ended = history_.has_ended();
    return {history_.records_.end(), has_ended};
  }
  std::unique_ptr<input::Cursor> cursor() override { return history_.records_.cursor(); }
  bool is_sequential() const override { return true; }
  void release(std::int64_t before) override { *need_ = std::max(need_->load(), before); }

private:
  const History& history_;
  std::shared_ptr<std::atomic<std::int64_t>> need_;
};

History::History(const value::Schema& schema, std::int64_t first, std::size_t bytes)
    : records_(schema, first), least_kept_(static_cast<std::int64_t>(std::max<std::size_t>(
                                   1, bytes / std::max(value::record_bytes(schema), value::slot_count(schema))))) {}

void History::append(const value::Records& records, std::int64_t last_end) {
  last_end_ = last_end;
  if (records.count == 0) return;
  records_.append(records);
  const std::lock_guard lock(mutex_);
  std::erase_if(needs_, [](const auto& need) { return *need == engine::endless; });
  std::int64_t needed = records_.end() - least_kept_;
  for (const auto& need : needs_) needed = std::min(needed, need->load());
  records_.release(needed);
}

History::Hold History::hold() {
  const std::lock_guard lock(mutex_);
  const std::int64_t first = records_.first();
  return {first,
          std::make_unique<Reader>(*this, needs_.emplace_back(std::make_shared<std::atomic<std::int64_t>>(first)))};
}

} // namespace rql::server
