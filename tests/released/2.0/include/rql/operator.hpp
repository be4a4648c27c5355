// Everything that a stream operator needs: a function in FROM, which makes one stream from another. One that keeps the
// rate and treats slots apart may also be called on an expression.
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
//   std::optional<double> record(Excerpt);               May give NULL.
//   void record(Excerpt, std::span<double> slots);       For an operation that gives its number of slots.
//   void records(Excerpts, std::span<double> slots);     Computes a batch, whose slots lie record by record.
//
// To give NULLs, the last two take one more parameter, `std::span<std::uint8_t> valid`, and clear entries in it.
#pragma once

#include <optional>
#include <span>

#include <rql/detail/classes.hpp>

namespace rql {

/// What an operator reads beyond the ends of its operand. With any but `none` it begins and ends when the operand does.
enum class Edges : RqlEdges {
  /// Nothing: the stream has no such records. In an expression they are NULL.
  none = RQL_EDGES_NONE,
  /// The first and the last record stand for those beyond them.
  repeated = RQL_EDGES_REPEATED,
  /// Excerpts are cut short. Their before() and after() say by how much.
  cut = RQL_EDGES_CUT,
};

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
  /// Any but `none` needs oldest <= 0 <= newest.
  Edges edges = Edges::none;
  /// Whether it asks Excerpt::has() for itself, so that a record which reads a NULL need not be one.
  bool sees_nulls = false;
};

/// The values that one record reads, oldest first. It is a span of the operand's first slot, or of the one at hand if
/// they are treated apart. If the operator takes all slots, it spans them all, record by record.
class Excerpt : public std::span<const double> {
public:
  /// The same records of another slot, for an operation that gives its number of slots.
  std::span<const double> slot(std::size_t k) const {
    return {static_cast<const double*>(slots_[k].values) + first_, size()};
  }

  /// How long after the oldest value the record's own time is, in q-ths of the operand's interval. For a stride of 1
  /// that is the position of its own value.
  std::int64_t phase() const { return phase_; }
  /// The operand's index of the oldest value.
  std::int64_t index() const { return index_; }

  /// The records that are cut off because they lie before the operand's first, and after its last.
  std::int64_t before() const { return before_; }
  std::int64_t after() const { return after_; }

  /// For an operation that sees NULLs: whether value i is none. A NULL reads as 0.
  bool has(std::size_t i, std::size_t slot = 0) const { return valid(slot) == nullptr || valid(slot)[i] != 0; }
  /// The same as a byte for each value. It may be null if there is no NULL.
  const std::uint8_t* valid(std::size_t slot = 0) const {
    return slots_[slot].valid == nullptr ? nullptr : slots_[slot].valid + first_;
  }

private:
  friend class Excerpts;

  Excerpt(const RqlColumn* slots, std::size_t first, std::size_t size)
      : span(static_cast<const double*>(slots->values) + first, size), slots_(slots), first_(first) {}

  const RqlColumn* slots_;
  std::size_t first_;
  std::int64_t phase_ = 0, index_ = 0, before_ = 0, after_ = 0;
};

/// The excerpts of the records in a batch.
class Excerpts {
public:
  Excerpts(const RqlBatch& batch, const Operation& operation)
      : slots_(batch.arguments), size_(batch.rows), width_(batch.slots), first_input_(batch.first_input),
        inputs_(static_cast<std::int64_t>(batch.input_rows / batch.slots)), cuts_(operation.edges == Edges::cut),
        p_(static_cast<std::int64_t>(operation.stride.numerator())),
        q_(static_cast<std::int64_t>(operation.stride.denominator())), oldest_(operation.oldest),
        reach_(operation.newest - operation.oldest),
        start_(static_cast<std::int64_t>(Fraction::Term{batch.first_result} * p_ + oldest_ -
                                         Fraction::Term{batch.first_input} * q_)) {}

  std::size_t size() const { return size_; }

  Excerpt operator[](std::size_t i) const { return excerpt(start_ + static_cast<std::int64_t>(i) * p_, reach_); }

  /// All that the batch reads, with the phase of its first record. A result must not depend on how far this extends
  /// beyond the record's own excerpt.
  Excerpt whole() const { return excerpt(start_, reach_ + static_cast<std::int64_t>(size_ - 1) * p_); }

private:
  /// Both are in q-ths of a record.
  Excerpt excerpt(std::int64_t position, std::int64_t reach) const {
    std::int64_t first = position / q_;
    std::int64_t rest = position % q_;
    if (rest < 0) --first, rest += q_;
    const std::int64_t end = first + reach / q_ + (rest + reach % q_ >= q_ ? 2 : 1);
    const std::int64_t before = cuts_ ? std::max<std::int64_t>(-first, 0) : 0;
    const std::int64_t after = cuts_ ? std::max<std::int64_t>(end - inputs_, 0) : 0;
    first += before;
    Excerpt made(slots_, static_cast<std::size_t>(first) * width_,
                 static_cast<std::size_t>(end - after - first) * width_);
    made.phase_ = rest - oldest_ - before * q_;
    made.index_ = first_input_ + first;
    made.before_ = before;
    made.after_ = after;
    return made;
  }

  const RqlColumn* slots_;
  std::size_t size_;
  std::size_t width_;
  std::int64_t first_input_;
  std::int64_t inputs_;
  bool cuts_;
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
  using Values = std::span<double>;
  using Marks = std::span<std::uint8_t>;
  static constexpr bool marks_batches = requires(Class& object, Excerpts in) { object.records(in, Values(), Marks()); };
  static constexpr bool gives_batches =
      marks_batches || requires(Class& object, Excerpts in) { object.records(in, Values()); };
  static constexpr bool marks_slots = requires(Class& object, Excerpt in) { object.record(in, Values(), Marks()); };
  static constexpr bool gives_slots =
      marks_slots || requires(Class& object, Excerpt in) { object.record(in, Values()); };
  static constexpr bool gives_optional = requires(Class& object, Excerpt in) { object.record(in).has_value(); };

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
    declared.edges = static_cast<RqlEdges>(operation_.edges);
    declared.sees_nulls = operation_.sees_nulls;
  }

  void run(RqlBatch& batch) {
    Class& object = object_.started(batch);
    at_full_speed([&] {
      const Excerpts in(batch, operation_);
      const auto slots = operation_.slots != 0 ? static_cast<std::size_t>(operation_.slots) : batch.slots;
      const std::span out(static_cast<double*>(batch.values), in.size() * slots);
      const std::span valid(batch.valid, out.size());
      batch.wrote_valid = marks_batches || marks_slots || gives_optional;
      if (batch.wrote_valid != 0) std::ranges::fill(valid, 1);
      if constexpr (marks_batches) {
        object.records(in, out, valid);
      } else if constexpr (gives_batches) {
        object.records(in, out);
      } else if constexpr (marks_slots) {
        for (std::size_t i = 0; i < in.size(); ++i)
          object.record(in[i], out.subspan(i * slots, slots), valid.subspan(i * slots, slots));
      } else if constexpr (gives_optional) {
        for (std::size_t i = 0; i < in.size(); ++i) {
          const std::optional<double> value = object.record(in[i]);
          out[i] = value.value_or(0);
          valid[i] = value.has_value();
        }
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
