// to_float(x): the FLOAT nearest to x, or to the number that a text starts with.
#include <rql/convert.hpp>
#include <rql/function.hpp>

namespace {

/// Reducing is slow, and changes nothing while a FLOAT holds both terms exactly.
void from_rationals(rql::Output<float> out, rql::Input<rql::Rational> in) {
  constexpr std::int32_t exact = 1 << 24;
  const auto is_large = [](rql::Rational x) {
    return (x.numerator < -exact) | (x.numerator > exact) | (x.denominator > exact);
  };
  int any_large = 0;
  for (std::size_t row = 0; row < in.size(); ++row) {
    const rql::Rational x = in[row];
    any_large |= is_large(x);
    out.set(row, static_cast<float>(x.numerator) / static_cast<float>(x.denominator));
  }
  for (std::size_t row = 0; any_large != 0 && row < in.size(); ++row)
    if (is_large(in[row]) != 0) out.set(row, *rql::convert<float>(in[row]));
}

} // namespace

RQL_FUNCTION(
    to_float, rql::arguments("x"), rql::summary("Converts to FLOAT."), rql::alias("float"),
    rql::for_types<std::int32_t, std::uint32_t, float, double>([](auto x) { return *rql::convert<float>(x); }),
    [](rql::Output<float> out, rql::Input<rql::Rational> in) { from_rationals(out, in); },
    [](std::string_view text) { return rql::convert<float>(text); })
