#include "core/engine/selection/graph.hpp"

#include <algorithm>

#include "core/engine/memory.hpp"

namespace rql::engine {
namespace {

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

View Graph::constant(const value::Scalar& value, Shape shape, std::int64_t width) {
  const auto [place, is_new] = constants_.try_emplace({width, static_cast<char>(shape.type) + bytes_of(value)});
  if (is_new) {
    const auto* const text = std::get_if<std::string>(&value);
    const std::int64_t length = text == nullptr ? 0 : std::ssize(*text);
    bytes_ += 2 * static_cast<double>(length);
    place->second = append({recipe::Constant{{value}}, {shape.type, length}, {}, 0, width}).column;
  }
  return {place->second, shape, 0, width};
}

View Graph::constants(std::vector<value::Scalar> row, Shape shape) {
  const std::int64_t width = std::ssize(row);
  if (width == 1) return constant(row[0], shape);
  bytes_ += static_cast<double>(row.size() * (sizeof(value::Scalar) + shape.length));
  return append({recipe::Constant{std::move(row)}, shape, {}, 0, width});
}

View Graph::derive(Recipe recipe, Shape shape, std::vector<View> operands) {
  spread_all(operands);
  const std::int64_t width = operands.empty() ? 1 : operands[0].width;
  return append_row_by_row({std::move(recipe), shape, std::move(operands), rate, width});
}

View Graph::add(Recipe recipe, Shape shape, std::vector<View> operands, double speed) {
  spread_all(operands);
  const std::int64_t width = operands.empty() ? 1 : operands[0].width;
  return add_with_width(std::move(recipe), shape, std::move(operands), width, speed);
}

View Graph::add_with_width(Recipe recipe, Shape shape, std::vector<View> operands, std::int64_t width, double speed) {
  return append({std::move(recipe), shape, std::move(operands), rate * speed, width});
}

void Graph::spread_all(std::vector<View>& operands) {
  std::int64_t width = 1;
  for (const View& operand : operands) width = std::max(width, operand.width);
  for (View& operand : operands) operand = spread(operand, width);
}

View Graph::spread(View view, std::int64_t width) {
  if (view.width == width) return view;
  if (const value::Scalar* const value = value_of(view)) return constant(value::Scalar(*value), view.shape, width);
  View spread = append_row_by_row({recipe::Spread{}, (*this)[view].shape, {view}, rate, width});
  spread.shape = view.shape;
  return spread;
}

View Graph::pick(View view, std::int64_t first, std::int64_t count) {
  if (count == view.width) return view;
  if (const value::Scalar* const value = value_of(view)) return constant(value::Scalar(*value), view.shape, count);
  const auto [place, is_new] = picks_.try_emplace({view.column, first, count});
  if (is_new) {
    const Column& whole = (*this)[view];
    if (const auto* const constant = whole.as<recipe::Constant>())
      place->second = constants({&constant->row[first], &constant->row[first] + count}, whole.shape);
    else if (const auto* const load = whole.as<recipe::Load>())
      place->second = append({load->skipping(first, whole.shape), whole.shape, {}, whole.rate, count, whole.time});
    else
      place->second =
          append({recipe::Pick{first}, whole.shape, {{view.column, whole.shape, 0, view.width}}, whole.rate, count});
  }
  return {place->second.column, view.shape, view.offset, count};
}

View Graph::stack(std::vector<View> parts) {
  if (parts.size() == 1) return parts[0];
  const Shape shape = parts[0].shape;
  std::int64_t width = 0;
  for (const View& part : parts) width += part.width;
  if (parts[0].width == 1 && std::ranges::count(parts, parts[0]) == width) return spread(parts[0], width);
  if (!std::ranges::all_of(parts, [&](View part) { return is_constant(part); }))
    return append_row_by_row({recipe::Stack{}, shape, std::move(parts), rate, width});
  std::vector<value::Scalar> row;
  for (const View& part : parts) {
    const std::vector<value::Scalar>& values = (*this)[part].as<recipe::Constant>()->row;
    for (std::int64_t slot = 0; slot < part.width; ++slot)
      row.push_back(value::convert(values[slot % values.size()], shape));
  }
  return constants(std::move(row), shape);
}

View Graph::blamed(View view) {
  if (view.column + 1 == columns_.size())
    for (const StreamId stream : streams) blames_.push_back({view.column, stream});
  return view;
}

void Graph::absorb(View fold, View product) {
  const auto of_product = std::ranges::equal_range(blames_, product.column, {}, &Blame::column);
  for (const Blame& blame : std::vector(of_product.begin(), of_product.end()))
    blames_.push_back({fold.column, blame.stream, true});
}

const value::Scalar* Graph::value_of(View view) const {
  const auto* const constant = (*this)[view].as<recipe::Constant>();
  return constant != nullptr && constant->row.size() == 1 ? constant->row.data() : nullptr;
}

/// The column takes the indices and the rate of its first operand that varies, and the view of it takes the shift.
View Graph::append_row_by_row(Column column) {
  const auto varies = [&](View operand) { return !is_constant(operand); };
  const auto leader = std::ranges::find_if(column.operands, varies);
  if (leader == column.operands.end()) return append(std::move(column));
  const std::int64_t offset = leader->offset;
  column.rate = (*this)[*leader].rate;
  for (View& operand : column.operands) operand.offset = varies(operand) ? operand.offset - offset : 0;
  View view = append(std::move(column));
  view.offset = offset;
  return view;
}

View Graph::append(Column column) {
  // The list doubles as it grows, and an Evaluator keeps about as much again for each column.
  bytes_ += static_cast<double>(4 * sizeof(Column) + column.operands.size() * sizeof(View));
  require_within_limit(bytes_);
  const View view{static_cast<ColumnId>(columns_.size()), column.shape, 0, column.width};
  if (column.time == nullptr) column.time = time;
  columns_.push_back(std::move(column));
  return view;
}

} // namespace rql::engine
