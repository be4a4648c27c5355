// One call of a function's kernel: NULLs on the way in, checks and ownership of text on the way out.
#include "core/host/kernel.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <optional>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/host/calls.hpp"
#include "core/host/plugin_call.hpp"
#include "core/host/reason.hpp"

namespace rql::host {
namespace {

constexpr std::size_t first_text_chunk = 4096;
constexpr std::size_t most_text_bytes = std::size_t{1} << 30;

/// Eight rows at a time, which needs no help from the optimiser.
void intersect(std::uint8_t* valid, const std::uint8_t* other, std::size_t rows) {
  std::size_t row = 0;
  for (std::uint64_t a = 0, b = 0; row + sizeof a <= rows; row += sizeof a) {
    std::memcpy(&a, valid + row, sizeof a);
    std::memcpy(&b, other + row, sizeof b);
    a &= b;
    std::memcpy(valid + row, &a, sizeof a);
  }
  for (; row < rows; ++row) valid[row] &= other[row];
}

bool lies_in(const std::vector<char>& chunk, const char* text) {
  return std::less_equal{}(chunk.data(), text) && std::less{}(text, chunk.data() + chunk.size());
}

} // namespace

struct Kernel::Batch : RqlBatch {
  Kernel* kernel;
  std::optional<std::string> failure = {};

  static char* allocate_text(RqlBatch* abi, std::size_t bytes) noexcept {
    auto& batch = *static_cast<Batch*>(abi);
    try {
      return batch.kernel->allocate(bytes);
    } catch (const std::bad_alloc&) {
      batch.failure = "its results need too much memory";
      return nullptr;
    }
  }

  static RqlStatus record_failure(RqlBatch* abi, RqlText reason) noexcept {
    auto& batch = *static_cast<Batch*>(abi);
    if (!batch.failure) batch.failure = abridged({reason.data, reason.size}, longest_reason);
    return RQL_STOP;
  }
};

Kernel::Kernel(const Function& function, const RqlOverload& overload) : function_(&function), overload_(&overload) {}

Kernel::Kernel(const PreparedCall& call)
    : function_(&call.function()), overload_(&call.overload()), prepared_(&call),
      instance_(nullptr, {overload_->finish, function_}) {}

void* Kernel::instance() {
  if (prepared_ == nullptr || instance_) return instance_.get();
  instance_.reset(overload_->start(prepared_->prototype()));
  if (!instance_) fail("it could not start, perhaps for want of memory");
  return instance_.get();
}

bool Kernel::call(const Rows& span, std::span<const RqlColumn> arguments, const Results& results) {
  if (span.inputs == 0) return false;
  const PluginCall call("function", function_->name, function_->library);
  const std::size_t rows = span.results;
  if (!text_.empty()) {
    text_.erase(text_.begin(), text_.end() - 1);
    text_.back().clear();
    text_bytes_ = 0;
  }
  Batch batch{{sizeof(RqlBatch), rows, arguments.data(), results.values, results.denominators, results.valid, 0,
               Batch::allocate_text, Batch::record_failure, instance(), span.first_input, span.inputs,
               span.first_result, span.step, span.slots},
              this};
  if (overload_->kernel(overload_, &batch) != RQL_OK || batch.failure)
    fail(batch.failure.value_or("it stopped without giving a reason"));

  // Only these two forms make each result from the same row of their arguments.
  const bool inherits_nulls =
      overload_->handles_nulls == 0 && (function_->form == Form::scalar || function_->form == Form::recurrence);
  // An operator has a mark for each slot of its rows.
  if (function_->form == Form::stream_operator) return batch.wrote_valid != 0;
  bool has_nulls = batch.wrote_valid != 0 && rows != 0 && std::memchr(results.valid, 0, rows) != nullptr;
  for (const RqlColumn& argument : arguments) {
    if (argument.valid == nullptr || !inherits_nulls) continue;
    if (has_nulls) {
      intersect(results.valid, argument.valid, rows);
    } else {
      std::memcpy(results.valid, argument.valid, rows);
    }
    has_nulls = true;
  }
  check_results(batch, has_nulls);
  return has_nulls;
}

/// Makes NULL rows harmless, and every text the kernel's own and free of zero bytes, as the language has it.
void Kernel::check_results(const Batch& batch, bool has_nulls) {
  const auto is_null = [&](std::size_t row) { return has_nulls && batch.valid[row] == 0; };
  if (overload_->result == RQL_RATIONAL) {
    for (std::size_t row = 0; row < batch.rows; ++row) {
      if (is_null(row)) batch.denominators[row] = 1;
      if (batch.denominators[row] <= 0) fail("it gave a RATIONAL whose denominator is not positive");
    }
  } else if (overload_->result == RQL_STRING) {
    for (std::size_t row = 0; row < batch.rows; ++row) {
      RqlText& text = static_cast<RqlText*>(batch.values)[row];
      text.size = is_null(row) || text.size == 0 ? 0 : strnlen(text.data, text.size);
      if (text.size == 0) {
        text.data = "";
      } else if (std::none_of(text_.rbegin(), text_.rend(), [&](auto& chunk) { return lies_in(chunk, text.data); })) {
        text.data = static_cast<const char*>(std::memcpy(allocate(text.size), text.data, text.size));
      }
    }
  }
}

char* Kernel::allocate(std::size_t bytes) {
  if (bytes > most_text_bytes - text_bytes_) throw std::bad_alloc();
  text_bytes_ += bytes;
  if (text_.empty() || text_.back().capacity() - text_.back().size() < bytes)
    text_.emplace_back().reserve(std::max(first_text_chunk, 2 * text_bytes_ - bytes));
  std::vector<char>& chunk = text_.back();
  chunk.resize(chunk.size() + bytes);
  return chunk.data() + chunk.size() - bytes;
}

void Kernel::fail(std::string_view reason) const {
  Reason lines = reason_in(std::string(reason));
  throw Error(Fault::run,
              fmt::format("function '{}' ({}) failed: {}", function_->name, function_->library, lines.message), {},
              std::move(lines.advice));
}

} // namespace rql::host
