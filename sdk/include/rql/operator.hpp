// Everything that a stream operator needs: a function in FROM, which makes one stream from another.
//
//   struct Smooth {
//     rql::Operation operation() const { return {.oldest = -1, .newest = 1}; }
//     double record(rql::Excerpt x) const { return (x[0] + 2 * x[1] + x[2]) / 4; }
//   };
//   RQL_OPERATOR(smooth, Smooth)
//
// Each record is made from a finite excerpt of the operand, and from nothing else. It is NULL if a value there is.
// In place of that `record`, a class may have one of these:
//
//   void record(Excerpt, std::span<double> slots);       For an operation that gives its number of slots.
//   void records(Excerpts, std::span<double> slots);     Computes a batch, whose slots lie record by record.
#pragma once

#include <span>

#include <rql/detail/classes.hpp>

namespace rql {

/// What an operator declares of itself. With a stride of p/q in lowest terms, its record n reads the operand's records
/// from floor((n p + oldest) / q) to floor((n p + newest) / q). For a stride of 1 that is n + oldest to n + newest.
struct Operation {
  /// Its interval, as a multiple of the operand's.
  Fraction stride = 1;
  std::int64_t oldest = 0;
  std::int64_t newest = 0;
  /// Whether it begins when its operand does, reading earlier records as 0, instead of waiting for a whole excerpt.
  bool pads = false;
  /// The slots of a record. With 0, each slot of the operand is treated apart, and the fields keep their names.
  std::int64_t slots = 0;
  /// If slot i stands for i times `axis_step` of some unit, as a spectrum's do, that unit. It must last for good.
  const char* axis_unit = nullptr;
  double axis_step = 0;
};

/// The values that one record reads, oldest first. It is a span of the operand's first slot, or of the one at hand if
/// they are treated apart. If the operator takes all slots, it spans them all, record by record.
class Excerpt : public std::span<const double> {
public:
  Excerpt(const RqlColumn* slots, std::size_t first, std::size_t size, std::int64_t phase)
      : span(static_cast<const double*>(slots->values) + first, size), slots_(slots), first_(first), phase_(phase) {}

  /// The same records of another slot, for an operation that gives its number of slots.
  std::span<const double> slot(std::size_t k) const {
    return {static_cast<const double*>(slots_[k].values) + first_, size()};
  }

  /// How long after the oldest value the record's own time is, in q-ths of the operand's interval.
  std::int64_t phase() const { return phase_; }

private:
  const RqlColumn* slots_;
  std::size_t first_;
  std::int64_t phase_;
};

/// The excerpts of the records in a batch.
class Excerpts {
public:
  Excerpts(const RqlBatch& batch, const Operation& operation)
      : slots_(batch.arguments), size_(batch.rows), width_(batch.slots),
        p_(static_cast<std::int64_t>(operation.stride.numerator())),
        q_(static_cast<std::int64_t>(operation.stride.denominator())), oldest_(operation.oldest),
        reach_(operation.newest - operation.oldest),
        start_(static_cast<std::int64_t>(Fraction::Term{batch.first_result} * p_ + oldest_ -
                                         Fraction::Term{batch.first_input} * q_)) {}

  std::size_t size() const { return size_; }

  Excerpt operator[](std::size_t i) const {
    const std::int64_t position = start_ + static_cast<std::int64_t>(i) * p_;
    const std::int64_t rest = position % q_;
    const std::int64_t more = reach_ / q_ + (rest + reach_ % q_ >= q_ ? 1 : 0);
    return {slots_, static_cast<std::size_t>(position / q_) * width_, static_cast<std::size_t>(more + 1) * width_,
            rest - oldest_};
  }

private:
  const RqlColumn* slots_;
  std::size_t size_;
  std::size_t width_;
  std::int64_t p_;
  std::int64_t q_;
  std::int64_t oldest_;
  std::int64_t reach_;
  /// Where the first excerpt begins, in q-ths of a record after the first row of the arguments.
  std::int64_t start_;
};

namespace detail {

template <class Class>
class Operator {
  static constexpr bool gives_batches =
      requires(Class& object, Excerpts in, std::span<double> out) { object.records(in, out); };
  static constexpr bool gives_slots =
      requires(Class& object, Excerpt in, std::span<double> out) { object.record(in, out); };

public:
  using Types = Columns<double, double>;

  Operator(Settings settings, RqlCall& call) : object_(settings), operation_(object_.constructed().operation()) {
    const Fraction interval = operation_.stride * settings.interval();
    if (!interval.is_small()) settings.refuse(format("the terms of the interval {} do not fit 32 bits", interval));
    if (!gives_batches && !gives_slots && (operation_.slots > 1 || (operation_.slots == 0 && call.slots != 0)))
      throw std::logic_error("it declares several slots, so its 'record' must take a span to fill");
    RqlOperation& declared = *call.operation;
    declared.interval_numerator = static_cast<std::int64_t>(interval.numerator());
    declared.interval_denominator = static_cast<std::int64_t>(interval.denominator());
    declared.oldest = operation_.oldest;
    declared.newest = operation_.newest;
    declared.pads = operation_.pads;
    declared.slots = operation_.slots;
    declared.axis_unit = operation_.axis_unit;
    declared.axis_step = operation_.axis_step;
  }

  void run(RqlBatch& batch) {
    Class& object = object_.started(batch);
    at_full_speed([&] {
      const Excerpts in(batch, operation_);
      const auto slots = operation_.slots != 0 ? static_cast<std::size_t>(operation_.slots) : batch.slots;
      const std::span out(static_cast<double*>(batch.values), in.size() * slots);
      if constexpr (gives_batches) {
        object.records(in, out);
      } else if constexpr (gives_slots) {
        for (std::size_t i = 0; i < in.size(); ++i) object.record(in[i], out.subspan(i * slots, slots));
      } else {
        for (std::size_t i = 0; i < in.size(); ++i) out[i] = object.record(in[i]);
      }
    });
  }

private:
  Object<Class> object_;
  Operation operation_;
};

using OperatorForm = ClassForm<RQL_FORM_OPERATOR, Operator>;

} // namespace detail
} // namespace rql

#define RQL_OPERATOR(name, ...) RQL_DETAIL_CLASS(OperatorForm, #name, __VA_ARGS__, ::rql::overloads<>())
