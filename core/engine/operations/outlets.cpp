#include "core/engine/operations/outlets.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "core/engine/operations/gate.hpp"
#include "core/engine/operations/grid.hpp"

namespace rql::engine {
namespace {

/// Which NaN an instruction gives depends on the order of its operands, so all are stored as one.
template <class T>
const void* with_one_nan(Batch& batch, const Slice& field, std::size_t count) {
  if (!batch.kernels().has_nan(type_of<T>, field.values, count)) return field.values;
  T* const values = batch.workspace.scratch<T>(count);
  std::replace_copy_if(
      field.as<T>(), field.as<T>() + count, values, [](T value) { return std::isnan(value); },
      std::numeric_limits<T>::quiet_NaN());
  return values;
}

const Rational* in_lowest_terms(Batch& batch, const Slice field, std::size_t count) {
  auto* const values = batch.workspace.scratch<Rational>(count);
  const auto* const numerators = field.as<std::int32_t>();
  const std::int32_t denominator = field.denominator;
  if (field.denominators != nullptr || static_cast<std::size_t>(denominator) > count) {
    for (std::size_t row = 0; row < count; ++row) values[row] = field.rational(row).reduced();
  } else if (denominator == 1) {
    for (std::size_t row = 0; row < count; ++row) values[row] = {numerators[row], 1};
  } else {
    // The common factor depends only on the remainder. It is the greatest divisor that has it as a multiple.
    struct Cancelled {
      std::int32_t factor, denominator;
    };
    auto* const table = batch.workspace.scratch<Cancelled>(denominator);
    for (std::int32_t factor = 1; factor <= denominator; ++factor)
      for (std::int32_t multiple = 0; denominator % factor == 0 && multiple < denominator; multiple += factor)
        table[multiple] = {factor, denominator / factor};
    for (std::size_t row = 0; row < count; ++row) {
      const Cancelled cancelled = table[std::abs(numerators[row] % denominator)];
      values[row] = {numerators[row] / cancelled.factor, cancelled.denominator};
    }
  }
  return values;
}

/// A field's values, each as it is stored. A STRING stays as it is.
const void* stored_form(Batch& batch, const Slice& field, Type type, std::size_t count) {
  switch (type) {
  case Type::float32: return with_one_nan<float>(batch, field, count);
  case Type::float64: return with_one_nan<double>(batch, field, count);
  case Type::rational: return in_lowest_terms(batch, field, count);
  default: return field.values;
  }
}

/// `stride` is the bytes from each record to the next.
void pack_texts(const std::string* texts, std::size_t width, std::size_t length, std::byte* records, std::size_t stride,
                std::size_t rows) {
  for (std::size_t row = 0; row < rows; ++row)
    for (std::size_t slot = 0; slot < width; ++slot) {
      std::byte* const place = records + row * stride + slot * length;
      const std::size_t copied = texts[row * width + slot].copy(reinterpret_cast<char*>(place), length);
      std::memset(place + copied, 0, length - copied);
    }
}

/// Lays rows of `size` bytes, which lie end to end, `stride` bytes apart.
void scatter(const Kernels& kernels, std::size_t size, const void* from, std::byte* to, std::size_t stride,
             std::size_t rows) {
  if (size == 1 || size == 4 || size == 8)
    kernels.scatter(size, from, to, stride, rows);
  else
    value::copy_strided(static_cast<const std::byte*>(from), static_cast<std::ptrdiff_t>(size), to,
                        static_cast<std::ptrdiff_t>(stride), size, rows);
}

/// Shows fields to the stream's receiver as they lie, or packs them into records as they are stored, or both.
class Packer final : public Outlet {
public:
  explicit Packer(const Column& column)
      : fields_(std::span(column.operands).first(column.operands.size() - (column.is_gated ? 1 : 0))) {
    is_sparse_ = column.is_gated;
    for (const View& field : fields_) {
      if (is_sparse_) kept_.emplace_back(field.shape.type, field.width, 0, budget_);
      record_bytes_ += field.shape.bytes() * field.width;
      slots_ += field.width;
    }
  }

  void run(Batch& batch) override {
    if (is_sparse_) return pack_kept_rows(batch);
    const void** const columns = stored_forms(batch);
    if (outcome_->receiver != nullptr) hand_over(batch, columns);
    if (outcome_->wants_rows) pack(batch, columns, batch.range.first - outcome_->range.first, outcome_->range.size());
  }

private:
  const void** stored_forms(Batch& batch) const {
    auto* const columns = batch.workspace.scratch<const void*>(fields_.size());
    for (std::size_t field = 0; field < fields_.size(); ++field)
      columns[field] =
          stored_form(batch, batch.operands[field], fields_[field].shape.type, batch.count * fields_[field].width);
    return columns;
  }

  /// The rows in which the gate is open are gathered, and packed after those of the earlier batches.
  void pack_kept_rows(Batch& batch) {
    std::vector<std::int64_t>& offsets = outcome_->offsets;
    const std::size_t earlier = offsets.size();
    const std::span rows =
        open_rows(batch.operands.back(), batch.count, batch.workspace.scratch<std::uint32_t>(batch.count));
    if (rows.empty()) return;
    offsets.resize(earlier + rows.size());
    std::ranges::transform(
        rows, &offsets[earlier],
        [start = batch.range.first - outcome_->range.first](std::uint32_t row) { return start + row; });

    slices_.clear();
    for (Buffer& field : kept_) slices_.push_back(gathered(batch.operands[slices_.size()], rows, field));
    Batch kept{kept_[0].held(), offsets.size() - earlier, slices_, batch.out, batch.workspace};
    const std::size_t room = std::bit_ceil(offsets.size());
    outcome_->bytes.reserve(room * record_bytes_, batch.workspace.budget, earlier * record_bytes_);
    if (outcome_->has_nulls) {
      auto* const valid =
          outcome_->valid.reserve<std::uint8_t>(room * slots_, batch.workspace.budget, earlier * slots_);
      std::memset(valid + earlier * slots_, 1, kept.count * slots_);
    }
    pack(kept, stored_forms(kept), earlier, offsets.size());
  }

  void hand_over(Batch& batch, const void* const* columns) {
    matrices_.clear();
    std::int64_t slot = 0;
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      const std::int64_t width = fields_[field].width;
      const std::int64_t size = fields_[field].shape.bytes();
      const auto* values = static_cast<const std::byte*>(columns[field]);
      if (fields_[field].shape.type == Type::string) {
        auto* const padded = batch.workspace.scratch<std::byte>(batch.count * width * size);
        pack_texts(batch.operands[field].as<std::string>(), 1, size, padded, size, batch.count * width);
        values = padded;
      }
      matrices_.push_back({slot, width, {values, size * width, size}, {batch.operands[field].valid, width, 1}});
      slot += width;
    }
    outcome_->receiver->put({batch.range.first, batch.count, matrices_});
  }

  /// The batch goes among so many rows in all, from this one on.
  void pack(Batch& batch, const void** columns, std::size_t row, std::size_t rows) {
    require_within_limit(static_cast<double>(rows) * static_cast<double>(record_bytes_));
    std::byte* const records =
        outcome_->bytes.reserve(rows * record_bytes_, batch.workspace.budget) + row * record_bytes_;
    pack_values(batch, columns, records);
    pack_masks(batch, row, rows * slots_);
  }

  void pack_values(Batch& batch, const void** columns, std::byte* records) const {
    // Each field goes over the records again, so they are filled a cacheful at a time.
    const std::size_t tile = fields_.size() == 1 ? batch.count : std::max<std::size_t>(64, (16 << 10) / record_bytes_);
    for (std::size_t row = 0; row < batch.count; row += tile) {
      const std::size_t count = std::min(tile, batch.count - row);
      pack_tile(batch.kernels(), columns, records + row * record_bytes_, count);
      for (std::size_t field = 0; field < fields_.size(); ++field) {
        const Shape shape = fields_[field].shape;
        const std::size_t lane = shape.type == Type::string ? sizeof(std::string) : shape.bytes();
        columns[field] = static_cast<const std::byte*>(columns[field]) + count * lane * fields_[field].width;
      }
    }
  }

  void pack_tile(const Kernels& kernels, const void* const* columns, std::byte* records, std::size_t count) const {
    const auto is_word = [](const View& field) {
      return field.shape.type != Type::string && field.shape.bytes() == 4 && field.width == 1;
    };
    for (std::size_t field = 0; field < fields_.size();) {
      const Shape shape = fields_[field].shape;
      const std::size_t width = fields_[field].width;
      const auto words = static_cast<std::size_t>(
          std::find_if_not(&fields_[field], fields_.data() + fields_.size(), is_word) - &fields_[field]);
      if (words > 0)
        kernels.zip({columns + field, words}, records, record_bytes_, count);
      else if (shape.type == Type::string)
        pack_texts(static_cast<const std::string*>(columns[field]), width, shape.length, records, record_bytes_, count);
      else
        scatter(kernels, shape.bytes() * width, columns[field], records, record_bytes_, count);
      const std::size_t packed = std::max<std::size_t>(words, 1);
      field += packed;
      records += packed * shape.bytes() * width;
    }
  }

  void pack_masks(Batch& batch, std::size_t row, std::size_t size) {
    for (std::size_t field = 0, slot = 0; field < fields_.size(); slot += fields_[field++].width) {
      const std::size_t width = fields_[field].width;
      const std::uint8_t* const mask = batch.operands[field].valid;
      if (mask == nullptr || std::memchr(mask, 0, batch.count * width) == nullptr) continue;
      if (!std::exchange(outcome_->has_nulls, true))
        std::memset(outcome_->valid.reserve(size, batch.workspace.budget), 1, size);
      scatter(batch.kernels(), width, mask, outcome_->valid.data() + row * slots_ + slot, slots_, batch.count);
    }
  }

  std::span<const View> fields_;
  std::size_t slots_ = 0;
  std::size_t record_bytes_ = 0;
  std::vector<value::Matrix> matrices_;
  /// Threads take turns at an operation, so what it keeps cannot count against the budget of any one of them.
  Budget budget_;
  /// For a sparse stream: each field of the batch's records.
  std::vector<Buffer> kept_;
  std::vector<Slice> slices_;
};

/// Lists the records at which a rule fires.
class FiringFinder final : public Outlet {
public:
  void run(Batch& batch) override {
    const auto* const first = batch.operands[0].as<std::uint8_t>();
    const std::uint8_t* const end = first + batch.count;
    for (const std::uint8_t* at = first;
         (at = static_cast<const std::uint8_t*>(std::memchr(at, 1, end - at))) != nullptr; ++at)
      outcome_->firings.push_back(batch.range.first + (at - first));
  }
};

} // namespace

OperationPointer make_operation(const recipe::Pack& /*recipe*/, const Column& column) {
  return std::make_unique<Packer>(column);
}

OperationPointer make_operation(const recipe::Fire& /*recipe*/, const Column& /*column*/) {
  return std::make_unique<FiringFinder>();
}

} // namespace rql::engine
