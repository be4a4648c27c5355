// What follows the end of a source: its start again, or NULL records.
#include <algorithm>
#include <atomic>

#include "core/base/limits.hpp"
#include "core/input/sources.hpp"

namespace rql::input {
namespace {

class Continued final : public Source {
public:
  Continued(std::unique_ptr<Source> source, const value::Schema& schema, AtEnd at_end)
      : source_(std::move(source)), schema_(schema), wraps_(at_end == AtEnd::wrap) {}

  Supply reach(std::int64_t wanted) override {
    const Supply supply = source_->reach(wanted);
    if (!supply.ended) return supply;
    length_ = supply.count;
    return {limits::records, false};
  }

  std::unique_ptr<Cursor> cursor() override { return std::make_unique<ContinuedCursor>(*this); }
  bool is_sequential() const override { return source_->is_sequential(); }
  void release(std::int64_t before) override { source_->release(before); }
  std::optional<std::int64_t> file_length() const override {
    if (const std::optional<std::int64_t> own = source_->file_length()) return own;
    return length_ < limits::records ? std::optional(length_.load()) : std::nullopt;
  }
  void check_end() override { source_->check_end(); }

private:
  class ContinuedCursor final : public Cursor {
  public:
    explicit ContinuedCursor(Continued& owner)
        : owner_(owner), cursor_(owner.source_->cursor()), batch_(owner.schema_) {}

    value::Records read(std::int64_t first, std::size_t count) override {
      const std::int64_t length = owner_.length_;
      const bool wraps = owner_.wraps_ && length > 0;
      const std::int64_t start = wraps ? first % length : std::min(first, length);
      const auto before_end = static_cast<std::size_t>(length - start);
      if (count <= before_end) {
        value::Records records = cursor_->read(start, count);
        records.first = first;
        return records;
      }
      batch_.clear();
      if (before_end > 0) batch_.append(cursor_->read(start, before_end));
      if (wraps) {
        if (start > 0) batch_.append(cursor_->read(0, std::min<std::size_t>(start, count - before_end)));
        batch_.repeat_to(count);
      } else {
        batch_.append_nulls(count - before_end);
      }
      return batch_.view(first);
    }

  private:
    const Continued& owner_;
    std::unique_ptr<Cursor> cursor_;
    Batch batch_;
  };

  std::unique_ptr<Source> source_;
  const value::Schema& schema_;
  bool wraps_;
  std::atomic<std::int64_t> length_ = limits::records;
};

} // namespace

std::unique_ptr<Source> continued(std::unique_ptr<Source> source, const value::Schema& schema, AtEnd at_end) {
  return std::make_unique<Continued>(std::move(source), schema, at_end);
}

} // namespace rql::input
