// Writing a DECLARE statement.
#include <fmt/core.h>

#include "core/host/recording.hpp"

namespace rql::host {

std::string Declaration::to_string() const {
  std::string text = "DECLARE ";
  for (const value::Field& field : schema) {
    text += fmt::format("{}{} {}", &field == schema.data() ? "" : ", ", field.name, name_of(field.shape.type));
    if (field.shape.type == Type::string) text += fmt::format("[{}]", field.shape.length);
    if (field.count > 1) text += fmt::format("[{}]", field.count);
  }
  std::string quoted;
  for (const char each : path) quoted.append(each == '\'' ? 2 : 1, each);
  return fmt::format("{} STREAM {}, {} FILE '{}'{}", text, stream,
                     interval.denominator() == 1 ? Fraction::digits(interval.numerator()) : interval.to_string(),
                     quoted, options);
}

} // namespace rql::host
