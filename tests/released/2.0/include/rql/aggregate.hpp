// Everything that an aggregate needs: a function of a sliding window, or of a block of EVERY.
//
//   struct Peak {
//     double most = 0;
//     static Peak of(double x) { return {std::abs(x)}; }
//     Peak merge(Peak newer) const { return {std::max(most, newer.most)}; }
//     double result() const { return most; }
//   };
//   RQL_AGGREGATE(peak, Peak)
//
// That is a summary that merges, which slides at the same cost for any width. A class may have these members instead:
//
//   R result(std::span<const T>... values);              Sees the values of a window, oldest first.
//   void enter(T...); void leave(T...); R result();      Follows the values as they enter and leave the window.
//   void take(Output<R>, Windows, Input<T>...);          Takes whole batches, and keeps what it needs by itself.
//
// Rows that are NULL in a parameter other than a std::optional are skipped, and a window with no row left gives NULL.
#pragma once

#include <array>
#include <stdexcept>

#include <rql/detail/windows.hpp>

namespace rql {

/// Where a batch lies, for an aggregate that takes whole batches. Its rows follow on from those of the last batch.
struct Windows {
  /// The index of its first row.
  std::int64_t first_row;
  /// Result i is of the window that ends with the row whose index is `first_end + i * step`, which is in this batch.
  std::int64_t first_end;
  std::int64_t step;
};

namespace detail {

inline void start_results(RqlBatch& batch) {
  batch.wrote_valid = 1;
  std::fill_n(batch.valid, batch.rows, 1);
}

template <class Window>
inline constexpr bool keeps_values = false;
template <class... T>
inline constexpr bool keeps_values<SeenWindow<T...>> = true;

/// Feeds rows one by one to a window of <rql/detail/windows.hpp>, and asks it for the results that are wanted.
template <class Class, class Window, class... Parameter>
class RowByRow {
  using Result = Widened<decltype(std::declval<Window&>().result(std::declval<Class&>()))>;

public:
  using Types = Columns<Result, Parameter...>;

  RowByRow(Settings settings, RqlCall& call) : object_(settings), window_(after_object(settings)) {
    if (call.slots != 0 || call.results > 1)
      throw std::logic_error("it takes all slots or gives several results, so it needs the member 'take'");
  }

  void run(RqlBatch& batch) {
    Class& object = object_.started(batch);
    if (!std::exchange(has_started_, true)) window_.start(batch.first_input);
    start_results(batch);
    [&]<std::size_t... index>(std::index_sequence<index...>) {
      Types::dispatch([&] {
        feed(batch, object, std::array{(Cell<Parameter>::nullable ? nullptr : batch.arguments[index].valid)...},
             Input<Parameter>(batch.arguments[index], 0, batch.input_rows)...);
      });
    }(std::index_sequence_for<Parameter...>());
  }

private:
  /// A class that has read the width must be told the true one. The window reads it too, so this comes before that.
  static Settings after_object(Settings settings) {
    if (settings.preparation_->has_told_width) return settings;
    if (!keeps_values<Window>) settings.may_end_early();
    if (!(Cell<Parameter>::nullable || ...)) settings.skips_nulls();
    return settings;
  }

  void feed(RqlBatch& batch, Class& object, const auto masks, Input<Parameter>... in) {
    constexpr std::size_t each = Cell<Result>::results;
    const Output<Result> out(batch, 0, batch.rows / each);
    const auto step = static_cast<std::size_t>(batch.step);
    auto end = static_cast<std::size_t>(batch.first_result - batch.first_input);
    for (std::size_t row = 0, rows = batch.input_rows, done = 0; row < rows; ++row) {
      if (std::all_of(masks.begin(), masks.end(), [&](auto* valid) { return valid == nullptr || valid[row] != 0; })) {
        window_.add(object, in[row]...);
      } else {
        window_.skip(object);
      }
      if (row != end || done == out.size()) continue;
      if (window_.has_values()) {
        out.set(done, window_.result(object));
      } else {
        const Output<std::optional<typename Cell<Result>::Value>> empty(batch, done * each, each);
        for (std::size_t k = 0; k < each; ++k) empty.set(k, std::nullopt);
      }
      ++done;
      end += step;
    }
  }

  Object<Class> object_;
  Window window_;
  bool has_started_ = false;
};

/// Hands whole batches to the author's `take`.
template <class Class, class Result, class... Parameter>
class BatchByBatch {
  static_assert((Cell<Parameter>::nullable && ...), "'take' sees every row, so its inputs must be of std::optional");

public:
  using Types = Columns<Result, Parameter...>;

  BatchByBatch(Settings settings, RqlCall&) : object_(settings) {}

  void run(RqlBatch& batch) {
    Class& object = object_.started(batch);
    if (Cell<Result>::nullable) start_results(batch);
    [&]<std::size_t... index>(std::index_sequence<index...>) {
      Types::dispatch([&] {
        object.take(Output<Result>(batch, 0, batch.rows / Cell<Result>::results),
                    Windows{batch.first_input, batch.first_result, batch.step},
                    Input<Parameter>(batch.arguments[index], 0, batch.input_rows)...);
      });
    }(std::index_sequence_for<Parameter...>());
  }

private:
  Object<Class> object_;
};

// Each of these gives the instance for a class, from the signature of the member that marks its kind.

template <class Class, class Result, class... T>
BatchByBatch<Class, Result, T...> taking(Signature<void, Output<Result>, Windows, Input<T>...>*);
template <class Class, class Summary, class... T>
RowByRow<Class, MergingWindow<Summary>, T...> merging(Signature<Summary, T...>*);
template <class Class, class... T>
RowByRow<Class, FollowedWindow<Class, T...>, T...> following(Signature<void, T...>*);
template <class Class, class Result, class... T>
RowByRow<Class, SeenWindow<T...>, T...> seeing(Signature<Result, std::span<const T>...>*);

template <class Member>
using SignatureOf = std::add_pointer_t<decltype(signature_of_member(std::declval<Member>()))>;

template <class Class>
auto choose_aggregate() {
  if constexpr (requires { &Class::take; }) {
    return std::type_identity<decltype(detail::taking<Class>(SignatureOf<decltype(&Class::take)>()))>();
  } else if constexpr (requires { &Class::of; }) {
    return std::type_identity<decltype(detail::merging<Class>(SignatureOf<decltype(&Class::of)>()))>();
  } else if constexpr (requires { &Class::enter; }) {
    return std::type_identity<decltype(detail::following<Class>(SignatureOf<decltype(&Class::enter)>()))>();
  } else {
    static_assert(
        requires { detail::seeing<Class>(SignatureOf<decltype(&Class::result)>()); },
        "an aggregate has the members 'of', 'merge' and 'result()'; or 'enter', 'leave' and 'result()'; or "
        "'result(std::span<const T>)'; or 'take'");
    return std::type_identity<decltype(detail::seeing<Class>(SignatureOf<decltype(&Class::result)>()))>();
  }
}

template <class Class>
using Aggregate = typename decltype(choose_aggregate<Class>())::type;

using AggregateForm = ClassForm<RQL_FORM_AGGREGATE, Aggregate>;

} // namespace detail
} // namespace rql

#define RQL_AGGREGATE(name, ...) RQL_DETAIL_CLASS(AggregateForm, #name, __VA_ARGS__, ::rql::overloads<>())
