#include "core/engine/lowering/graph.hpp"

#include <algorithm>

#include "core/engine/memory.hpp"

namespace rql::engine {
namespace {

struct Hash {
  std::size_t value = 0;

  void mix(auto... words) {
    ((value = (value ^ (value >> 29) ^ static_cast<std::size_t>(words)) * 0x9e3779b97f4a7c15), ...);
  }

  void operator()(const recipe::Load& load) { mix(load.source, load.slot); }
  void operator()(const recipe::Resample& map) { mix(map.ratio.operand, map.ratio.result, map.phase); }
  void operator()(const recipe::Interleave& interleave) { mix(interleave.left.operand, interleave.left.result); }
  void operator()(const recipe::Apply& apply) { mix(apply.kind); }
  void operator()(const recipe::Call& call) {
    mix(std::hash<const void*>()(call.overload), std::hash<Prepared>()(call.prepared));
  }
  void operator()(const recipe::Recur& recur) { mix(std::hash<Prepared>()(recur.prepared), recur.first); }
  void operator()(const recipe::Operate& operate) {
    mix(std::hash<Prepared>()(operate.prepared), operate.step, operate.phase);
  }
  void operator()(const recipe::Pick& pick) { mix(pick.slot); }
  void operator()(const recipe::Summarise& summarise) {
    mix(std::hash<Prepared>()(summarise.prepared), summarise.windows.step, summarise.windows.phase);
  }
  void operator()(const recipe::Window& window) { mix(window.aggregate, window.rows, window.step); }
  void operator()(const recipe::Pack& pack) { mix(pack.stream); }
  void operator()(const recipe::Fire& fire) { mix(fire.stream, fire.rule); }
  void operator()(const recipe::Fold& fold) {
    mix(fold.aggregate);
    for (const double weight : fold.weights) mix(std::hash<double>()(weight));
  }
  void operator()(const auto& /*without_parameters*/) {}
};

std::size_t hash_of(const Column& column) {
  Hash hash;
  hash.mix(column.recipe.index(), column.shape.type, column.shape.length);
  std::visit(hash, column.recipe);
  for (const View& operand : column.operands) hash.mix(operand.column, operand.offset);
  return hash.value;
}

std::string bytes_of(const value::Scalar& scalar) {
  return std::visit(
      []<class T>(const T& held) {
        if constexpr (std::is_same_v<T, std::string>)
          return "=" + held;
        else if constexpr (std::is_empty_v<T>)
          return std::string();
        else
          return std::string(reinterpret_cast<const char*>(&held), sizeof held);
      },
      scalar);
}

} // namespace

View Graph::constant(const value::Scalar& value, Shape shape) {
  const auto [place, is_new] = constants_.try_emplace(static_cast<char>(shape.type) + bytes_of(value));
  if (is_new) {
    const auto* const text = std::get_if<std::string>(&value);
    const std::int64_t length = text == nullptr ? 0 : std::ssize(*text);
    bytes_ += 2 * static_cast<double>(length);
    place->second = append({recipe::Constant{value}, {shape.type, length}});
  }
  return {place->second, shape};
}

View Graph::derive(Recipe recipe, Shape shape, std::vector<View> operands) {
  const auto varies = [&](View operand) { return value_of(operand) == nullptr; };
  const auto leader = std::ranges::find_if(operands, varies);
  if (leader == operands.end()) return add(std::move(recipe), shape, std::move(operands));
  const std::int64_t offset = leader->offset;
  const double rate = (*this)[*leader].rate;
  for (View& operand : operands) operand.offset = varies(operand) ? operand.offset - offset : 0;
  return {intern({std::move(recipe), shape, std::move(operands), rate}), shape, offset};
}

View Graph::add(Recipe recipe, Shape shape, std::vector<View> operands, double speed) {
  return {intern({std::move(recipe), shape, std::move(operands), rate_ * speed}), shape};
}

View Graph::add_wide(Recipe recipe, std::int64_t width, std::vector<View> operands) {
  return {intern({std::move(recipe), {Type::float64}, std::move(operands), rate_, width}), {Type::float64}};
}

View Graph::blamed(View view) {
  blames_.push_back({view.column, stream_});
  return view;
}

const value::Scalar* Graph::value_of(View view) const {
  const auto* const constant = std::get_if<recipe::Constant>(&(*this)[view].recipe);
  return constant == nullptr ? nullptr : &constant->value;
}

std::vector<Blame> Graph::blames() const {
  std::vector<Blame> all = blames_;
  std::unordered_map<ColumnId, StreamId> first_blamed;
  if (!absorbed_.empty())
    for (const Blame& blame : blames_) first_blamed.try_emplace(blame.column, blame.stream);
  for (const auto& [product, fold] : absorbed_)
    if (const auto found = first_blamed.find(product); found != first_blamed.end())
      all.push_back({fold, found->second, true});
  if (samples_.empty()) return all;

  const std::unordered_multimap<ColumnId, ColumnId> samples(samples_.begin(), samples_.end());
  for (std::size_t each = 0; each < all.size(); ++each)
    for (auto [sample, end] = samples.equal_range(all[each].column); sample != end; ++sample)
      all.push_back({sample->second, all[each].stream, all[each].for_products});
  return all;
}

ColumnId Graph::intern(Column column) {
  const std::size_t hash = hash_of(column);
  for (auto [candidate, end] = by_hash_.equal_range(hash); candidate != end; ++candidate)
    if (columns_[candidate->second] == column) return candidate->second;
  return by_hash_.emplace(hash, append(std::move(column)))->second;
}

ColumnId Graph::append(Column column) {
  // The list doubles as it grows, and an Evaluator keeps about as much again for each column.
  bytes_ += static_cast<double>(4 * sizeof(Column) + column.operands.size() * sizeof(View));
  require_within_limit(bytes_);
  columns_.push_back(std::move(column));
  return static_cast<ColumnId>(columns_.size() - 1);
}

} // namespace rql::engine
