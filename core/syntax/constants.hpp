// The constants of LET. The parser puts each one's value where it is used, so no pass ever sees a constant.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/syntax/number.hpp"

namespace rql::syntax {

class Constants {
public:
  struct Constant {
    Location name;
    /// Empty if its LET has an error, which its uses should not repeat.
    std::optional<Number> value = {};
    /// Its numbers, if it is a list. It then has no `value`.
    std::vector<double> list = {};
    bool is_used = false;
  };

  /// By name, without the '?'. Null if there is none.
  const Constant* find(std::string_view name) const;
  Constant& add(std::string_view name, Location location);
  std::vector<std::string_view> names() const;

  /// Takes ?X or -?X, and gives its value. Empty after an error.
  std::optional<Number> read(Tokens& tokens);
  /// Takes a ?X that holds a list.
  const std::vector<double>& read_list(Tokens& tokens);

  void warn_of_unused(Messages& messages) const;

private:
  std::map<std::string_view, Constant> constants_;
};

/// False, after an error, if the name holds a '$'.
bool check_constant_name(Messages& messages, std::string_view name, Location location);

} // namespace rql::syntax
