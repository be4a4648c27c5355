#include "core/input/arrays.hpp"

#include <utility>

#include "core/base/limits.hpp"

namespace rql::input {
namespace {

class ArraySource final : public Source {
public:
  ArraySource(value::Schema schema, Arrays arrays) : schema_(std::move(schema)), arrays_(std::move(arrays)) {}

  Supply reach(std::int64_t /*wanted*/) override { return {arrays_.records, true}; }
  std::optional<Time> start() const override { return arrays_.start; }
  double likely_length() const override { return static_cast<double>(arrays_.records); }
  std::unique_ptr<Cursor> cursor() override { return std::make_unique<ArrayCursor>(*this); }

private:
  struct ArrayCursor final : Cursor {
    explicit ArrayCursor(const ArraySource& read) : source(read), batch(read.schema_) {}

    value::Columns view(std::int64_t first, std::size_t count, std::size_t /*most_copied*/) override {
      value::Columns records = source.arrays_.view().part(first, count);
      records.is_lasting = first + static_cast<std::int64_t>(count) + 64 <= source.arrays_.records;
      return records;
    }

    value::Records read(std::int64_t first, std::size_t count) override {
      batch.clear();
      batch.pack(view(first, count, count));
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
  explicit KeptCursor(const PushedSource& source)
      : source_(source), kept_(source.kept_.cursor()), copies_(source.schema_) {}

  value::Records read(std::int64_t first, std::size_t count) override {
    if (!source_.repeats_) return kept_->read(first, count);
    copies_.clear();
    copies_.append(kept_->read(0, 1));
    copies_.repeat_to(count);
    return copies_.view(first, 0, count);
  }

  value::Columns view(std::int64_t first, std::size_t count, std::size_t most_copied) override {
    return source_.repeats_ ? Cursor::view(first, count, most_copied) : kept_->view(first, count, most_copied);
  }

private:
  const PushedSource& source_;
  std::unique_ptr<Cursor> kept_;
  Batch copies_;
};

Supply PushedSource::reach(std::int64_t /*wanted*/) {
  return repeats_ ? Supply{limits::records, false} : Supply{kept_.end(), true};
}

std::unique_ptr<Cursor> PushedSource::cursor() { return std::make_unique<KeptCursor>(*this); }

void PushedSource::push(const Arrays& chunk) {
  packed_.clear();
  packed_.pack(chunk.view());
  kept_.take(packed_);
}

} // namespace rql::input
