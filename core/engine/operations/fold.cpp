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

  void run(Block& block) override {
    const std::span<const Slice> terms = block.operands;
    const std::int32_t denominator = block.shared_denominator();
    if (denominator == 0) {
      fold_fractions(block, aggregate_, terms.size(),
                     [&](std::size_t row, std::size_t term) { return fraction_at(terms[term], row); });
      return;
    }
    block.out.share_denominator(denominator);
    std::memcpy(block.out.values(), terms[0].values, block.count * lane_bytes(type_));
    std::uint8_t* const found = block.any_nulls() ? block.out.valid() : nullptr;
    if (found != nullptr) std::memcpy(found, block.workspace.mask_of(terms[0], block.count), block.count);
    for (const Slice& term : terms.subspan(1)) {
      const std::uint8_t* const valid = found == nullptr ? nullptr : block.workspace.mask_of(term, block.count);
      block.kernels().keep_extreme(aggregate_, lane_type(type_), term.values, valid, block.out.values(), found,
                                   block.count);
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

  void run(Block& block) override { add_up(block, 1); }

protected:
  void add_up(Block& block, std::int32_t denominator) const {
    auto* const terms = block.workspace.scratch<const void*>(weights_.size());
    std::ranges::transform(block.operands, terms, &Slice::values);
    block.kernels().weighted_sum(type_of<T>, {terms, weights_.size()}, weights_.data(), block.out.values(),
                                 block.count);

    Counts counts{nullptr, static_cast<std::int32_t>(weights_.size())};
    if (aggregate_ == Aggregate::avg && block.any_nulls()) counts.each = count_values(block);
    finish_sums(block, aggregate_, counts, denominator);
    if (aggregate_ == Aggregate::sum) mark_empty_rows(block);
  }

  Aggregate aggregate_;
  std::vector<T> weights_;

private:
  static const std::int32_t* count_values(Block& block) {
    const auto whole = std::ranges::count(block.operands, nullptr, &Slice::valid);
    auto* const counts = block.workspace.scratch(block.count, static_cast<std::int32_t>(whole));
    for (const Slice& term : block.operands)
      if (term.valid != nullptr) block.kernels().tally(counts, term.valid, block.count);
    return counts;
  }

  /// A few terms usually leave no row without a value.
  static void mark_empty_rows(Block& block) {
    if (!std::ranges::all_of(block.operands, &Slice::valid)) return;
    std::uint8_t* const mask = block.out.valid();
    std::memset(mask, 0, block.count);
    for (const Slice& term : block.operands) {
      block.kernels().unite(mask, term.valid, block.count);
      if (std::memchr(mask, 0, block.count) == nullptr) return;
    }
  }
};

class FoldedExactSum final : public Sum<std::int32_t> {
public:
  FoldedExactSum(const recipe::Fold& recipe, const Column& column) : Sum(recipe) { find_groups(column.operands); }

  void run(Block& block) override {
    const std::int64_t denominator = block.shared_denominator();
    const std::int64_t divisor = aggregate_ == Aggregate::avg ? std::ssize(weights_) : 1;
    if (denominator != 0 && std::in_range<std::int32_t>(denominator * divisor) && cannot_overflow(block))
      add_up(block, static_cast<std::int32_t>(denominator));
    else if (denominator == 1)
      add_checked(block);
    else
      overflowed |= fold_fractions(block, aggregate_, weights_.size(), [&](std::size_t row, std::size_t term) {
        return product(block.operands[term], row, weights_[term]);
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

  bool cannot_overflow(const Block& block) const {
    double bound = 0;
    for (const auto& [oldest, length, weight] : groups_)
      bound +=
          weight * block.kernels().survey(block.operands[oldest].as<std::int32_t>(), block.count + length).magnitude;
    return bound <= std::numeric_limits<std::int32_t>::max();
  }

  void add_checked(Block& block) {
    auto* const sums = block.out.values<std::int32_t>();
    std::fill_n(sums, block.count, 0);
    auto* const counts = block.workspace.scratch<std::int32_t>(block.count, 0);
    auto* const fits = block.workspace.scratch<std::uint8_t>(block.count, 1);
    for (std::size_t position = 0; position < weights_.size(); ++position) {
      const Slice& term = block.operands[position];
      products_overflowed |=
          block.kernels().add_checked(term.as<std::int32_t>(), block.workspace.mask_of(term, block.count),
                                      weights_[position], sums, counts, fits, block.count);
    }
    overflowed |= std::memchr(fits, 0, block.count) != nullptr;
    finish_sums(block, aggregate_, {counts}, 1, fits);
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
