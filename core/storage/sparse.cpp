#include "core/storage/sparse.hpp"

#include <cstring>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/base/limits.hpp"

namespace rql::storage {

value::Schema with_index_field(value::Schema schema) {
  schema.insert(schema.begin(), {"index", {Type::float64}});
  return schema;
}

value::Records IndexField::add(const value::Records& sparse, std::int64_t first) {
  bytes_.resize(sparse.count * (sizeof(double) + bytes_each_));
  valid_.assign(sparse.valid != nullptr ? sparse.count * (1 + slots_each_) : 0, 1);
  for (std::size_t each = 0; each < sparse.count; ++each) {
    std::byte* const record = bytes_.data() + each * (sizeof(double) + bytes_each_);
    const auto index = static_cast<double>(sparse.index(each));
    std::memcpy(record, &index, sizeof index);
    std::memcpy(record + sizeof index, sparse.bytes + each * bytes_each_, bytes_each_);
    if (sparse.valid != nullptr)
      std::memcpy(&valid_[each * (1 + slots_each_) + 1], sparse.valid + each * slots_each_, slots_each_);
  }
  return {first, sparse.count, bytes_.data(), sparse.valid != nullptr ? valid_.data() : nullptr};
}

value::Records IndexField::remove(const value::Records& stored, std::int64_t origin) {
  bytes_.resize(stored.count * bytes_each_);
  valid_.resize(stored.valid != nullptr ? stored.count * slots_each_ : 0);
  offsets_.clear();
  for (std::size_t each = 0; each < stored.count; ++each) {
    const std::byte* const record = stored.bytes + each * (sizeof(double) + bytes_each_);
    double index = 0;
    std::memcpy(&index, record, sizeof index);
    if (!(index >= static_cast<double>(origin) && index <= static_cast<double>(limits::records)))
      throw Error(Fault::io, fmt::format("record {} of this sparse stream is damaged: its index is {}",
                                         stored.index(each), index));
    offsets_.push_back(static_cast<std::int64_t>(index) - origin);
    std::memcpy(bytes_.data() + each * bytes_each_, record + sizeof index, bytes_each_);
    if (stored.valid != nullptr)
      std::memcpy(valid_.data() + each * slots_each_, stored.valid + each * (1 + slots_each_) + 1, slots_each_);
  }
  return {0, stored.count, bytes_.data(), stored.valid != nullptr ? valid_.data() : nullptr, offsets_.data()};
}

} // namespace rql::storage
