#include "apps/verify/random/source_data.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include <fmt/format.h>

#include "core/plan/streams.hpp"

namespace rql::check {
namespace {

using value::Scalar;

constexpr double most_values = 1 << 20;

/// How far values stray. The least make ties and zeros common, and the engine takes other paths while it can prove
/// that nothing overflows.
enum class Spread : std::int64_t { tiny = 3, small = 50, large = 100'000, extreme = 2147483647 };

/// The character of one source.
struct Temper {
  Spread spread;
  int null_chance;
  /// The chance that a slot repeats the value that it had in the last record.
  int flat_chance;
  bool has_non_finite;
};

Temper random_temper(Dice& dice) {
  Temper temper{
      dice.one_of({Spread::tiny, Spread::small, Spread::small, Spread::large, Spread::extreme, Spread::extreme}),
      dice.one_of({0, 0, 5, 30}), dice.one_of({0, 0, 0, 70}), false};
  temper.has_non_finite = temper.null_chance == 0 && dice.percent(60);
  return temper;
}

template <class Real>
Real random_real(Dice& dice, const Temper& temper, std::int64_t whole) {
  using Limits = std::numeric_limits<Real>;
  if (temper.has_non_finite && dice.percent(8))
    return dice.one_of({Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()});
  if (dice.percent(temper.spread == Spread::extreme ? 30 : 3))
    return temper.spread != Spread::extreme ? -Real{0}
                                            : dice.one_of<Real>({0, -Real{0}, 1, Limits::max() / 2, -Limits::max() / 2,
                                                                 Limits::min() * 2, Real(-1e-30)});
  return static_cast<Real>(static_cast<double>(whole) / (temper.spread == Spread::tiny ? 2 : 10));
}

Scalar random_scalar(Dice& dice, Shape shape, const Temper& temper) {
  const auto reach = static_cast<std::int64_t>(temper.spread);
  const bool is_extreme = temper.spread == Spread::extreme;
  const std::int64_t whole = is_extreme && dice.percent(30)
                                 ? dice.one_of<std::int64_t>({0, 1, -1, 2147483647, -2147483647 - 1, 16777217})
                                 : dice.between(-reach, reach);
  switch (shape.type) {
  case Type::byte: return static_cast<std::uint8_t>(whole);
  case Type::integer: return static_cast<std::int32_t>(whole);
  case Type::uint: return static_cast<std::uint32_t>(is_extreme ? whole : std::abs(whole));
  case Type::float32: return random_real<float>(dice, temper, whole);
  case Type::float64: return random_real<double>(dice, temper, whole);
  default:
    return std::string(dice.one_of({"a", "12", "-7.5kg", "zebra", "", "1e3", "two words"})).substr(0, shape.length);
  }
}

/// The seconds after which every stream has a few records.
double time_to_start(const plan::Plan& plan) {
  double latest = 0;
  for (const plan::NodeId stream : plan.operands(plan.root()))
    if (is_stream(plan.kind(stream)))
      latest = std::max(latest,
                        static_cast<double>(plan.integer(stream, Key::origin) + plan.integer(stream, Key::tail) + 3) *
                            plan.fraction(stream, Key::interval).to_double());
  return latest;
}

} // namespace

input::Batch Table::packed() const {
  input::Batch batch(schema);
  std::byte* const bytes = batch.grow(records());
  std::memset(bytes, 0, records() * batch.record_bytes());
  auto next = values.begin();
  for (std::size_t record = 0; next != values.end(); ++record)
    for (std::size_t slot = 0, offset = 0; const value::Field& field : schema)
      for (std::int64_t element = 0; element < field.count; ++element, ++slot, offset += field.shape.bytes()) {
        std::byte* const place = bytes + record * batch.record_bytes() + offset;
        const auto store = [&]<class Held>(const Held& held) {
          if constexpr (std::is_same_v<Held, std::monostate>) {
            batch.set_null(record, slot, 1, offset, field.shape.bytes());
          } else if constexpr (std::is_same_v<Held, std::string>) {
            std::memcpy(place, held.data(), held.size());
          } else {
            std::memcpy(place, &held, sizeof held);
          }
        };
        std::visit(store, *next++);
      }
  return batch;
}

bool Table::has_non_finite() const {
  return std::ranges::any_of(values, [](const Scalar& each) {
    const auto* const narrow = std::get_if<float>(&each);
    const auto* const wide = std::get_if<double>(&each);
    return (narrow != nullptr && !std::isfinite(*narrow)) || (wide != nullptr && !std::isfinite(*wide));
  });
}

std::string Table::text() const {
  const auto token = []<class Held>(const Held& held) -> std::string {
    if constexpr (std::is_same_v<Held, std::string>) {
      return '"' + held + '"';
    } else if constexpr (std::is_arithmetic_v<Held>) {
      return fmt::to_string(+held);
    } else {
      return "NULL";
    }
  };
  std::string lines;
  const std::size_t slots = width();
  for (std::size_t at = 0; at < values.size(); ++at)
    lines += std::visit(token, values[at]) + ((at + 1) % slots == 0 ? '\n' : ' ');
  return lines;
}

Table random_table(Dice& dice, value::Schema schema, std::size_t records) {
  Table table{std::move(schema)};
  const Temper temper = random_temper(dice);
  const std::size_t width = table.width();
  for (std::size_t record = 0; record < records; ++record)
    for (const value::Field& field : table.schema) {
      // An array is NULL as a whole, or not at all.
      const bool is_null = dice.percent(temper.null_chance);
      const bool is_flat = record > 0 && dice.percent(temper.flat_chance);
      for (std::int64_t element = 0; element < field.count; ++element)
        table.values.push_back(is_flat   ? Scalar(table.values[table.values.size() - width])
                               : is_null ? Scalar()
                                         : random_scalar(dice, field.shape, temper));
    }
  return table;
}

SourceData random_data(Dice& dice, const plan::Plan& plan) {
  SourceData data;
  const double seconds = time_to_start(plan);
  for (const plan::NodeId source : plan.operands(plan.root())) {
    if (plan.kind(source) != Kind::source) continue;
    const std::string name(plan::name(plan, source));
    value::Schema schema = plan::schema(plan, source);
    const double needed = std::min(seconds / plan.fraction(source, Key::interval).to_double(),
                                   most_values / static_cast<double>(value::slot_count(schema)));
    const std::size_t records = static_cast<std::size_t>(needed) + dice.between(10, dice.percent(92) ? 60 : 600);
    data.emplace(name, random_table(dice, std::move(schema), records));
  }
  return data;
}

} // namespace rql::check
