// From a lambda to a kernel: its signature, the loop over rows, NULLs, and the choice of instruction set.
#pragma once

#include <utility>
#include <vector>

#include <rql/columns.hpp>
#include <rql/detail/entry.hpp>

// At -O2, g++ leaves a loop of unknown length scalar. Both compilers would by default fuse a product with a sum where
// the instruction set can, which rounds once instead of twice and so would make results depend on the processor.
#ifdef __clang__
#pragma clang fp contract(off)
#define RQL_DETAIL_HOT __attribute__((flatten))
#else
#define RQL_DETAIL_HOT __attribute__((flatten, optimize("O3", "fp-contract=off")))
#endif

namespace rql::detail {

/// Calls `body(first, count)` for each longest range of rows whose mask is 1.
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
inline void pass_nulls_through(RqlBatch& batch, const std::uint8_t* valid, std::size_t rows) {
  if (valid == nullptr) return;
  if (std::exchange(batch.wrote_valid, 1) == 0) {
    std::memcpy(batch.valid, valid, rows);
    return;
  }
  for (std::size_t row = 0; row < rows; ++row) batch.valid[row] &= valid[row];
}

template <class Work>
RQL_DETAIL_HOT void with_baseline(const Work& work) {
  work();
}

#ifdef __x86_64__
template <class Work>
RQL_DETAIL_HOT __attribute__((target("avx2"))) void with_avx2(const Work& work) {
  work();
}

template <class Work>
RQL_DETAIL_HOT __attribute__((target("avx512f,avx512vl,avx512dq,avx512bw"))) void with_avx512(const Work& work) {
  work();
}

inline bool has_avx512() {
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
}
#endif

/// Calls `work`, compiled with all that it calls for the best instruction set that the processor has.
template <class Work>
void at_full_speed(const Work& work) {
#ifdef __x86_64__
  if (has_avx512()) return with_avx512(work);
  if (__builtin_cpu_supports("avx2")) return with_avx2(work);
#endif
  with_baseline(work);
}

/// Calls `work` for a batch, and ends the run if it throws.
template <class Work>
RqlStatus reporting_to(RqlBatch& batch, Work work) noexcept {
  return guarded([&]() -> RqlStatus { return work(), RQL_OK; },
                 [&](const char* reason) { return batch.fail(&batch, {reason, std::strlen(reason)}); });
}

/// The types of an overload.
template <class Result, class... Parameter>
struct Columns {
  /// A descriptor that has yet to be given its kernel.
  static RqlOverload described() {
    RqlOverload overload{};
    overload.size = sizeof overload;
    overload.arity = sizeof...(Parameter);
    overload.parameters = parameters;
    overload.result = static_cast<RqlType>(Cell<Result>::type);
    overload.handles_nulls = (Cell<Parameter>::nullable || ...) || Several<Result>;
    overload.results = Cell<Result>::results;
    return overload;
  }

  /// Calls `body(Output<Result>, Input<Parameter>...)`, but never for a row that is NULL in a parameter other than a
  /// std::optional: such a row holds any value at all, on which it might throw or divide by zero.
  template <class Body>
  static void for_each_stretch(RqlBatch& batch, const Body& body) {
    const std::size_t rows = batch.rows / Cell<Result>::results;
    [&]<std::size_t... index>(std::index_sequence<index...>) {
      (pass_nulls_through(batch, Cell<Parameter>::nullable ? nullptr : batch.arguments[index].valid, rows), ...);
      const std::uint8_t* mask = batch.wrote_valid != 0 ? batch.valid : nullptr;
      std::vector<std::uint8_t> of_rows;
      if (Several<Result> && mask != nullptr) {
        // `valid` has several bytes for each row, and only those of the rows that are computed will be set again.
        of_rows.assign(mask, mask + rows);
        mask = of_rows.data();
        std::memset(batch.valid, 0, batch.rows);
      }
      if (mask != nullptr) std::memset(batch.values, 0, batch.rows * sizeof(typename Cell<Result>::Stored));
      if (Cell<Result>::nullable && std::exchange(batch.wrote_valid, 1) == 0) std::memset(batch.valid, 1, batch.rows);
      for_each_run(mask, rows, [&](std::size_t first, std::size_t count) {
        dispatch([&] {
          body(Output<Result>(batch, first, count), Input<Parameter>(batch.arguments[index], first, count)...);
        });
      });
    }(std::index_sequence_for<Parameter...>());
  }

  /// Text gains nothing from being compiled for each instruction set.
  template <class Work>
  static void dispatch(const Work& work) {
    if constexpr (Cell<Result>::type == Type::string || ((Cell<Parameter>::type == Type::string) || ...)) {
      work();
    } else {
      at_full_speed(work);
    }
  }

private:
  [[gnu::visibility("hidden")]] static constexpr RqlType parameters[] = {static_cast<RqlType>(Cell<Parameter>::type)...,
                                                                         0};
};

/// The language has no truth values of its own.
template <class T>
using Widened =
    std::conditional_t<std::is_same_v<T, bool>, std::int32_t,
                       std::conditional_t<std::is_same_v<T, std::optional<bool>>, std::optional<std::int32_t>, T>>;

/// How to call something that takes one row.
template <class Result, class... Parameter>
struct Signature : Columns<Widened<Result>, Parameter...> {
  // The columns come by value, so that the compiler can see that no store changes them.
  static void apply(const auto& row, Output<Widened<Result>> out, Input<Parameter>... in) {
    for (std::size_t i = 0; i < out.size(); ++i) out.set(i, row(in[i]...));
  }
};

/// How to call something that takes a range of rows.
template <class Result, class... Parameter>
struct Signature<void, Output<Result>, Input<Parameter>...> : Columns<Result, Parameter...> {
  static void apply(const auto& body, Output<Result> out, Input<Parameter>... in) { body(out, in...); }
};

/// Computes a batch with a lambda whose Signature is `Types`.
template <class Types>
void run_lambda(RqlBatch& batch, const auto& lambda) {
  Types::for_each_stretch(batch, [&](const auto&... columns) { Types::apply(lambda, columns...); });
}

/// Makes the overload of a plain scalar function. <rql/settings.hpp> adds the case of a lambda that takes settings.
template <class Types>
struct Scalar {
  template <class Lambda>
  static RqlOverload* overload(Lambda lambda, const RqlFunction&) {
    auto* const overload = new RqlOverload(Types::described());
    overload->state = static_cast<const void*>(new Lambda(std::move(lambda)));
    overload->kernel = [](const RqlOverload* self, RqlBatch* batch) {
      return reporting_to(*batch, [&] { run_lambda<Types>(*batch, *static_cast<const Lambda*>(self->state)); });
    };
    return overload;
  }
};

template <class Result, class... Parameter>
Signature<std::decay_t<Result>, std::decay_t<Parameter>...> signature_of(Result (*)(Parameter...));
template <class Result, class Class, class... Parameter>
Signature<std::decay_t<Result>, std::decay_t<Parameter>...> signature_of(Result (Class::*)(Parameter...) const);
template <class Lambda>
auto signature_of(const Lambda&) -> decltype(signature_of(&Lambda::operator()));

} // namespace rql::detail
