// The arguments and results of a function over a batch of rows.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <new>
#include <optional>
#include <string_view>
#include <utility>

#include <rql/abi/function.h>
#include <rql/types.hpp>

namespace rql {
namespace detail {

template <class T>
struct WithoutOptional {
  using type = T;
};
template <class T>
struct WithoutOptional<std::optional<T>> {
  using type = T;
};

/// What a C++ parameter or result type means in the language.
template <class T>
struct Cell {
  using Value = typename WithoutOptional<T>::type;
  static constexpr bool nullable = !std::is_same_v<T, Value>;
  static constexpr Type type = type_of<Value>;
  static constexpr std::size_t results = 1;
  static constexpr bool is_plain = type != Type::rational && type != Type::string;
  using Stored = std::conditional_t<is_plain, Value, std::conditional_t<type == Type::string, RqlText, std::int32_t>>;

  static_assert(type != Type::none, "a function takes and gives std::uint8_t, std::int32_t, std::uint32_t, "
                                    "rql::Rational, float, double, a string, or a std::optional of one of these. "
                                    "Several results are a std::array of numbers, or a struct of doubles");
};

template <class T, class Positions>
inline constexpr bool is_made_of_doubles = false;
template <class T, std::size_t... position>
inline constexpr bool is_made_of_doubles<T, std::index_sequence<position...>> =
    requires(double x) { T{(void(position), x)...}; };

template <class T>
concept StructOfDoubles = std::is_aggregate_v<T> && std::is_trivially_copyable_v<T> && sizeof(T) > sizeof(double) &&
                          is_made_of_doubles<T, std::make_index_sequence<sizeof(T) / sizeof(double)>>;

/// The array that stands for several results. There is none for a single one.
template <class T>
struct ArrayOf {};
template <class T, std::size_t count>
struct ArrayOf<std::array<T, count>> {
  using type = std::array<T, count>;
};
template <StructOfDoubles T>
  requires(!requires { std::tuple_size<T>::value; })
struct ArrayOf<T> {
  using type = std::array<double, sizeof(T) / sizeof(double)>;
};

template <class T>
concept Several = requires { typename ArrayOf<typename WithoutOptional<T>::type>::type; };

template <Several T>
struct Cell<T> {
  using Array = typename ArrayOf<typename WithoutOptional<T>::type>::type;
  using Value = typename WithoutOptional<typename Array::value_type>::type;
  using Stored = Value;
  static constexpr bool nullable = true;
  static constexpr Type type = type_of<Value>;
  static constexpr std::size_t results = std::tuple_size_v<Array>;

  static_assert(results > 1 && Cell<Value>::is_plain, "several results are two or more numbers other than Rational");
};

} // namespace detail

/// One argument, for consecutive rows. Only an Input of a std::optional ever holds a NULL.
template <class T>
class Input {
  using Cell = detail::Cell<T>;

public:
  Input(const RqlColumn& column, std::size_t first, std::size_t size)
      : values_(static_cast<const typename Cell::Stored*>(column.values) + first),
        valid_(Cell::nullable && column.valid != nullptr ? column.valid + first : nullptr),
        denominators_(column.denominators != nullptr ? column.denominators + first : nullptr),
        denominator_(column.denominator), size_(size) {}

  std::size_t size() const { return size_; }

  T operator[](std::size_t row) const {
    if constexpr (Cell::nullable) {
      const typename Cell::Value held = value(row);
      return valid_ == nullptr || valid_[row] != 0 ? T(held) : T();
    } else {
      return value(row);
    }
  }

  /// The values as an array, for numbers other than Rational. That of a NULL row is arbitrary.
  const typename Cell::Value* data() const
    requires Cell::is_plain
  {
    return values_;
  }

  /// A byte for each row, 1 for a value and 0 for NULL; or nullptr, which says that no row is NULL.
  const std::uint8_t* valid() const { return valid_; }

private:
  typename Cell::Value value(std::size_t row) const {
    if constexpr (Cell::type == Type::rational) {
      return {values_[row], denominators_ != nullptr ? denominators_[row] : denominator_};
    } else if constexpr (Cell::type == Type::string) {
      return typename Cell::Value(std::string_view(values_[row].data, values_[row].size));
    } else {
      return values_[row];
    }
  }

  const typename Cell::Stored* values_;
  const std::uint8_t* valid_;
  const std::int32_t* denominators_;
  std::int32_t denominator_;
  std::size_t size_;
};

/// Room for the results of consecutive rows, each of which must be set. Only an Output of a std::optional takes NULL.
template <class T>
class Output {
  using Cell = detail::Cell<T>;

public:
  Output(RqlBatch& batch, std::size_t first, std::size_t size)
      : batch_(&batch), values_(static_cast<typename Cell::Stored*>(batch.values) + first), valid_(batch.valid + first),
        denominators_(Cell::type == Type::rational ? batch.denominators + first : nullptr), size_(size) {}

  std::size_t size() const { return size_; }

  /// Text is copied.
  void set(std::size_t row, const T& result) const {
    if constexpr (!Cell::nullable) {
      store(row, result);
    } else if constexpr (Cell::type == Type::string) {
      valid_[row] = result.has_value();
      store(row, result ? std::string_view(*result) : "");
    } else {
      valid_[row] = result.has_value();
      store(row, result ? *result : typename Cell::Value{});
    }
  }

  /// The results as an array, for numbers other than Rational. A row that is only written here is not NULL.
  typename Cell::Value* data() const
    requires Cell::is_plain
  {
    return values_;
  }

  /// A byte for each row, which is 1 until it is set to 0 to make the row NULL.
  std::uint8_t* valid() const
    requires Cell::nullable
  {
    return valid_;
  }

private:
  void store(std::size_t row, const auto& value) const {
    if constexpr (Cell::type == Type::rational) {
      values_[row] = value.numerator;
      denominators_[row] = value.denominator;
    } else if constexpr (Cell::type == Type::string) {
      const std::string_view text = value;
      char* const copy = batch_->allocate(batch_, text.size());
      if (copy == nullptr) throw std::bad_alloc();
      values_[row] = {copy, text.copy(copy, text.size())};
    } else {
      values_[row] = value;
    }
  }

  RqlBatch* batch_;
  typename Cell::Stored* values_;
  std::uint8_t* valid_;
  std::int32_t* denominators_;
  std::size_t size_;
};

/// The same where each row has several results.
template <detail::Several T>
class Output<T> {
  using Cell = detail::Cell<T>;
  using Results = typename detail::WithoutOptional<T>::type;

public:
  Output(RqlBatch& batch, std::size_t first, std::size_t size)
      : values_(batch, first * Cell::results, size * Cell::results) {}

  std::size_t size() const { return values_.size() / Cell::results; }

  void set(std::size_t row, const Results& results) const {
    const auto each = std::bit_cast<typename Cell::Array>(results);
    for (std::size_t k = 0; k < Cell::results; ++k) values_.set(row * Cell::results + k, each[k]);
  }

  /// Nothing makes them all NULL. As a template, it leaves a list in braces to the other.
  template <class Optional>
    requires std::is_convertible_v<Optional, std::optional<Results>> && (!std::is_convertible_v<Optional, Results>)
  void set(std::size_t row, const Optional& given) const {
    const std::optional<Results> results = given;
    if (results) return set(row, *results);
    for (std::size_t k = 0; k < Cell::results; ++k) values_.set(row * Cell::results + k, std::nullopt);
  }

private:
  Output<std::optional<typename Cell::Value>> values_;
};

} // namespace rql
