// Backs a large file on tmpfs with huge pages, just ahead of its writers.
//
// tmpfs allocates a file's pages 4 KiB at a time, under a lock that admits one writer, and frees them one by one too.
// That takes several times as long as copying the data. MADV_COLLAPSE (Linux 6.1) gives 2 MiB at once, outside the
// lock. It is only advice: after the first refusal, the file grows as usual.
#pragma once

#include <atomic>

#include "core/storage/file.hpp"

namespace rql::storage {

class HugePages {
public:
  /// Call before writing bytes `begin` to `end`, from any thread. The file must be open for reading too. It may be
  /// left longer than `end`.
  void prepare(const File& file, std::int64_t begin, std::int64_t end);

  /// Whether the file needs cutting to its true size.
  bool used() const { return next_ > 1; }

private:
  /// The first page that no thread has taken on. A file that fits in page 0 is left alone.
  std::atomic<std::int64_t> next_ = 1;
  std::atomic<bool> refused_ = false;
};

} // namespace rql::storage
