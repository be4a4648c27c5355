#include "apps/verify/memory_file.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"

namespace rql::check {

MemoryFile::MemoryFile(std::string_view content) : descriptor_(::memfd_create("rql", MFD_CLOEXEC)) {
  if (descriptor_ >= 0 && ::write(descriptor_, content.data(), content.size()) == std::ssize(content)) return;
  const Error error = io_error("write", "a file in memory");
  ::close(descriptor_);
  throw Error(error);
}

MemoryFile::~MemoryFile() { ::close(descriptor_); }

std::string MemoryFile::path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

} // namespace rql::check
