#include "envelope.hpp"

#include <cmath>

namespace rql::svg {
namespace {

double as_double(double value) { return value; }
double as_double(Rational value) { return static_cast<double>(value.numerator) / value.denominator; }

void merge_neighbours(std::vector<Bucket>& buckets) {
  buckets.resize((buckets.size() + 1) / 2 * 2);
  for (std::size_t i = 0; i < buckets.size(); i += 2) buckets[i / 2] = buckets[i].with(buckets[i + 1]);
  buckets.resize(buckets.size() / 2);
}

} // namespace

std::optional<std::int64_t> Trace::start_of_run(const RecordBatch& batch, std::size_t row, double interval) const {
  if (!holds_starts || batch.is_null(row, slot)) return std::nullopt;
  const double exact = batch.number(row, slot) / interval;
  const double index = std::round(exact);
  const bool fits = std::abs(exact - index) < 0.01 && index > static_cast<double>(end_of_run) &&
                    index <= static_cast<double>(batch.index(row));
  return fits ? std::optional(std::min(static_cast<std::int64_t>(index), batch.index(row))) : std::nullopt;
}

void Envelope::add_runs(Trace& trace, const Rows& rows) const {
  for (std::size_t row = rows.begin; row < rows.end && trace.holds_starts; ++row) {
    if (rows.batch.is_null(row, trace.slot)) continue;
    const std::optional<std::int64_t> start = trace.start_of_run(rows.batch, row, interval_);
    trace.holds_starts = start.has_value();
    if (!start) return;
    trace.end_of_run = rows.batch.index(row);
    const std::int64_t last = rows.position + static_cast<std::int64_t>(row - rows.begin);
    const std::int64_t first = std::max<std::int64_t>(last - (trace.end_of_run - *start), 0);
    for (std::int64_t bucket = first / bucket_size_; bucket <= last / bucket_size_; ++bucket)
      trace.buckets[bucket].is_in_run = true;
  }
}

template <class T>
void Envelope::add_as(Trace& trace, const Rows& rows) const {
  // The loop works on copies, which stay in registers.
  const RecordBatch& batch = rows.batch;
  Occurrences values = trace.values;
  Occurrences ones = trace.ones;
  bool is_flag = trace.is_flag;
  for (std::size_t row = rows.begin; row < rows.end;) {
    const std::size_t at = rows.position + (row - rows.begin);
    const std::size_t end = std::min(rows.end, row + bucket_size_ - at % bucket_size_);
    Bucket bucket = trace.buckets[at / bucket_size_];
    for (; row < end; ++row) {
      const double value = as_double(batch.get<T>(row, trace.slot));
      const bool has_value = std::isfinite(value) && !batch.is_null(row, trace.slot);
      values.add(has_value);
      ones.add(has_value && value == 1);
      if (has_value) {
        is_flag &= value == 0 || value == 1;
        bucket.low = std::min(bucket.low, value);
        bucket.high = std::max(bucket.high, value);
      } else {
        ++bucket.missing;
      }
    }
    trace.buckets[at / bucket_size_] = bucket;
  }
  trace.values = values;
  trace.ones = ones;
  trace.is_flag = is_flag;
}

void Envelope::add(const Rows& rows) {
  const bool follows_gap = rows.position > count_;
  count_ = rows.position + static_cast<std::int64_t>(rows.end - rows.begin);
  for (; span_for(count_, bucket_size_) > most_buckets_; bucket_size_ *= 2)
    for (Trace& trace : traces_) merge_neighbours(trace.buckets);

  for (Trace& trace : traces_) {
    trace.buckets.resize(span_for(count_, bucket_size_));
    if (follows_gap) trace.values.is_in_run = trace.ones.is_in_run = false;
    add_runs(trace, rows);
    switch (trace.type) {
    case Type::byte: add_as<std::uint8_t>(trace, rows); break;
    case Type::integer: add_as<std::int32_t>(trace, rows); break;
    case Type::uint: add_as<std::uint32_t>(trace, rows); break;
    case Type::rational: add_as<Rational>(trace, rows); break;
    case Type::float32: add_as<float>(trace, rows); break;
    default: add_as<double>(trace, rows);
    }
  }
}

} // namespace rql::svg
