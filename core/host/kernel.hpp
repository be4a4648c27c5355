// Calls of a function's kernel, a batch at a time.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/host/functions.hpp"

namespace rql::host {

class PreparedCall;

/// It owns the function's instance and the text of STRING results, so each thread needs its own.
class Kernel {
public:
  /// Room for one result in each row, none of it shared with an argument. Only a RATIONAL needs `denominators`.
  struct Results {
    void* values = nullptr;
    std::uint8_t* valid = nullptr;
    std::int32_t* denominators = nullptr;
  };

  /// Which rows a batch takes and gives, as in RqlBatch.
  struct Rows {
    std::size_t results;
    std::int64_t first_input = 0;
    std::size_t inputs = results;
    std::int64_t first_result = first_input;
    std::int64_t step = 1;
    std::size_t slots = 1;
  };

  /// For a function without a life cycle. Both constructors keep references to their arguments.
  Kernel(const Function& function, const RqlOverload& overload);
  explicit Kernel(const PreparedCall& call);

  /// The next call goes to an instance that has seen no row.
  void reset() { instance_.reset(); }

  /// Gives whether it filled `results.valid`; if not, no row is NULL. A NULL row holds an arbitrary but readable value.
  /// STRING results never point into the arguments, and last until the next call. Throws Error(Fault::run), with the
  /// function's name, if the kernel fails.
  bool call(const Rows& rows, std::span<const RqlColumn> arguments, const Results& results);
  bool call(std::size_t rows, std::span<const RqlColumn> arguments, const Results& results) {
    return call(Rows{rows}, arguments, results);
  }

private:
  struct Batch;

  void* instance();
  char* allocate(std::size_t bytes);
  void check_results(const Batch& batch, bool has_nulls);
  [[noreturn]] void fail(std::string_view reason) const;

  const Function* function_;
  const RqlOverload* overload_;
  const PreparedCall* prepared_ = nullptr;
  std::unique_ptr<void, Release> instance_;
  /// Chunks never move, and all but the last are full.
  std::vector<std::vector<char>> text_;
  std::size_t text_bytes_ = 0;
};

} // namespace rql::host
