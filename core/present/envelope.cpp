#include "core/present/envelope.hpp"

#include <algorithm>
#include <cmath>

#include "core/present/cells.hpp"

namespace rql::present {
namespace {

double as_double(double value) { return value; }
double as_double(Rational value) { return static_cast<double>(value.numerator) / value.denominator; }

} // namespace

std::vector<Trace> traces_of(const value::Schema& schema) {
  std::vector<Trace> traces;
  std::size_t slot = 0;
  std::size_t offset = 0;
  for (const value::Field& field : schema)
    for (std::int64_t element = 0; element < field.count; ++element, ++slot, offset += field.shape.bytes())
      if (field.shape.type != Type::string)
        traces.push_back({slot_name(field, element), field.shape.type, slot, offset});
  return traces;
}

Envelope::Envelope(const value::Schema& schema, std::vector<Trace> traces, std::int64_t first, std::int64_t count,
                   std::int64_t most_buckets)
    : traces_(std::move(traces)), record_bytes_(value::record_bytes(schema)), slots_(value::slot_count(schema)),
      first_(first), count_(count), bucket_size_((count - 1) / most_buckets + 1) {
  for (Trace& trace : traces_) trace.buckets.resize((count - 1) / bucket_size_ + 1);
}

template <class T>
void Envelope::add_as(Trace& trace, const value::Records& records) const {
  for (std::size_t row = 0; row < records.count;) {
    const std::size_t at = records.first - first_ + row;
    const std::size_t end = std::min(records.count, row + bucket_size_ - at % bucket_size_);
    Bucket bucket = trace.buckets[at / bucket_size_];
    for (; row < end; ++row) {
      const double value = as_double(load<T>(records.bytes + row * record_bytes_ + trace.offset));
      const bool has_value = std::isfinite(value) && (!records.valid || records.valid[row * slots_ + trace.slot] != 0);
      trace.values.add(has_value);
      trace.ones.add(has_value && value == 1);
      if (has_value) {
        trace.is_flag &= value == 0 || value == 1;
        bucket.low = std::min(bucket.low, value);
        bucket.high = std::max(bucket.high, value);
      } else {
        ++bucket.missing;
      }
    }
    trace.buckets[at / bucket_size_] = bucket;
  }
}

void Envelope::add(const value::Records& records) {
  for (Trace& trace : traces_) {
    switch (trace.type) {
    case Type::byte: add_as<std::uint8_t>(trace, records); break;
    case Type::integer: add_as<std::int32_t>(trace, records); break;
    case Type::uint: add_as<std::uint32_t>(trace, records); break;
    case Type::rational: add_as<Rational>(trace, records); break;
    case Type::float32: add_as<float>(trace, records); break;
    default: add_as<double>(trace, records);
    }
  }
}

} // namespace rql::present
