// Exact arithmetic for intervals, rates and instants.
#pragma once

#include <compare>
#include <cstdint>
#include <numeric>
#include <stdexcept>
#include <string>

namespace rql {

/// A fraction in lowest terms. Its 128-bit terms hold any record index times any ratio of two intervals; an operation
/// that would need more throws std::overflow_error rather than wrap.
class Fraction {
public:
  __extension__ using Term = __int128;

  constexpr Fraction(Term whole = 0) : numerator_(whole) {}
  constexpr Fraction(Term numerator, Term denominator) : numerator_(numerator), denominator_(denominator) {
    if (denominator != 1 && (numerator != 1 || denominator <= 0)) reduce();
  }

  constexpr Term numerator() const { return numerator_; }
  constexpr Term denominator() const { return denominator_; }
  constexpr Term floor() const {
    return numerator_ >= 0 ? quotient(numerator_, denominator_) : -quotient(-numerator_ - 1, denominator_) - 1;
  }
  constexpr Term ceil() const { return -(-*this).floor(); }
  constexpr double to_double() const { return static_cast<double>(numerator_) / static_cast<double>(denominator_); }

  /// Whether both terms fit 32 bits, as those of an interval or of any other attribute must.
  constexpr bool is_small() const { return fits<std::int32_t>(numerator_) && fits<std::int32_t>(denominator_); }

  /// Always both terms, as in "1/1".
  std::string to_string() const { return digits(numerator_) + "/" + digits(denominator_); }

  constexpr Fraction operator-() const { return in_lowest_terms(-numerator_, denominator_); }

  friend constexpr Fraction operator+(const Fraction& a, const Fraction& b) {
    const Term common = gcd(a.denominator_, b.denominator_);
    const Term a_scale = quotient(b.denominator_, common);
    const Term b_scale = quotient(a.denominator_, common);
    return {sum(product(a.numerator_, a_scale), product(b.numerator_, b_scale)), product(a.denominator_, a_scale)};
  }
  friend constexpr Fraction operator-(const Fraction& a, const Fraction& b) { return a + -b; }
  friend constexpr Fraction operator*(const Fraction& a, const Fraction& b) {
    const Fraction x(a.numerator_, b.denominator_);
    const Fraction y(b.numerator_, a.denominator_);
    return in_lowest_terms(product(x.numerator_, y.numerator_), product(x.denominator_, y.denominator_));
  }
  friend constexpr Fraction operator/(const Fraction& a, const Fraction& b) {
    return a * Fraction(b.denominator_, b.numerator_);
  }

  friend constexpr bool operator==(const Fraction&, const Fraction&) = default;
  friend constexpr std::strong_ordering operator<=>(const Fraction& a, const Fraction& b) {
    return product(a.numerator_, b.denominator_) <=> product(b.numerator_, a.denominator_);
  }

  /// A term in decimal, which the standard library cannot print.
  static std::string digits(Term term) {
    if (fits<std::int64_t>(term)) return std::to_string(static_cast<std::int64_t>(term));
    const auto last = static_cast<int>(term % 10);
    return digits(term / 10) + static_cast<char>('0' + (last < 0 ? -last : last));
  }

private:
  constexpr void reduce() {
    if (denominator_ == 0) throw std::domain_error("a fraction has a zero denominator");
    const Term common = denominator_ < 0 ? -gcd(numerator_, denominator_) : gcd(numerator_, denominator_);
    numerator_ = quotient(numerator_, common);
    denominator_ = quotient(denominator_, common);
  }

  static constexpr Fraction in_lowest_terms(Term numerator, Term denominator) {
    Fraction result(numerator);
    result.denominator_ = denominator;
    return result;
  }

  template <class Narrow>
  static constexpr bool fits(Term term) {
    return term == static_cast<Narrow>(term);
  }

  // Division of 128-bit numbers is a library call, and nearly all terms are short enough to avoid it.
  static constexpr Term quotient(Term a, Term b) {
    if (b == 1) return a;
    return b > 0 && fits<std::int64_t>(a | b) && a >= 0 ? static_cast<std::int64_t>(a) / static_cast<std::int64_t>(b)
                                                        : a / b;
  }

  static constexpr Term gcd(Term a, Term b) {
    a = a < 0 ? -a : a;
    b = b < 0 ? -b : b;
    while (!fits<std::int64_t>(a | b)) {
      if (b == 0) return a;
      const Term remainder = a % b;
      a = b;
      b = remainder;
    }
    return b == 1 ? 1 : std::gcd(static_cast<std::int64_t>(a), static_cast<std::int64_t>(b));
  }

  static constexpr Term sum(Term a, Term b) {
    Term result = 0;
    if (__builtin_add_overflow(a, b, &result)) overflow();
    return result;
  }

  static constexpr Term product(Term a, Term b) {
    Term result = 0;
    if (__builtin_mul_overflow(a, b, &result)) overflow();
    return result;
  }

  [[noreturn]] static void overflow() { throw std::overflow_error("exact rate arithmetic needs more than 128 bits"); }

  Term numerator_ = 0;
  Term denominator_ = 1;
};

} // namespace rql
