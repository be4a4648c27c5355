// From a lambda to a kernel: its signature, the loop over rows, NULLs, and the choice of instruction set.
#pragma once

#include <utility>

#include <rql/columns.hpp>
#include <rql/detail/entry.hpp>

// At -O2, g++ leaves a loop of unknown length scalar.
#ifdef __clang__
#define RQL_DETAIL_HOT __attribute__((flatten))
#else
#define RQL_DETAIL_HOT __attribute__((flatten, optimize("O3")))
#endif

namespace rql::detail {

/// Calls `body(first, count)` for each longest stretch of rows whose mask is 1.
template <class Body>
void for_each_run(const std::uint8_t* mask, std::size_t rows, Body body) {
  for (std::size_t first = 0; first < rows; ++first) {
    if (mask != nullptr && mask[first] == 0) continue;
    const void* const gap = mask != nullptr ? std::memchr(mask + first, 0, rows - first) : nullptr;
    const std::size_t end =
        gap != nullptr ? static_cast<std::size_t>(static_cast<const std::uint8_t*>(gap) - mask) : rows;
    body(first, end - first);
    first = end;
  }
}

/// Marks as NULL the rows where `valid` says so.
inline void pass_nulls_through(RqlBatch& batch, const std::uint8_t* valid) {
  if (valid == nullptr) return;
  if (std::exchange(batch.wrote_valid, 1) == 0) {
    std::memcpy(batch.valid, valid, batch.rows);
    return;
  }
  for (std::size_t row = 0, rows = batch.rows; row < rows; ++row) batch.valid[row] &= valid[row];
}

/// The kernel of `body(Output<Result>, Input<Parameter>...)`. The body never sees a row that is NULL in a parameter
/// other than a std::optional: such a row holds any value at all, on which it might throw or divide by zero.
template <class Body, class Result, class... Parameter>
class Overload {
  static_assert(sizeof...(Parameter) > 0, "a function takes at least one argument");

public:
  explicit Overload(Body body) : body_(std::move(body)) {}

  RqlOverload descriptor{sizeof(RqlOverload),
                         sizeof...(Parameter),
                         parameters,
                         static_cast<RqlType>(Cell<Result>::type),
                         (Cell<Parameter>::nullable || ...),
                         0,
                         kernel,
                         this,
                         nullptr,
                         nullptr,
                         nullptr,
                         nullptr};

private:
  [[gnu::visibility("hidden")]] static constexpr RqlType parameters[] = {
      static_cast<RqlType>(Cell<Parameter>::type)...};

  static RqlStatus kernel(const RqlOverload* overload, RqlBatch* batch) {
    const auto& self = *static_cast<const Overload*>(overload->state);
    return guarded([&]() -> RqlStatus { return self.run(*batch, std::index_sequence_for<Parameter...>()), RQL_OK; },
                   [&](const char* reason) { return batch->fail(batch, {reason, std::strlen(reason)}); });
  }

  template <std::size_t... index>
  void run(RqlBatch& batch, std::index_sequence<index...>) const {
    (pass_nulls_through(batch, Cell<Parameter>::nullable ? nullptr : batch.arguments[index].valid), ...);
    const std::uint8_t* const mask = batch.wrote_valid != 0 ? batch.valid : nullptr;
    if (mask != nullptr) std::memset(batch.values, 0, batch.rows * sizeof(typename Cell<Result>::Stored));
    if (Cell<Result>::nullable && std::exchange(batch.wrote_valid, 1) == 0) std::memset(batch.valid, 1, batch.rows);
    for_each_run(mask, batch.rows, [&](std::size_t first, std::size_t count) {
      dispatch({batch, first, count}, {batch.arguments[index], first, count}...);
    });
  }

  void dispatch(const Output<Result>& out, const Input<Parameter>&... in) const {
    if constexpr (Cell<Result>::type == Type::string || ((Cell<Parameter>::type == Type::string) || ...)) {
      body_(out, in...);
    } else {
#ifdef __x86_64__
      if (__builtin_cpu_supports("avx2")) return with_avx2(out, in...);
#endif
      with_baseline(out, in...);
    }
  }

  RQL_DETAIL_HOT void with_baseline(const Output<Result>& out, const Input<Parameter>&... in) const {
    body_(out, in...);
  }

#ifdef __x86_64__
  // AVX2 alone has no fused multiply-add, so both forms give the same bits.
  RQL_DETAIL_HOT __attribute__((target("avx2"))) void with_avx2(const Output<Result>& out,
                                                                const Input<Parameter>&... in) const {
    body_(out, in...);
  }
#endif

  Body body_;
};

/// Makes the body of a batch from the function of one row.
template <class Row>
struct EachRow {
  Row row;

  // The columns come by value, so that the compiler can see that no store changes them.
  template <class Result, class... Parameter>
  void operator()(Output<Result> out, Input<Parameter>... in) const {
    for (std::size_t i = 0; i < out.size(); ++i) out.set(i, row(in[i]...));
  }
};

/// The language has no truth values of its own.
template <class T>
using Widened =
    std::conditional_t<std::is_same_v<T, bool>, std::int32_t,
                       std::conditional_t<std::is_same_v<T, std::optional<bool>>, std::optional<std::int32_t>, T>>;

template <class Result, class... Parameter>
struct Signature {
  template <class Row>
  static RqlOverload* overload(Row row) {
    return &(new Overload<EachRow<Row>, Widened<Result>, Parameter...>({std::move(row)}))->descriptor;
  }
};

template <class Result, class... Parameter>
struct Signature<void, Output<Result>, Input<Parameter>...> {
  template <class Body>
  static RqlOverload* overload(Body body) {
    return &(new Overload<Body, Result, Parameter...>(std::move(body)))->descriptor;
  }
};

template <class Result, class... Parameter>
Signature<std::decay_t<Result>, std::decay_t<Parameter>...> signature_of(Result (*)(Parameter...));
template <class Result, class Class, class... Parameter>
Signature<std::decay_t<Result>, std::decay_t<Parameter>...> signature_of(Result (Class::*)(Parameter...) const);
template <class Lambda>
auto signature_of(const Lambda&) -> decltype(signature_of(&Lambda::operator()));

} // namespace rql::detail
