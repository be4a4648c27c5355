// The table of functions, and the choice among their overloads.
#pragma once

#include <cstdint>
#include <functional>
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
/// Whether a node of this kind can call it. In an expression, an operator is called as a recurrence is.
inline bool can_call(Kind kind, Form form) {
  return kind == kind_of_call(form) || (kind == Kind::recurrence_call && form == Form::stream_operator) ||
         (kind == Kind::across_call && form == Form::aggregate);
}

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
  bool is_bundled = false;
  /// The results that one computation gives. If there are several, the descriptor names them.
  std::int64_t results = 1;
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
  /// It leaves each of its names to any function that is not bundled, whichever is added first.
  bool is_bundled = false;
  /// Every option that it declares, with defaults filled in.
  Options options = {};
};

/// A bundled function answers to this prefix and its name, even if a site has taken that name or removed it.
inline constexpr std::string_view bundled_prefix = "rql.";

/// Names are in any letter case. Threads may share a table that is no longer added to.
class Functions {
public:
  /// Throws Error(Fault::configuration) if the descriptor is malformed, or if its name or an alias is taken.
  void add(const RqlFunction& descriptor, const std::string& library, Registration registration = {});

  /// Adds a function whose library is loaded when it is first found. `names` are its name and then its aliases. `load`
  /// gives what checked_function() does, with its options.
  void add_lazily(const std::vector<std::string>& names, const std::string& library, const Registration& registration,
                  std::function<Function()> load);

  /// By name or alias. Does nothing if there is none.
  void remove(std::string_view name);

  void set_options(std::string_view name, Options options);

  /// By name or alias; null if there is none. Valid until the next add(). It may load a library, and so throw.
  const Function* find(std::string_view name) const;

  /// Whether the name is that of a bundled function that is loaded only on first use.
  bool is_bundled_lazily(std::string_view name) const;

  /// Of those that a query can call, in the order in which they were added. Nothing is loaded.
  std::vector<std::string_view> names() const;

  /// Those functions themselves, all loaded.
  std::vector<std::reference_wrapper<const Function>> all() const;

private:
  struct Entry {
    std::string name;
    std::string library;
    bool is_bundled = false;
    /// If there is a `load`, this is empty until `is_loaded`.
    mutable Function function = {};
    std::function<Function()> load = {};
    mutable bool is_loaded = true;
  };

  void enter(Entry entry, std::span<const std::string_view> names, bool replace);
  void give_up_name(std::size_t position);

  std::vector<Entry> entries_;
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
