#include "apps/server/history.hpp"

#include <algorithm>
#include <utility>

#include "core/base/diagnostic.hpp"

namespace rql::server {

class History::Reader final : public input::Source {
public:
  Reader(const History& history, std::shared_ptr<std::atomic<std::int64_t>> need)
      : history_(history), need_(std::move(need)) {}
  ~Reader() override { *need_ = engine::endless; }

  input::Supply reach(std::int64_t /*wanted*/) override {
    const bool ends = history_.last_end_ != engine::endless;
    return {ends ? history_.last_end_ : history_.end(), ends};
  }
  std::unique_ptr<input::Cursor> cursor() override { return std::make_unique<Cursor>(history_); }
  bool is_sequential() const override { return true; }
  void release(std::int64_t before) override { *need_ = std::max(need_->load(), before); }

private:
  struct Cursor final : input::Cursor {
    explicit Cursor(const History& read) : history(read) {}

    value::Records read(std::int64_t first, std::size_t count) override {
      if (first < history.first() || first >= history.end())
        throw Error(Fault::run, "it needs a record that is not held");
      auto skip = static_cast<std::size_t>(first - history.first());
      const bool is_old = skip < history.older_.size();
      if (!is_old) skip -= history.older_.size();
      const input::Batch& batch = is_old ? history.older_ : history.newer_;
      return batch.view(first, skip, std::min(count, batch.size() - skip));
    }

    const History& history;
  };

  const History& history_;
  std::shared_ptr<std::atomic<std::int64_t>> need_;
};

History::History(const value::Schema& schema, std::int64_t first, std::size_t bytes)
    : older_(schema), newer_(schema), older_first_(first),
      least_kept_(static_cast<std::int64_t>(
          std::max<std::size_t>(1, bytes / std::max(value::record_bytes(schema), value::slot_count(schema))))) {}

void History::append(const value::Records& records, std::int64_t last_end) {
  last_end_ = last_end;
  if (records.count == 0) return;
  newer_.append(records);
  std::erase_if(needs_, [](const auto& need) { return *need == engine::endless; });
  std::int64_t needed = end() - least_kept_;
  for (const auto& need : needs_) needed = std::min(needed, need->load());
  if (needed < older_first_ + static_cast<std::int64_t>(older_.size())) return;
  older_first_ += static_cast<std::int64_t>(older_.size());
  std::swap(older_, newer_);
  newer_.clear();
}

std::unique_ptr<input::Source> History::reader() {
  return std::make_unique<Reader>(*this, needs_.emplace_back(std::make_shared<std::atomic<std::int64_t>>(first())));
}

} // namespace rql::server
