#include "core/host/artifact_reader.hpp"

#include <fmt/core.h>
#include <rql/source.hpp>

#include "core/storage/artifact.hpp"
#include "core/value/scalar.hpp"

namespace rql::host {
namespace {

/// Its indices, counted from its origin. A sparse stream has NULLs before its first record too.
storage::Positions extent_of(storage::Artifact& artifact) {
  const storage::Positions stored = artifact.positions();
  return {stored.begin == 0 ? 0 : artifact.index_at(stored.begin), artifact.index_at(stored.end)};
}

class ArtifactReader {
public:
  explicit ArtifactReader(const SourceFile& file)
      : file_(file), artifact_({file.path()}, [&](const Diagnostic& remark) { file.warn(remark.message); }),
        positions_(extent_of(artifact_)), next_(positions_.begin),
        record_bytes_(value::record_bytes(artifact_.shown_schema())) {

    for (const value::Field& field : artifact_.shown_schema())
      for (std::int64_t element = 0; element < field.count; ++element)
        slots_.push_back({field.count == 1 ? field.name : fmt::format("{}_{}", field.name, element), field.shape});
    is_declared_as_stored_ = std::ranges::equal(slots_, file.slots(), {}, &SourceSlot::shape, &SourceSlot::shape);
  }

  SourceHeader header() const {
    const storage::Timing timing = artifact_.timing().value_or(storage::Timing{.interval = 0});
    SourceHeader header{slots_, timing.interval, positions_.size(), artifact_.files()};
    // No declaration can have a RATIONAL.
    for (SourceSlot& slot : header.slots)
      if (slot.shape.type == Type::rational) slot.shape = {Type::float64};
    const bool has_other_interval = timing.interval != 0 && timing.interval != file_.interval();
    if (!file_.slots().empty() && (file_.slots().size() != slots_.size() || has_other_interval))
      file_.note("this is a stored stream; to read its bare bytes, without NULLs or times, declare it with BINFILE");
    header.first_index = timing.first + positions_.begin;
    if (const Clock clock = artifact_.clock()) {
      header.start = clock.at(header.first_index);
      std::ranges::copy_if(clock.stretches.begin() + 1, clock.stretches.end(), std::back_inserter(header.stretches),
                           [&](const ClockStretch& stretch) { return stretch.index > header.first_index; });
    }
    return header;
  }

  void seek(std::int64_t record) { next_ = positions_.begin + record; }

  std::size_t read(RecordBuffer& buffer) {
    const storage::Positions wanted{next_, std::min<std::int64_t>(positions_.end, next_ + buffer.capacity())};
    // The records of a missing segment are NULL, as are those that a sparse stream lacks.
    const auto skip_to = [&](std::int64_t position) {
      std::fill_n(buffer.valid() + (next_ - wanted.begin) * slots_.size(), (position - next_) * slots_.size(), 0);
      next_ = position;
    };
    const auto take = [&](const value::Records& records) {
      skip_to(records.first);
      if (is_declared_as_stored_)
        copy(records, buffer, next_ - wanted.begin);
      else
        convert(records, buffer, next_ - wanted.begin);
      next_ += static_cast<std::int64_t>(records.count);
    };
    artifact_.read_shown({artifact_.position_of(wanted.begin), artifact_.position_of(wanted.end)},
                         [&](const value::Records& records) {
                           if (!artifact_.is_sparse()) return take(records);
                           for (std::size_t each = 0; each < records.count; ++each)
                             if (records.index(each) >= next_ && records.index(each) < wanted.end)
                               take({records.index(each), 1, records.bytes + each * record_bytes_,
                                     records.valid != nullptr ? records.valid + each * slots_.size() : nullptr});
                         });
    skip_to(wanted.end);
    return wanted.size();
  }

private:
  void copy(const value::Records& records, RecordBuffer& buffer, std::size_t row) const {
    std::memcpy(buffer.bytes() + row * record_bytes_, records.bytes, records.count * record_bytes_);
    if (records.valid == nullptr) return;
    // Another program may have left anything under a NULL.
    for (std::size_t slot = 0; slot < slots_.size(); ++slot)
      for (std::size_t each = 0; each < records.count; ++each)
        if (records.valid[each * slots_.size() + slot] == 0) buffer.set_null(row + each, slot);
  }

  void convert(const value::Records& records, RecordBuffer& buffer, std::size_t first_row) const {
    const std::byte* bytes = records.bytes;
    const std::uint8_t* valid = records.valid;
    for (std::size_t row = first_row; row < first_row + records.count; ++row)
      for (std::size_t slot = 0; slot < slots_.size(); bytes += slots_[slot++].shape.bytes()) {
        const auto set = [&]<class T>(const T& held) {
          if constexpr (std::is_same_v<T, std::monostate>)
            buffer.set_null(row, slot);
          else if constexpr (std::is_same_v<T, Rational>)
            buffer.set(row, slot, static_cast<double>(held.numerator) / held.denominator);
          else
            buffer.set(row, slot, held);
        };
        const bool exists = valid == nullptr || *valid != 0;
        if (valid != nullptr) ++valid;
        std::visit(set, exists ? value::load(bytes, slots_[slot].shape) : value::Scalar());
      }
  }

  const SourceFile& file_;
  storage::Artifact artifact_;
  storage::Positions positions_;
  std::int64_t next_;
  std::size_t record_bytes_;
  std::vector<SourceSlot> slots_;
  bool is_declared_as_stored_ = false;
};

} // namespace

const Reader& artifact_reader() {
  static const Reader reader = [] {
    detail::Library library;
    detail::describe_source<ArtifactReader>(library, [] {}, {.name = "artifact", .summary = "Reads stored streams."});
    return reader_of(*library.sources.data()[0], "the core");
  }();
  return reader;
}

} // namespace rql::host
