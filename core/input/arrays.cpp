#include "core/input/arrays.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/value/strided.hpp"

namespace rql::input {
namespace {

/// Calls `visit` with each slot's number, its offset in a record, and its size.
template <class Visit>
void for_each_slot(const value::Schema& schema, Visit visit) {
  std::size_t slot = 0;
  std::size_t offset = 0;
  for (const value::Field& field : schema)
    for (std::int64_t element = 0; element < field.count; ++element, offset += field.shape.bytes())
      visit(slot++, offset, static_cast<std::size_t>(field.shape.bytes()));
}

/// Whether the arrays are really one array of records, as they are stored.
bool is_packed(const value::Schema& schema, const Arrays& arrays) {
  const auto record_bytes = static_cast<std::ptrdiff_t>(value::record_bytes(schema));
  bool packed = true;
  for_each_slot(schema, [&](std::size_t slot, std::size_t offset, std::size_t /*size*/) {
    const Arrays::Column& column = arrays.columns[slot];
    packed &=
        column.nulls == nullptr && column.stride == record_bytes && column.values == arrays.columns[0].values + offset;
  });
  return packed;
}

void append_packed(Batch& batch, const value::Schema& schema, const Arrays& arrays, std::int64_t first,
                   std::size_t count) {
  const std::size_t start = batch.size();
  std::byte* const records = batch.grow(count);
  for_each_slot(schema, [&](std::size_t slot, std::size_t offset, std::size_t size) {
    const Arrays::Column& column = arrays.columns[slot];
    value::copy_strided(column.values + first * column.stride, column.stride, records + offset,
                        static_cast<std::ptrdiff_t>(batch.record_bytes()), size, count);
    if (column.nulls == nullptr) return;
    for (std::int64_t record = 0; std::cmp_less(record, count); ++record)
      if (column.nulls[(first + record) * column.nulls_stride] != 0)
        batch.set_null(start + record, slot, 1, offset, size);
  });
}

class ArraySource final : public Source {
public:
  ArraySource(value::Schema schema, Arrays arrays)
      : schema_(std::move(schema)), arrays_(std::move(arrays)),
        is_packed_(arrays_.records > 0 && is_packed(schema_, arrays_)) {}

  Supply reach(std::int64_t /*wanted*/) override { return {arrays_.records, true}; }
  std::unique_ptr<Cursor> cursor() override { return std::make_unique<ArrayCursor>(*this); }

private:
  struct ArrayCursor final : Cursor {
    explicit ArrayCursor(const ArraySource& read) : source(read), batch(read.schema_) {}

    value::Records read(std::int64_t first, std::size_t count) override {
      if (source.is_packed_) return {first, count, source.arrays_.columns[0].values + first * batch.record_bytes()};
      batch.clear();
      append_packed(batch, source.schema_, source.arrays_, first, count);
      return batch.view(first);
    }

    const ArraySource& source;
    Batch batch;
  };

  value::Schema schema_;
  Arrays arrays_;
  bool is_packed_;
};

} // namespace

std::unique_ptr<Source> array_source(value::Schema schema, Arrays arrays) {
  return std::make_unique<ArraySource>(std::move(schema), std::move(arrays));
}

class PushedSource::KeptCursor final : public Cursor {
public:
  explicit KeptCursor(const PushedSource& source) : source_(source) {}

  value::Records read(std::int64_t first, std::size_t count) override {
    if (first < source_.first_kept_ || first - source_.first_kept_ + count > source_.kept_.size())
      throw std::logic_error("a record was read outside those that its source keeps");
    return source_.kept_.view(first, first - source_.first_kept_, count);
  }

private:
  const PushedSource& source_;
};

std::unique_ptr<Cursor> PushedSource::cursor() { return std::make_unique<KeptCursor>(*this); }

void PushedSource::push(const Arrays& chunk) {
  // Copying only when half is dead takes constant time for each record.
  const std::size_t dead = std::min<std::size_t>(released_ - first_kept_, kept_.size());
  if (dead > 0 && 2 * dead >= kept_.size()) {
    Batch rest(schema_);
    rest.append(kept_.view(0, dead, kept_.size() - dead));
    kept_ = std::move(rest);
    first_kept_ += static_cast<std::int64_t>(dead);
  }
  if (chunk.records > 0) append_packed(kept_, schema_, chunk, 0, chunk.records);
}

} // namespace rql::input
