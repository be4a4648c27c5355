#include "core/engine/operations/outlets.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

namespace rql::engine {
namespace {

/// Which NaN an instruction gives depends on the order of its operands, so all are stored as one.
template <class T>
const void* with_one_nan(Block& block, const Slice& field, std::size_t count) {
  if (!block.kernels().has_nan(type_of<T>, field.values, count)) return field.values;
  T* const values = block.workspace.scratch<T>(count);
  std::replace_copy_if(
      field.as<T>(), field.as<T>() + count, values, [](T value) { return std::isnan(value); },
      std::numeric_limits<T>::quiet_NaN());
  return values;
}

const Rational* in_lowest_terms(Block& block, const Slice field) {
  auto* const values = block.workspace.scratch<Rational>(block.count);
  const auto* const numerators = field.as<std::int32_t>();
  const std::int32_t denominator = field.denominator;
  if (field.denominators != nullptr || static_cast<std::size_t>(denominator) > block.count) {
    for (std::size_t row = 0; row < block.count; ++row) values[row] = field.rational(row).reduced();
  } else if (denominator == 1) {
    for (std::size_t row = 0; row < block.count; ++row) values[row] = {numerators[row], 1};
  } else {
    // The common factor depends only on the remainder. It is the greatest divisor that has it as a multiple.
    struct Cancelled {
      std::int32_t factor, denominator;
    };
    auto* const table = block.workspace.scratch<Cancelled>(denominator);
    for (std::int32_t factor = 1; factor <= denominator; ++factor)
      for (std::int32_t multiple = 0; denominator % factor == 0 && multiple < denominator; multiple += factor)
        table[multiple] = {factor, denominator / factor};
    for (std::size_t row = 0; row < block.count; ++row) {
      const Cancelled cancelled = table[std::abs(numerators[row] % denominator)];
      values[row] = {numerators[row] / cancelled.factor, cancelled.denominator};
    }
  }
  return values;
}

/// A field's values, each as it is stored. A STRING stays as it is.
const void* stored_form(Block& block, const Slice& field, Type type, std::size_t count) {
  switch (type) {
  case Type::float32: return with_one_nan<float>(block, field, count);
  case Type::float64: return with_one_nan<double>(block, field, count);
  case Type::rational: return in_lowest_terms(block, field);
  default: return field.values;
  }
}

void pack_texts(const std::string* texts, std::size_t length, std::byte* slot, std::size_t stride, std::size_t count) {
  for (const std::string& text : std::span(texts, count)) {
    const std::size_t copied = text.copy(reinterpret_cast<char*>(slot), length);
    std::memset(slot + copied, 0, length - copied);
    slot += stride;
  }
}

/// Shows fields to the stream's receiver as they lie, or packs them into records as they are stored, or both.
class Packer final : public Outlet {
public:
  Packer(const recipe::Pack& recipe, const Column& column) : fields_(column.operands), width_(recipe.width) {
    for (const View& field : fields_) record_bytes_ += field.shape.bytes() * width_;
  }

  void run(Block& block) override {
    auto* const columns = block.workspace.scratch<const void*>(fields_.size());
    for (std::size_t field = 0; field < fields_.size(); ++field)
      columns[field] = stored_form(block, block.operands[field], fields_[field].shape.type, block.count * width_);
    if (outcome_->receiver != nullptr) hand_over(block, columns);
    if (outcome_->wants_rows) pack(block, columns);
  }

private:
  void hand_over(Block& block, const void* const* columns) {
    matrices_.clear();
    const auto width = static_cast<std::int64_t>(width_);
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      const Shape shape = fields_[field].shape;
      const std::int64_t size = shape.bytes();
      const auto* values = static_cast<const std::byte*>(columns[field]);
      if (shape.type == Type::string) {
        auto* const padded = block.workspace.scratch<std::byte>(block.count * size);
        pack_texts(block.operands[field].as<std::string>(), size, padded, size, block.count);
        values = padded;
      }
      matrices_.push_back(
          {std::ssize(matrices_) * width, width, {values, size * width, size}, {block.operands[field].valid, 1, 0}});
    }
    outcome_->receiver->put({block.range.first, block.count, matrices_});
  }

  void pack(Block& block, const void** columns) {
    const Range whole = outcome_->range;
    const auto row = static_cast<std::size_t>(block.range.first - whole.first);
    require_within_limit(static_cast<double>(whole.size()) * static_cast<double>(record_bytes_));
    std::byte* const records =
        outcome_->bytes.reserve(whole.size() * record_bytes_, block.workspace.budget) + row * record_bytes_;
    if (width_ == 1)
      pack_values(block, columns, records);
    else
      std::memcpy(records, columns[0], block.count * record_bytes_);
    pack_masks(block, row);
  }

  void pack_values(Block& block, const void** columns, std::byte* records) const {
    // Each field goes over the records again, so they are filled a cacheful at a time.
    const std::size_t tile = fields_.size() == 1 ? block.count : std::max<std::size_t>(64, (16 << 10) / record_bytes_);
    for (std::size_t row = 0; row < block.count; row += tile) {
      const std::size_t count = std::min(tile, block.count - row);
      pack_tile(block.kernels(), columns, records + row * record_bytes_, count);
      for (std::size_t field = 0; field < fields_.size(); ++field) {
        const Shape shape = fields_[field].shape;
        const std::size_t lane = shape.type == Type::string ? sizeof(std::string) : shape.bytes();
        columns[field] = static_cast<const std::byte*>(columns[field]) + count * lane;
      }
    }
  }

  void pack_tile(const Kernels& kernels, const void* const* columns, std::byte* records, std::size_t count) const {
    const auto is_word = [](const View& field) { return field.shape.type != Type::string && field.shape.bytes() == 4; };
    for (std::size_t field = 0; field < fields_.size();) {
      const Shape shape = fields_[field].shape;
      const auto words = static_cast<std::size_t>(
          std::find_if_not(&fields_[field], fields_.data() + fields_.size(), is_word) - &fields_[field]);
      if (words > 0)
        kernels.zip({columns + field, words}, records, record_bytes_, count);
      else if (shape.type == Type::string)
        pack_texts(static_cast<const std::string*>(columns[field]), shape.length, records, record_bytes_, count);
      else
        kernels.scatter(shape.bytes(), columns[field], records, record_bytes_, count);
      const std::size_t packed = std::max<std::size_t>(words, 1);
      field += packed;
      records += packed * shape.bytes();
    }
  }

  void pack_masks(Block& block, std::size_t row) {
    const std::size_t slots = fields_.size() * width_;
    const std::size_t size = outcome_->range.size() * slots;
    for (std::size_t slot = 0; slot < slots; ++slot) {
      const std::uint8_t* const mask = block.operands[width_ == 1 ? slot : 0].valid;
      if (mask == nullptr || std::memchr(mask, 0, block.count) == nullptr) continue;
      if (!std::exchange(outcome_->has_nulls, true))
        std::memset(outcome_->valid.reserve(size, block.workspace.budget), 1, size);
      block.kernels().scatter(1, mask, outcome_->valid.data() + row * slots + slot, slots, block.count);
    }
  }

  std::span<const View> fields_;
  std::size_t width_;
  std::size_t record_bytes_ = 0;
  std::vector<value::Matrix> matrices_;
};

/// Lists the records at which a rule fires.
class FiringFinder final : public Outlet {
public:
  void run(Block& block) override {
    const auto* const first = block.operands[0].as<std::uint8_t>();
    const std::uint8_t* const end = first + block.count;
    for (const std::uint8_t* at = first;
         (at = static_cast<const std::uint8_t*>(std::memchr(at, 1, end - at))) != nullptr; ++at)
      outcome_->firings.push_back(block.range.first + (at - first));
  }
};

} // namespace

OperationPointer make_operation(const recipe::Pack& recipe, const Column& column) {
  return std::make_unique<Packer>(recipe, column);
}

OperationPointer make_operation(const recipe::Fire& /*recipe*/, const Column& /*column*/) {
  return std::make_unique<FiringFinder>();
}

} // namespace rql::engine
