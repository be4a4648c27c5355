// Sources that show another under other indices: past the end of its file, or lined up with those that it meets.
#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "core/base/limits.hpp"
#include "core/input/live.hpp"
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

class Placed final : public Source {
public:
  Placed(std::unique_ptr<Source> source, Placement placement)
      : source_(std::move(source)), placement_(std::move(placement)) {
    source_->release(in_file(placement_.origin));
  }

  Supply reach(std::int64_t wanted) override {
    const Supply supply = source_->reach(in_file(wanted));
    const std::int64_t count = in_run(supply.count);
    // One that a stop or a new plan has cut short might well have lasted.
    const bool is_whole = supply.ended && !may_grow() && (live() == nullptr || !live()->is_cut());
    if (is_whole && supply.count > 0 && count <= placement_.meeting) throw Error(Fault::run, {placement_.if_never_met});
    return {std::max(count, placement_.origin), supply.ended};
  }

  std::unique_ptr<Cursor> cursor() override { return std::make_unique<PlacedCursor>(source_->cursor(), placement_); }
  double likely_length() const override { return source_->likely_length() + static_cast<double>(placement_.shift); }
  bool is_sequential() const override { return source_->is_sequential(); }
  bool may_grow() const override { return source_->may_grow(); }
  void release(std::int64_t before) override { source_->release(in_file(before)); }
  Live* live() override { return source_->live(); }
  std::optional<std::int64_t> file_length() const override {
    const std::optional<std::int64_t> length = source_->file_length();
    return length ? std::optional(in_run(*length)) : std::nullopt;
  }
  void check_end() override { source_->check_end(); }

private:
  class PlacedCursor final : public Cursor {
  public:
    PlacedCursor(std::unique_ptr<Cursor> cursor, const Placement& placement)
        : cursor_(std::move(cursor)), placement_(placement) {}

    value::Records read(std::int64_t first, std::size_t count) override {
      value::Records records = cursor_->read(position(first), count);
      records.first = first;
      return records;
    }

    value::Columns view(std::int64_t first, std::size_t count, std::size_t most_copied) override {
      value::Columns columns = cursor_->view(position(first), count, most_copied);
      columns.first = first;
      return columns;
    }

  private:
    std::int64_t position(std::int64_t index) const {
      if (index < placement_.origin) throw std::logic_error("a record was read before its source's origin");
      return index - placement_.shift;
    }

    std::unique_ptr<Cursor> cursor_;
    const Placement& placement_;
  };

  static std::int64_t clamped(Fraction::Term index) {
    return static_cast<std::int64_t>(std::clamp<Fraction::Term>(index, 0, limits::records));
  }
  std::int64_t in_file(std::int64_t index) const { return clamped(Fraction::Term{index} - placement_.shift); }
  std::int64_t in_run(std::int64_t position) const { return clamped(Fraction::Term{position} + placement_.shift); }

  std::unique_ptr<Source> source_;
  Placement placement_;
};

} // namespace

std::unique_ptr<Source> continued(std::unique_ptr<Source> source, const value::Schema& schema, AtEnd at_end) {
  return std::make_unique<Continued>(std::move(source), schema, at_end);
}

std::unique_ptr<Source> placed(std::unique_ptr<Source> source, Placement placement) {
  return std::make_unique<Placed>(std::move(source), std::move(placement));
}

} // namespace rql::input
