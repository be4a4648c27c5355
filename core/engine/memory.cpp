#include "core/engine/memory.hpp"

#include <algorithm>

#include <sys/mman.h>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/base/limits.hpp"

namespace rql::engine {
namespace {

/// To fault in a large buffer by small pages takes as long as to fill it ten times.
void ask_for_huge_pages(std::byte* bytes, std::size_t size) {
  constexpr std::size_t huge_page = 2 << 20;
  void* first = bytes;
  if (size >= 2 * huge_page && std::align(huge_page, huge_page, first, size) != nullptr)
    ::madvise(first, size / huge_page * huge_page, MADV_HUGEPAGE);
}

} // namespace

void require_within_limit(double bytes) {
  if (bytes <= static_cast<double>(limits::run_bytes)) return;
  throw Error(Fault::run,
              fmt::format("running this plan takes {:.0f} MiB of memory or more, and the limit is {} MiB",
                          bytes / (1 << 20), limits::run_bytes >> 20),
              {},
              {"a window or a shift keeps that many values of each field that it reads; shorten them, or read fewer"});
}

void Bytes::grow(std::size_t size, Budget& budget, std::size_t kept) {
  budget.spend(static_cast<std::int64_t>(size - size_));
  std::unique_ptr<std::byte, Free> larger(static_cast<std::byte*>(::operator new(size + line, std::align_val_t{line})));
  ask_for_huge_pages(larger.get(), size);
  std::copy_n(data_.get(), std::min(kept, size_), larger.get());
  data_ = std::move(larger);
  size_ = size;
}

} // namespace rql::engine
