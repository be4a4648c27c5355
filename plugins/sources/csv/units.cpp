#include "units.hpp"

#include <algorithm>

#include <rql/names.hpp>

#include "cells.hpp"

namespace rql::csv {
namespace {

constexpr std::string_view unit_symbols = " s m g l L A V W J N K C F T G H S B Pa Hz Wh Ah VA bar rad mol Ohm ohm ";

/// In lower case and in the singular. The last few are what data loggers and oscilloscopes put in the same rows.
constexpr std::string_view unit_words =
    " % db dbm dbfs rh rpm bpm ppm ppb psi hpa mmhg mph kph kmh ft in lb lbf lx lux h hr d min sec msec usec deg degc "
    "degf dps degree celsius kelvin percent volt millivolt amp ampere watt joule newton pascal hertz gauss tesla meter "
    "metre gram liter litre second millisecond microsecond minute hour count lsb adc raw au strain utc iso hh mm ss "
    "yyyy dd v unit sample sequence ts rn avg smp max tot ";

bool is_one_unit(std::string_view word) {
  // The degree sign, micro and ohm, in any encoding.
  if (std::ranges::any_of(word, [](char c) { return (c & 0x80) != 0; })) return word.size() <= 5;
  const bool has_prefix = word.size() > 1 && std::string_view("pnumcdkMG").find(word[0]) != std::string_view::npos;
  if (is_among(word, unit_symbols) || (has_prefix && is_among(word.substr(1), unit_symbols))) return true;
  const std::string lower = lower_case(word);
  return is_among(lower, unit_words) ||
         (lower.ends_with('s') && is_among(lower.substr(0, word.size() - 1), unit_words));
}

} // namespace

bool is_unit(std::string_view cell) {
  const bool is_bracketed =
      (cell.starts_with('[') && cell.ends_with(']')) || (cell.starts_with('(') && cell.ends_with(')'));
  if (is_bracketed && cell.size() <= 8 && !looks_numeric(cell)) return true;
  if (cell.starts_with("1/")) cell.remove_prefix(2);
  if (looks_numeric(cell)) return false;
  constexpr std::string_view joints = " /*^.:-_()[]0123456789";
  std::size_t words = 0;
  for (std::size_t at = cell.find_first_not_of(joints); at != std::string_view::npos; ++words) {
    const std::size_t end = cell.find_first_of(joints, at);
    if (!is_one_unit(cell.substr(at, end - at))) return false;
    at = cell.find_first_not_of(joints, end);
  }
  return words != 0;
}

} // namespace rql::csv
