// Reading a filter's coefficients from a text file, such as numpy.savetxt writes.
#pragma once

#include <vector>

#include <rql/settings.hpp>

struct CoefficientLine {
  /// Counted from 1.
  std::size_t number;
  std::vector<double> values;
};

/// The lines of finite numbers in the file that the first setting names; there is at least one. Numbers are separated
/// by blanks or by commas, and # begins a comment. Anything else is refused at that setting.
std::vector<CoefficientLine> read_coefficients(rql::Settings settings);

[[noreturn]] void refuse_line(rql::Settings settings, std::size_t line, std::string_view reason);
