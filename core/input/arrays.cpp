#include "core/input/arrays.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/base/limits.hpp"

namespace rql::input {
namespace {

class ArraySource final : public Source {
public:
  ArraySource(value::Schema schema, Arrays arrays) : schema_(std::move(schema)), arrays_(std::move(arrays)) {}

  Supply reach(std::int64_t /*wanted*/) override { return {arrays_.records, true}; }
  std::optional<Time> start() const override { return arrays_.start; }
  std::unique_ptr<Cursor> cursor() override { return std::make_unique<ArrayCursor>(*this); }

private:
  struct ArrayCursor final : Cursor {
    explicit ArrayCursor(const ArraySource& read) : source(read), batch(read.schema_) {}

    value::Columns view(std::int64_t first, std::size_t count) override {
      return source.arrays_.view().part(first, count);
    }

    value::Records read(std::int64_t first, std::size_t count) override {
      batch.clear();
      batch.pack(view(first, count));
      return batch.view(first);
    }

    const ArraySource& source;
    Batch batch;
  };

  value::Schema schema_;
  Arrays arrays_;
};

} // namespace

std::unique_ptr<Source> array_source(value::Schema schema, Arrays arrays) {
  return std::make_unique<ArraySource>(std::move(schema), std::move(arrays));
}

class PushedSource::KeptCursor final : public Cursor {
public:
  explicit KeptCursor(const PushedSource& source) : source_(source), copies_(source.schema_) {}

  value::Records read(std::int64_t first, std::size_t count) override {
    if (source_.repeats_) {
      copies_.clear();
      copies_.append(source_.kept_.view(0));
      copies_.repeat_to(count);
      return copies_.view(first, 0, count);
    }
    if (first < source_.first_kept_ || first - source_.first_kept_ + count > source_.kept_.size())
      throw std::logic_error("a record was read outside those that its source keeps");
    return source_.kept_.view(first, first - source_.first_kept_, count);
  }

private:
  const PushedSource& source_;
  Batch copies_;
};

Supply PushedSource::reach(std::int64_t /*wanted*/) {
  return repeats_ ? Supply{limits::records, false} : Supply{first_kept_ + std::ssize(kept_), true};
}

std::unique_ptr<Cursor> PushedSource::cursor() { return std::make_unique<KeptCursor>(*this); }

void PushedSource::push(const Arrays& chunk) {
  // Copying only when half is dead takes constant time for each record.
  const std::size_t dead = std::min<std::size_t>(released_ - first_kept_, kept_.size());
  if (chunk.records == 0) return;
  if (dead > 0 && 2 * dead >= kept_.size()) {
    Batch rest(schema_);
    rest.append(kept_.view(0, dead, kept_.size() - dead));
    kept_ = std::move(rest);
    first_kept_ += static_cast<std::int64_t>(dead);
  }
  kept_.pack(chunk.view());
}

} // namespace rql::input
