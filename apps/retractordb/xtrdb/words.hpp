// The input of xtrdb: words between white space. A line is read only when a word of it is wanted.
#pragma once

#include <cstdint>
#include <istream>
#include <string>

#include "core/base/diagnostic.hpp"
#include "core/value/scalar.hpp"

namespace rql::xtrdb {

class Words {
public:
  explicit Words(std::istream& input) : input_(input) {}

  /// Empty at the end of the input.
  std::string next();
  /// The same for a word that must be there; `what` names it in the error.
  std::string word(std::string_view what);
  std::int64_t number(std::string_view what);
  /// A value of this shape. For a number, "null" is NULL.
  value::Scalar value(Shape shape);

  /// Takes what is left of the current line, leading space and all.
  std::string rest_of_line();
  /// Whether the next word starts with this. The second looks no further than the current line.
  bool goes_on_with(char letter);
  bool line_goes_on_with(char letter) const;
  /// Takes the text up to and with the first '}' outside quotes, from as many lines as that needs.
  std::string braces();

  /// At the last word taken.
  Place place() const;
  [[noreturn]] void fail(std::string message) const;

private:
  bool next_line();

  std::istream& input_;
  std::string line_;
  std::int64_t line_number_ = 0;
  std::size_t word_start_ = 0;
  std::size_t at_ = 0;
};

} // namespace rql::xtrdb
