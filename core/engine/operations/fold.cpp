// Aggregates across columns: reducers, and with weights, FIR filters.
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "core/engine/operations/totals.hpp"

namespace rql::engine {
namespace {

class FoldedExtreme final : public Operation {
public:
  FoldedExtreme(Aggregate aggregate, Type type) : aggregate_(aggregate), type_(type) {}

  void run(Batch& batch) override {
    const std::span<const Slice> terms = batch.operands;
    const std::int32_t denominator = batch.shared_denominator();
    if (denominator == 0) {
      fold_fractions(batch, aggregate_, terms.size(),
                     [&](std::size_t row, std::size_t term) { return fraction_at(terms[term], row); });
      return;
    }
    batch.out.share_denominator(denominator);
    std::memcpy(batch.out.values(), terms[0].values, batch.count * lane_bytes(type_));
    std::uint8_t* const found = batch.any_nulls() ? batch.out.valid() : nullptr;
    if (found != nullptr) std::memcpy(found, batch.workspace.mask_of(terms[0], batch.count), batch.count);
    for (const Slice& term : terms.subspan(1)) {
      const std::uint8_t* const valid = found == nullptr ? nullptr : batch.workspace.mask_of(term, batch.count);
      batch.kernels().keep_extreme(aggregate_, lane_type(type_), term.values, valid, batch.out.values(), found,
                                   batch.count);
    }
  }

private:
  Aggregate aggregate_;
  Type type_;
};

/// A sum that cannot overflow. T is the type of the lanes.
template <class T>
class Sum : public Operation {
public:
  explicit Sum(const recipe::Fold& recipe)
      : aggregate_(recipe.aggregate), weights_(recipe.weights.begin(), recipe.weights.end()) {}

  void run(Batch& batch) override { add_up(batch, 1); }

protected:
  void add_up(Batch& batch, std::int32_t denominator) const {
    auto* const terms = batch.workspace.scratch<const void*>(weights_.size());
    std::ranges::transform(batch.operands, terms, &Slice::values);
    batch.kernels().weighted_sum(type_of<T>, {terms, weights_.size()}, weights_.data(), batch.out.values(),
                                 batch.count);

    Counts counts{nullptr, static_cast<std::int32_t>(weights_.size())};
    if (aggregate_ == Aggregate::avg && batch.any_nulls()) counts.each = count_values(batch);
    finish_sums(batch, aggregate_, counts, denominator);
    if (aggregate_ == Aggregate::sum) mark_empty_rows(batch);
  }

  Aggregate aggregate_;
  std::vector<T> weights_;

private:
  static const std::int32_t* count_values(Batch& batch) {
    const auto whole = std::ranges::count(batch.operands, nullptr, &Slice::valid);
    auto* const counts = batch.workspace.scratch(batch.count, static_cast<std::int32_t>(whole));
    for (const Slice& term : batch.operands)
      if (term.valid != nullptr) batch.kernels().tally(counts, term.valid, batch.count);
    return counts;
  }

  /// A few terms usually leave no row without a value.
  static void mark_empty_rows(Batch& batch) {
    if (!std::ranges::all_of(batch.operands, &Slice::valid)) return;
    std::uint8_t* const mask = batch.out.valid();
    std::memset(mask, 0, batch.count);
    for (const Slice& term : batch.operands) {
      batch.kernels().unite(mask, term.valid, batch.count);
      if (std::memchr(mask, 0, batch.count) == nullptr) return;
    }
  }
};

class FoldedExactSum final : public Sum<std::int32_t> {
public:
  FoldedExactSum(const recipe::Fold& recipe, const Column& column) : Sum(recipe) { find_groups(column.operands); }

  void run(Batch& batch) override {
    const std::int64_t denominator = batch.shared_denominator();
    const std::int64_t divisor = aggregate_ == Aggregate::avg ? std::ssize(weights_) : 1;
    if (denominator != 0 && std::in_range<std::int32_t>(denominator * divisor) && cannot_overflow(batch))
      add_up(batch, static_cast<std::int32_t>(denominator));
    else if (denominator == 1)
      add_checked(batch);
    else
      overflowed |= fold_fractions(batch, aggregate_, weights_.size(), [&](std::size_t row, std::size_t term) {
        return product(batch.operands[term], row, weights_[term]);
      });
  }

private:
  /// Operands that view one column, near one another: a filter's taps. One survey bounds them all.
  struct Group {
    std::size_t oldest;
    std::int64_t length;
    double weight;
  };

  void find_groups(const std::vector<View>& views) {
    constexpr std::int64_t widest_gap = 64;
    std::vector<std::size_t> order(views.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t term) { return std::pair(views[term].column, views[term].offset); });
    for (const std::size_t term : order) {
      const View* const oldest = groups_.empty() ? nullptr : &views[groups_.back().oldest];
      if (oldest == nullptr || oldest->column != views[term].column ||
          views[term].offset - oldest->offset > groups_.back().length + widest_gap)
        groups_.push_back({term, 0, 0});
      Group& group = groups_.back();
      group.length = views[term].offset - views[group.oldest].offset;
      group.weight += std::abs(static_cast<double>(weights_[term]));
    }
  }

  bool cannot_overflow(const Batch& batch) const {
    double bound = 0;
    for (const auto& [oldest, length, weight] : groups_)
      bound +=
          weight * batch.kernels().survey(batch.operands[oldest].as<std::int32_t>(), batch.count + length).magnitude;
    return bound <= std::numeric_limits<std::int32_t>::max();
  }

  void add_checked(Batch& batch) {
    auto* const sums = batch.out.values<std::int32_t>();
    std::fill_n(sums, batch.count, 0);
    auto* const counts = batch.workspace.scratch<std::int32_t>(batch.count, 0);
    auto* const fits = batch.workspace.scratch<std::uint8_t>(batch.count, 1);
    for (std::size_t position = 0; position < weights_.size(); ++position) {
      const Slice& term = batch.operands[position];
      products_overflowed |=
          batch.kernels().add_checked(term.as<std::int32_t>(), batch.workspace.mask_of(term, batch.count),
                                      weights_[position], sums, counts, fits, batch.count);
    }
    overflowed |= std::memchr(fits, 0, batch.count) != nullptr;
    finish_sums(batch, aggregate_, {counts}, 1, fits);
  }

  /// Only an INTEGER has a weight.
  std::optional<Rational> product(const Slice& term, std::size_t row, std::int32_t weight) {
    const std::optional<Rational> factor = fraction_at(term, row);
    if (!factor || weight == 1) return factor;
    const std::optional<Rational> result = value::multiply(*factor, {weight, 1});
    products_overflowed |= !result;
    return result;
  }

  std::vector<Group> groups_;
};

} // namespace

OperationPointer make_operation(const recipe::Fold& recipe, const Column& column) {
  const Type type = column.shape.type;
  if (recipe.weights.empty()) return std::make_unique<FoldedExtreme>(recipe.aggregate, type);
  if (type == Type::float32) return std::make_unique<Sum<float>>(recipe);
  if (type == Type::float64) return std::make_unique<Sum<double>>(recipe);
  return std::make_unique<FoldedExactSum>(recipe, column);
}

} // namespace rql::engine
