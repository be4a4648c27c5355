// The three ways in which an aggregate's window is kept. After `start`, each row is given to `add`, or to `skip` if it
// is NULL. `result` is that of the window which ends with the last row, or empty if that window holds no value.
#pragma once

#include <array>
#include <span>
#include <tuple>
#include <vector>

#include <rql/detail/classes.hpp>

namespace rql::detail {

/// A result of the author's, which may itself be empty, or no result because there are no values.
template <class Compute>
auto result_if(bool has_values, Compute compute) {
  using Result = std::optional<std::decay_t<decltype(compute())>>;
  return has_values ? Result(std::in_place, compute()) : Result();
}

/// Summaries that merge. Time is cut into pieces as wide as the window, at multiples of that width. A window is then an
/// end of one piece followed by a beginning of the next:
///
///     index    0 1 2 3 | 4 5 6 7 | 8
///     window       [2 3   4 5]          = (2 (3)) merged with ((4) 5)
///
/// The beginning grows by one merge a row. When a piece is whole, one pass from its last row back gives all its ends.
/// That is three merges a row at any width. Nothing is ever subtracted, and the order of a window's merges depends only
/// on its index, so that the bits are the same wherever a thread starts. A block of EVERY is simply one piece.
template <class Summary>
class MergingWindow {
public:
  explicit MergingWindow(Settings settings)
      : width_(static_cast<std::size_t>(settings.width())), slides_(!settings.covers_blocks()) {
    if (slides_) settings.will_hold((width_ + 1) * sizeof(Maybe));
  }

  void start(std::int64_t first_row) {
    if (!slides_) return;
    pieces_.resize(width_ + 1);
    rows_ = static_cast<std::size_t>(floor_remainder(first_row, static_cast<std::int64_t>(width_)));
  }

  void add(auto& object, const auto&... values) { append(Maybe(object.of(values...))); }
  void skip(auto&) { append(Maybe()); }

  auto result(auto&) const {
    const Maybe whole = slides_ ? merged(pieces_[rows_], beginning_) : beginning_;
    return result_if(whole.has_value(), [&] { return whole->result(); });
  }

private:
  using Maybe = std::optional<Summary>;

  static Maybe merged(const Maybe& older, const Maybe& newer) {
    return !older ? newer : !newer ? older : Maybe(older->merge(*newer));
  }

  void append(Maybe row) {
    if (rows_ == width_) finish_piece();
    beginning_ = merged(beginning_, row);
    if (slides_) pieces_[rows_] = std::move(row);
    ++rows_;
  }

  void finish_piece() {
    if (slides_)
      for (std::size_t i = width_ - 1; i > 1; --i) pieces_[i - 1] = merged(pieces_[i - 1], pieces_[i]);
    beginning_.reset();
    rows_ = 0;
  }

  std::size_t width_;
  bool slides_;
  /// The rows of this piece so far; then the ends of the last piece that are still needed; then one that is empty.
  std::vector<Maybe> pieces_;
  std::size_t rows_ = 0;
  Maybe beginning_;
};

/// The values of the last rows, oldest first and without the NULLs, in one array for each argument.
template <class... T>
class RecentValues {
  static_assert(!(std::is_same_v<typename Cell<T>::Value, std::string_view> || ...),
                "a window outlasts the text of its rows, so take a std::string");

public:
  static std::uint64_t bytes(std::size_t width) { return width * (1 + 2 * (sizeof(T) + ...)); }

  void start(std::size_t width) { has_value_.assign(width, 0); }

  std::size_t size() const { return end_ - begin_; }

  /// Calls `use` with a span for each argument.
  decltype(auto) see(const auto& use) const {
    return std::apply(
        [&](const auto&... each) -> decltype(auto) { return use(std::span<const T>(each.data() + begin_, size())...); },
        arrays_);
  }

  /// Begins a row. If the one that it displaces has values, they go to `leave`.
  void advance(bool has_value, const auto& leave) {
    if (std::exchange(has_value_[oldest_], has_value) != 0) {
      std::apply([&](const auto&... each) { leave(each[begin_]...); }, arrays_);
      ++begin_;
    }
    if (++oldest_ != has_value_.size()) return;
    oldest_ = 0;
    std::apply([&](auto&... each) { (each.erase(each.begin(), each.begin() + begin_), ...); }, arrays_);
    end_ -= std::exchange(begin_, 0);
  }

  void append(const T&... values) {
    std::apply([&](auto&... each) { (each.push_back(values), ...); }, arrays_);
    ++end_;
  }

private:
  /// A ring with a byte for each row of the window.
  std::vector<std::uint8_t> has_value_;
  std::size_t oldest_ = 0;
  /// Values that have left are erased once in each turn of the ring.
  std::tuple<std::vector<T>...> arrays_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

/// For a class that sees all the values of a window at once.
template <class... T>
class SeenWindow {
public:
  explicit SeenWindow(Settings settings) : width_(static_cast<std::size_t>(settings.width())) {
    settings.will_hold(RecentValues<T...>::bytes(width_));
  }

  void start(std::int64_t) { values_.start(width_); }

  void add(auto&, const T&... values) {
    values_.advance(true, [](const T&...) {});
    values_.append(values...);
  }
  void skip(auto&) {
    values_.advance(false, [](const T&...) {});
  }

  auto result(auto& object) const {
    return result_if(values_.size() != 0,
                     [&] { return values_.see([&](auto... spans) { return object.result(spans...); }); });
  }

private:
  std::size_t width_;
  RecentValues<T...> values_;
};

/// For a class that follows values as they enter and leave. Nothing leaves a block: each gets a new copy of the object.
template <class Class, class... T>
class FollowedWindow {
public:
  explicit FollowedWindow(Settings settings)
      : width_(static_cast<std::size_t>(settings.width())), slides_(!settings.covers_blocks()) {
    if (slides_) settings.will_hold(RecentValues<T...>::bytes(width_));
  }

  void start(std::int64_t) {
    if (slides_) values_.start(width_);
  }

  void add(Class& object, const T&... values) {
    advance(object, true).enter(values...);
    if (slides_) values_.append(values...);
  }
  void skip(Class& object) { advance(object, false); }

  auto result(Class& object) {
    return result_if(slides_ ? values_.size() != 0 : block_has_values_,
                     [&] { return (slides_ ? object : *block_).result(); });
  }

private:
  Class& advance(Class& object, bool has_value) {
    if (slides_) {
      values_.advance(has_value, [&](const T&... values) { object.leave(values...); });
      return object;
    }
    if (block_rows_left_-- == 0) {
      block_.emplace(object);
      block_rows_left_ = width_ - 1;
      block_has_values_ = false;
    }
    block_has_values_ |= has_value;
    return *block_;
  }

  std::size_t width_;
  bool slides_;
  RecentValues<T...> values_;
  std::optional<Class> block_;
  std::size_t block_rows_left_ = 0;
  bool block_has_values_ = false;
};

} // namespace rql::detail
