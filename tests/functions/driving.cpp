#include "driving.hpp"

#include <algorithm>
#include <bit>
#include <random>

#include <rql/format.hpp>

#include "core/host/kernel.hpp"

namespace rql::test {
namespace {

const host::Function& function_named(const host::Functions& functions, std::string_view name) {
  const host::Function* const function = functions.find(name);
  REQUIRE(function != nullptr);
  return *function;
}

const RqlOverload& overload_for_doubles(const host::Function& function) {
  const std::vector<Shape> shapes(function.descriptor->overloads[0]->arity, {Type::float64});
  return *host::resolve(function, shapes, 0).overload;
}

/// One instance, and the results that it has given.
class Feeder {
public:
  Feeder(const host::PreparedCall& call, const Signal& signal) : call_(call), kernel_(call) {
    for (const std::optional<double>& row : signal) {
      values_.push_back(row.value_or(call.function().form == host::Form::stream_operator ? 0 : 1e300));
      valid_.push_back(row.has_value());
    }
  }

  void feed(const host::Kernel::Rows& rows, std::size_t slots = 1) {
    // Copies of the exact size let a sanitizer see a read beyond the batch.
    const std::vector values(&values_[rows.first_input], &values_[rows.first_input] + rows.inputs);
    const std::vector valid(&valid_[rows.first_input], &valid_[rows.first_input] + rows.inputs);
    const bool has_nulls = std::ranges::count(valid, 0) != 0;
    const std::vector<RqlColumn> columns(call_.overload().arity,
                                         {values.data(), has_nulls ? valid.data() : nullptr, nullptr, 1});
    std::vector<double> doubles(rows.results * slots);
    std::vector<std::int32_t> integers(doubles.size());
    std::vector<std::uint8_t> given(doubles.size(), 7);
    const bool is_whole = call_.overload().result == RQL_INTEGER;
    const bool gave_nulls =
        kernel_.call(rows, columns, {is_whole ? static_cast<void*>(integers.data()) : doubles.data(), given.data()});
    for (std::size_t i = 0; i < doubles.size(); ++i)
      results.push_back(gave_nulls && given[i] == 0 ? std::nullopt
                                                    : std::optional(is_whole ? integers[i] : doubles[i]));
  }

  Signal results;

private:
  const host::PreparedCall& call_;
  host::Kernel kernel_;
  std::vector<double> values_;
  std::vector<std::uint8_t> valid_;
};

} // namespace

Cuts cuts_of(std::size_t rows) {
  return [=] { return rows; };
}

Cuts random_cuts(unsigned seed) {
  return [dice = std::mt19937(seed)]() mutable -> std::size_t { return 1 + dice() % (dice() % 4 == 0 ? 700 : 20); };
}

Driver::Driver(const host::Functions& functions, std::string_view name, host::CallSite site)
    : call_(function_named(functions, name), overload_for_doubles(function_named(functions, name)), std::move(site)) {}

Signal Driver::run(const Signal& signal, const Cuts& cuts, std::int64_t first, std::int64_t step) const {
  Feeder feeder(call_, signal);
  const auto size = std::ssize(signal);
  if (call_.function().form == host::Form::stream_operator) {
    const auto& operation = call_.operation();
    const Fraction stride = operation.interval / call_.site().interval;
    const auto reads = [&](std::int64_t record, std::int64_t phase) {
      return static_cast<std::int64_t>(Fraction(record * stride.numerator() + phase, stride.denominator()).floor());
    };
    std::int64_t record = 0;
    while (reads(record, operation.oldest) < first) ++record;
    while (reads(record, operation.newest) < size) {
      std::int64_t end = record + static_cast<std::int64_t>(cuts());
      while (reads(end - 1, operation.newest) >= size) --end;
      const std::int64_t oldest = reads(record, operation.oldest);
      feeder.feed({static_cast<std::size_t>(end - record), oldest,
                   static_cast<std::size_t>(reads(end - 1, operation.newest) + 1 - oldest), record},
                  static_cast<std::size_t>(std::max<std::int64_t>(operation.slots, 1)));
      record = end;
    }
    return feeder.results;
  }
  std::int64_t next = call_.function().form == host::Form::aggregate ? first + call_.site().width - 1 : first;
  for (std::int64_t row = first; row < size;) {
    const std::int64_t end = std::min(size, row + static_cast<std::int64_t>(cuts()));
    const std::int64_t results = next < end ? (end - next + step - 1) / step : 0;
    feeder.feed({static_cast<std::size_t>(results), row, static_cast<std::size_t>(end - row), next, step});
    next += results * step;
    row = end;
  }
  return feeder.results;
}

std::string refusal_of(const host::Functions& functions, std::string_view name, host::CallSite site) {
  const std::size_t settings = site.settings.size();
  try {
    const Driver driver(functions, name, std::move(site));
    return "accepted";
  } catch (const host::PreparedCall::Refusal& refusal) {
    return (refusal.setting < settings ? format("{}", refusal.setting) : "call") + ": " + refusal.reason;
  }
}

bool have_same_bits(std::span<const std::optional<double>> a, std::span<const std::optional<double>> b) {
  return std::ranges::equal(a, b, [](std::optional<double> x, std::optional<double> y) {
    return x && y ? std::bit_cast<std::uint64_t>(*x) == std::bit_cast<std::uint64_t>(*y) : !x && !y;
  });
}

} // namespace rql::test
