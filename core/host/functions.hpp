// The table of functions, and the choice among their overloads.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <rql/abi/function.h>

#include "core/host/options.hpp"
#include "core/value/typing.hpp"

namespace rql::host {

enum class Form : RqlForm {
  scalar = RQL_FORM_SCALAR,
  aggregate = RQL_FORM_AGGREGATE,
  recurrence = RQL_FORM_RECURRENCE,
  stream_operator = RQL_FORM_OPERATOR
};

/// As in "recurrence".
std::string_view name_of(Form form);

/// The kind of node that calls a function of this form.
Kind kind_of_call(Form form);

struct Function {
  const RqlFunction* descriptor = nullptr;
  std::string name;
  std::string library;
  /// Bit n is set if a query can give it n arguments, settings included.
  std::uint64_t arities = 0;
  bool takes_width = false;
  Form form = Form::scalar;
  bool takes_index = false;
  /// Whether each call is prepared. Only then has it settings, which follow so many arguments of the query's.
  bool has_life_cycle = false;
  std::size_t parameters = 0;
  /// For people, as in "x, hz, order = 4"; may be empty.
  std::string arguments = {};
  Options options = {};
  bool yields = false;
};

/// Hands a prototype or an instance back to its function.
struct Release {
  void (*release)(void*) = nullptr;
  const Function* function = nullptr;

  void operator()(void* object) const;
};

/// The options that a function declares.
std::span<const RqlOption* const> declared_options(const RqlFunction& descriptor);

/// Throws Error(Fault::configuration) if the descriptor is malformed.
Function checked_function(const RqlFunction& descriptor, const std::string& library);

/// How a function is to enter the table.
struct Registration {
  /// It succeeds the function of the same name, if there is one, and inherits that one's aliases.
  bool replace = false;
  /// It gives way to any other function that bears one of its names, whichever is added first.
  bool yields = false;
  /// Every option that it declares, with defaults filled in.
  Options options = {};
};

class Functions {
public:
  /// Throws Error(Fault::configuration) if the descriptor is malformed, or if its name or an alias is taken.
  void add(const RqlFunction& descriptor, const std::string& library, Registration registration = {});

  /// By name or alias. Does nothing if there is none.
  void remove(std::string_view name);

  void set_options(std::string_view name, Options options);

  /// By name or alias, in any letter case; null if there is none. Valid until the next add().
  const Function* find(std::string_view name) const;

  /// In the order in which they were added.
  const std::vector<Function>& all() const { return functions_; }

private:
  std::vector<Function> functions_;
  std::map<std::string, std::size_t> positions_;
};

struct Resolution {
  /// Null if `typing` is a refusal. The caller converts each argument to its type in `parameters`.
  const RqlOverload* overload = nullptr;
  value::Typing typing;
};

/// An exact overload wins, or else the lowest to which every numeric argument promotes. `width` is the N of f(x : N),
/// or 0.
Resolution resolve(const Function& function, std::span<const Shape> arguments, std::int64_t width);

} // namespace rql::host
