// The table of scalar functions, the choice among their overloads, and calls of their kernels.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <rql/abi/function.h>

#include "core/value/typing.hpp"

namespace rql::host {

struct Function {
  const RqlFunction* descriptor = nullptr;
  std::string name;
  std::string library;
  /// Bit n is set if it can take n arguments.
  std::uint64_t arities = 0;
  bool takes_width = false;
};

class Functions {
public:
  /// Throws Error(Fault::configuration) if the descriptor is malformed, or if its name or an alias is taken. With
  /// `replace` it succeeds the function of the same name, if there is one, and inherits that one's aliases.
  void add(const RqlFunction& descriptor, const std::string& library, bool replace = false);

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

/// Calls one overload, a batch at a time. It owns the text of STRING results, so each thread needs its own.
class Kernel {
public:
  /// Room for one result in each row, none of it shared with an argument. Only a RATIONAL needs `denominators`.
  struct Results {
    void* values = nullptr;
    std::uint8_t* valid = nullptr;
    std::int32_t* denominators = nullptr;
  };

  Kernel(const Function& function, const RqlOverload& overload);

  /// Gives whether it filled `results.valid`; if not, no row is NULL. A NULL row holds an arbitrary but readable value.
  /// STRING results never point into the arguments, and last until the next call. Throws Error(Fault::run), with the
  /// function's name, if the kernel fails.
  bool call(std::size_t rows, std::span<const RqlColumn> arguments, const Results& results);

private:
  struct Batch;

  char* allocate(std::size_t bytes);
  void check_results(const Batch& batch, bool has_nulls);
  [[noreturn]] void fail(std::string_view reason) const;

  std::string name_;
  std::string library_;
  const RqlOverload* overload_;
  /// Blocks never move, and all but the last are full.
  std::vector<std::vector<char>> text_;
  std::size_t text_bytes_ = 0;
};

} // namespace rql::host
