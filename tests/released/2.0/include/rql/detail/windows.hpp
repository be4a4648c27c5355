// The three ways in which an aggregate's window is kept. After `start`, each row is given to `add`, or to `skip` if it
// is NULL. If the window that ends with the last row `has_values`, it has a `result`.
#pragma once

#include <span>
#include <tuple>
#include <vector>

#include <rql/detail/classes.hpp>

namespace rql::detail {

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
    if (slides_) settings.will_hold((width_ + 1) * sizeof(std::optional<Summary>));
  }

  void start(std::int64_t first_row) {
    if (!slides_) return;
    pieces_.resize(width_ + 1);
    rows_ = static_cast<std::size_t>(floor_remainder(first_row, static_cast<std::int64_t>(width_)));
  }

  void add(auto& object, const auto&... values) {
    if (rows_ == width_) finish_piece();
    const Summary row = object.of(values...);
    beginning_.emplace(beginning_ ? beginning_->merge(row) : row);
    if (slides_) pieces_[rows_].emplace(row);
    ++rows_;
  }

  void skip(auto&) {
    if (rows_ == width_) finish_piece();
    if (slides_) pieces_[rows_].reset();
    ++rows_;
  }

  bool has_values() const { return beginning_ || has_end(); }

  auto result(auto&) const {
    return Summary(!has_end()   ? *beginning_
                   : beginning_ ? pieces_[rows_]->merge(*beginning_)
                                : *pieces_[rows_])
        .result();
  }

private:
  bool has_end() const { return slides_ && pieces_[rows_]; }

  void finish_piece() {
    for (std::size_t i = slides_ ? width_ - 1 : 0; i > 1; --i)
      if (const std::optional<Summary>& end = pieces_[i])
        pieces_[i - 1].emplace(pieces_[i - 1] ? pieces_[i - 1]->merge(*end) : *end);
    beginning_.reset();
    rows_ = 0;
  }

  std::size_t width_;
  bool slides_;
  /// The rows of this piece so far; then the ends of the last piece that are still needed; then one that is empty.
  std::vector<std::optional<Summary>> pieces_;
  std::size_t rows_ = 0;
  std::optional<Summary> beginning_;
};

/// For a class that follows values as they enter and leave. Nothing leaves a block: each gets a new copy of the object.
template <class Class, class... T>
class FollowedWindow {
  static_assert(!(std::is_same_v<typename Cell<T>::Value, std::string_view> || ...),
                "a window outlasts the text of its rows, so take a std::string");

public:
  explicit FollowedWindow(Settings settings)
      : width_(static_cast<std::size_t>(settings.width())), rows_(width_), slides_(!settings.covers_blocks()) {
    if (slides_) settings.will_hold(width_ * sizeof(Row));
  }

  void start(std::int64_t) { ring_.resize(slides_ ? width_ : 0); }

  void add(Class& object, const T&... values) {
    skip(object);
    if (slides_) ring_[rows_ - 1].emplace(values...);
    current(object).enter(values...);
    ++values_;
  }

  void skip(Class& object) {
    if (rows_ == width_) begin_round(object);
    if (slides_ && ring_[rows_]) {
      std::apply([&](const T&... values) { object.leave(values...); }, *ring_[rows_]);
      ring_[rows_].reset();
      --values_;
    }
    ++rows_;
  }

  bool has_values() const { return values_ != 0; }
  auto result(Class& object) { return current(object).result(); }

private:
  using Row = std::optional<std::tuple<T...>>;

  Class& current(Class& object) { return slides_ ? object : *block_; }

  void begin_round(const Class& object) {
    rows_ = 0;
    if (slides_) return;
    block_.emplace(object);
    values_ = 0;
  }

  std::size_t width_;
  /// The rows so far of this block, or of this round of the ring.
  std::size_t rows_;
  bool slides_;
  std::size_t values_ = 0;
  std::vector<Row> ring_;
  std::optional<Class> block_;
};

/// For a class that sees all the values of a window at once: oldest first, in one array for each argument.
template <class... T>
class SeenWindow {
public:
  explicit SeenWindow(Settings settings) : window_(settings) {
    settings.will_hold(static_cast<std::uint64_t>(settings.width()) * 2 * (sizeof(T) + ...));
  }

  void start(std::int64_t first_row) { window_.start(first_row); }
  void add(auto&, const T&... values) { window_.add(queue_, values...); }
  void skip(auto&) { window_.skip(queue_); }
  bool has_values() const { return window_.has_values(); }

  auto result(auto& object) {
    return std::apply([&](auto... spans) { return object.result(spans...); }, window_.result(queue_));
  }

private:
  struct Queue {
    void enter(const T&... values) {
      std::apply([&](auto&... each) { (each.push_back(values), ...); }, arrays);
    }

    /// Values are erased only when as many have left as remain.
    void leave(const T&...) {
      if (2 * ++gone < std::get<0>(arrays).size()) return;
      std::apply([&](auto&... each) { (each.erase(each.begin(), each.begin() + gone), ...); }, arrays);
      gone = 0;
    }

    auto result() const {
      return std::apply([&](const auto&... each) { return std::tuple(std::span<const T>(each).subspan(gone)...); },
                        arrays);
    }

    std::tuple<std::vector<T>...> arrays;
    std::size_t gone = 0;
  };

  Queue queue_;
  FollowedWindow<Queue, T...> window_;
};

} // namespace rql::detail
