// A source whose records have other indices in the run than in its file, because it is lined up with others.
#include <algorithm>
#include <stdexcept>

#include "core/base/limits.hpp"
#include "core/input/sources.hpp"

namespace rql::input {
namespace {

class Placed final : public Source {
public:
  Placed(std::unique_ptr<Source> source, Placement placement)
      : source_(std::move(source)), placement_(std::move(placement)) {
    source_->release(in_file(placement_.origin));
  }

  Supply reach(std::int64_t wanted) override {
    const Supply supply = source_->reach(in_file(wanted));
    const std::int64_t count = in_run(supply.count);
    if (supply.ended && supply.count > 0 && !may_grow() && count <= placement_.meeting)
      throw Error(Fault::run, {placement_.if_never_met});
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

std::unique_ptr<Source> placed(std::unique_ptr<Source> source, Placement placement) {
  return std::make_unique<Placed>(std::move(source), std::move(placement));
}

} // namespace rql::input
