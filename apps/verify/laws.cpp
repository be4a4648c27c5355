// The engine cuts time at fixed indices and always leaves the same bits under a NULL. So a merge that is not
// associative, or a kernel that reads its NULL rows, gives the same wrong result however a run is divided. Here the
// same rows are handed over twice, once at other indices and once with other values under the NULLs.
#include "apps/verify/laws.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <fmt/format.h>

#include "apps/verify/random/repertoire.hpp"
#include "core/host/kernel.hpp"
#include "core/host/names.hpp"
#include "core/value/scalar.hpp"

namespace rql::check {
namespace {

constexpr int tries_for_each_overload = 12;
/// A merge may round differently when it is grouped differently, even in FLOAT.
constexpr double regrouping_error = 1e-4;

/// Values or results. NULL is absent.
using Series = std::vector<std::optional<double>>;

bool is_plain_number(RqlType type) { return type != RQL_STRING && type != RQL_RATIONAL; }

/// Calls `visit` with a zero of the C++ type that holds this one.
void with_held_type(RqlType type, auto visit) {
  switch (type) {
  case RQL_BYTE: return visit(std::uint8_t{});
  case RQL_INTEGER: return visit(std::int32_t{});
  case RQL_UINT: return visit(std::uint32_t{});
  case RQL_FLOAT: return visit(float{});
  default: return visit(double{});
  }
}

/// The results of a new instance that is given these rows from `first` on. Parameter k is given each value plus k.
Series results_of(const host::PreparedCall& call, const Series& rows, std::int64_t first, double under_nulls) {
  const RqlOverload& overload = call.overload();
  std::vector<std::uint8_t> valid;
  for (const std::optional<double>& row : rows) valid.push_back(row ? 1 : 0);
  std::vector<std::vector<double>> buffers(overload.arity, std::vector<double>(rows.size()));
  std::vector<RqlColumn> columns;
  for (std::size_t k = 0; k < overload.arity; ++k) {
    const bool is_index = k == 0 && call.function().takes_index;
    with_held_type(overload.parameters[k], [&](auto held) {
      for (std::size_t row = 0; row < rows.size(); ++row) {
        held = static_cast<decltype(held)>(is_index ? static_cast<double>(row)
                                                    : rows[row].value_or(under_nulls) + static_cast<double>(k));
        std::memcpy(reinterpret_cast<char*>(buffers[k].data()) + row * sizeof held, &held, sizeof held);
      }
    });
    columns.push_back({buffers[k].data(), is_index ? nullptr : valid.data(), nullptr, 1});
  }

  const std::int64_t lead = call.function().form == host::Form::aggregate ? call.site().width - 1 : 0;
  const std::size_t count = (rows.size() - static_cast<std::size_t>(lead)) * call.function().results;
  std::vector<double> values(count);
  std::vector<std::uint8_t> given(count);
  const bool has_nulls =
      host::Kernel(call).call({count, first, rows.size(), first + lead}, columns, {values.data(), given.data()});
  Series results(count);
  with_held_type(overload.result, [&](auto held) {
    for (std::size_t row = 0; row < count; ++row) {
      std::memcpy(&held, reinterpret_cast<const char*>(values.data()) + row * sizeof held, sizeof held);
      if (!has_nulls || given[row] != 0) results[row] = static_cast<double>(held);
    }
  });
  return results;
}

std::string as_words(std::span<const std::optional<double>> values) {
  std::vector<std::string> words;
  for (const std::optional<double>& each : values) words.push_back(each ? fmt::to_string(*each) : "NULL");
  return fmt::to_string(fmt::join(words, " "));
}

/// The first result at which the two lie further apart than this share of their scale.
std::optional<std::size_t> first_gap(const Series& a, const Series& b, double tolerance) {
  double scale = 0;
  for (const std::optional<double>& each : a)
    if (each && std::isfinite(*each)) scale = std::max(scale, std::abs(*each));
  for (std::size_t at = 0; at < a.size(); ++at)
    if (a[at].has_value() != b[at].has_value() || (a[at] && std::abs(*a[at] - *b[at]) > tolerance * scale)) return at;
  return std::nullopt;
}

std::optional<Breach> try_call(const host::PreparedCall& call, const std::string& spelling, Dice& dice) {
  const bool is_aggregate = call.function().form == host::Form::aggregate;
  const auto width = static_cast<std::size_t>(is_aggregate ? call.site().width : 1);
  Series rows(4 * width + 8);
  for (std::optional<double>& row : rows)
    if (dice.percent(80)) row = static_cast<double>(dice.between(0, 99));
  const Series usual = results_of(call, rows, 0, 0);
  const auto evidence = [&](const Series& other, std::size_t at) {
    const std::size_t row = at / call.function().results;
    const std::size_t start = is_aggregate ? row : 0;
    return fmt::format("{} of {} gives {} or {}", spelling,
                       as_words(std::span(rows).subspan(start, row + width - start)), as_words({&usual[at], 1}),
                       as_words({&other[at], 1}));
  };

  const Series soiled = results_of(call, rows, 0, 77);
  if (const auto at = first_gap(usual, soiled, 0))
    return Breach{"its result depends on the value that lies under a NULL", evidence(soiled, *at),
                  "a NULL row holds an arbitrary value, so the kernel must look at 'valid' before it takes a row in"};
  for (std::size_t first = 1; first < width; ++first) {
    const Series later = results_of(call, rows, static_cast<std::int64_t>(first), 0);
    if (const auto at = first_gap(usual, later, regrouping_error))
      return Breach{"its result depends on where the window lies", evidence(later, *at),
                    "'merge' must be associative: a.merge(b).merge(c) must be a.merge(b.merge(c))"};
  }
  return std::nullopt;
}

} // namespace

std::optional<Breach> broken_law(const host::Function& function, const pipeline::Deployment& deployment) {
  if (function.form != host::Form::aggregate && function.form != host::Form::recurrence) return std::nullopt;
  const Repertoire repertoire(deployment, [](const host::Function&) { return false; });
  Dice dice(0);
  for (const RqlOverload* overload : host::items_of(function.descriptor->overloads)) {
    if (!is_plain_number(overload->result) ||
        !std::ranges::all_of(std::span(overload->parameters, overload->arity), is_plain_number))
      continue;
    for (int attempt = 0; attempt < tries_for_each_overload; ++attempt) {
      const std::int64_t width = function.form == host::Form::aggregate || function.takes_width ? 3 + attempt : 0;
      const auto accepted = repertoire.find_settings(dice, function, *overload, {{}, 1, width});
      if (!accepted) continue;
      const std::string spelling =
          fmt::format("{}(x{}{}{})", function.name, accepted->settings.empty() ? "" : ", ",
                      fmt::join(accepted->settings, ", "), width > 0 ? fmt::format(" : {}", width) : "");
      try {
        if (auto breach = try_call({function, *overload, accepted->site}, spelling, dice)) return breach;
      } catch (const Error&) {
        // A kernel may refuse numbers that make no sense to it.
        continue;
      }
    }
  }
  return std::nullopt;
}

} // namespace rql::check
