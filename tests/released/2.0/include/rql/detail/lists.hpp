// How a node holds a list of numbers: their bytes in `numbers`, and in `value` a short text for listings.
#pragma once

#include <cstring>
#include <span>
#include <string>
#include <vector>

#include <rql/format.hpp>

namespace rql::detail {

inline std::string_view bytes_of_list(std::span<const double> numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()};
}

inline std::vector<double> list_in(std::string_view bytes) {
  std::vector<double> numbers(bytes.size() / sizeof(double));
  if (!numbers.empty()) std::memcpy(numbers.data(), bytes.data(), numbers.size() * sizeof(double));
  return numbers;
}

inline std::string text_of_list(std::span<const double> numbers) {
  if (constexpr std::size_t most_shown = 6; numbers.size() > most_shown) return format("[{} numbers]", numbers.size());
  std::string text;
  for (const double number : numbers) text += format(text.empty() ? "{}" : ", {}", number);
  return "[" + text + "]";
}

} // namespace rql::detail
