// The system clears each fresh page before it hands it over, which takes longer than filling it. So the buffers of the
// last few results that were freed are kept for the next ones. They are marked as free, and the system takes their
// pages back whenever it is short of memory.
#include "apps/librql/result_memory.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace rql::api {
namespace {

/// malloc itself reuses smaller buffers well enough.
constexpr std::size_t least_spare_bytes = 1 << 20;
constexpr std::size_t most_spare_bytes = 256 << 20;
constexpr std::size_t least_bytes_for_huge_pages = 4 << 20;
/// A larger result will have left the cache by the time that anyone reads it.
constexpr std::size_t most_cached_bytes = 12 << 20;

/// There is no lock, which a fork could leave held.
std::array<std::atomic<void*>, 4> spares;
std::atomic<std::size_t> spares_kept;

std::size_t into_page(const void* address) { return reinterpret_cast<std::uintptr_t>(address) % ::getpagesize(); }

void keep_as_spare(std::byte* buffer, std::size_t bytes) {
  // The first and the last page may hold malloc's own records.
  std::byte* const first = buffer - into_page(buffer) + ::getpagesize();
  ::madvise(first, buffer + bytes - into_page(buffer + bytes) - first, MADV_FREE);
  std::free(spares[spares_kept++ % spares.size()].exchange(buffer));
}

/// Null if none has about that size.
void* take_spare(std::size_t bytes) {
  for (std::atomic<void*>& place : spares) {
    void* const buffer = place.exchange(nullptr);
    if (buffer == nullptr) continue;
    if (const std::size_t room = ::malloc_usable_size(buffer); bytes <= room && room / 2 <= bytes) return buffer;
    std::free(place.exchange(buffer));
  }
  return nullptr;
}

} // namespace

ResultMemory::ResultMemory(ResultMemory&& other) noexcept { *this = std::move(other); }

ResultMemory& ResultMemory::operator=(ResultMemory&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  return *this;
}

ResultMemory::~ResultMemory() {
  if (size_ >= least_spare_bytes && size_ <= most_spare_bytes)
    keep_as_spare(data_, size_);
  else
    std::free(data_);
}

void ResultMemory::resize(std::size_t bytes) {
  void* buffer = data_ == nullptr && bytes >= least_spare_bytes ? take_spare(bytes) : nullptr;
  if (buffer == nullptr) buffer = std::realloc(data_, std::max<std::size_t>(bytes, 1));
  if (buffer == nullptr) throw std::bad_alloc();
  data_ = static_cast<std::byte*>(buffer);
  size_ = bytes;
  // The advice must take in the whole mapping, or it would split it, and growing it would then need a copy.
  if (bytes >= least_bytes_for_huge_pages) ::madvise(data_ - into_page(data_), bytes + into_page(data_), MADV_HUGEPAGE);
}

void ResultMemory::write(std::byte* to, const std::byte* from, std::size_t bytes) const {
#ifdef __x86_64__
  // Stores that bypass the cache need not first fetch the lines that they replace.
  if (constexpr std::size_t line = 64; size_ > most_cached_bytes && bytes >= 16 * line) {
    const std::size_t head = -reinterpret_cast<std::uintptr_t>(to) % line;
    const std::size_t end = bytes - (bytes - head) % line;
    std::memcpy(to, from, head);
#pragma GCC unroll 4
    for (std::size_t at = head; at < end; at += sizeof(__m128i))
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
    std::memcpy(to + end, from + end, bytes - end);
    return _mm_sfence();
  }
#endif
  std::memcpy(to, from, bytes);
}

} // namespace rql::api
