// Any bytes are refused as a NULL index and its corrections, or give the same NULLs however the records are asked for.
#include <algorithm>
#include <cstdlib>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/storage/null_index.hpp"

namespace {

using namespace rql::storage;

File file_of(const std::uint8_t* data, std::size_t size) {
  const int memory = ::memfd_create("index", 0);
  File file("/proc/self/fd/" + std::to_string(memory), O_RDWR);
  ::close(memory);
  file.write_at(0, data, size);
  return file;
}

} // namespace

// The first byte chooses the descriptor, and the second how many bytes at the end are the corrections.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const Descriptor descriptors[] = {
      parse_descriptor({"one", "{ INTEGER a }"}),
      parse_descriptor({"array", "{ RETENTION 4 2 BYTE a[3] STRING s[2] }"}),
      parse_descriptor({"wide", "{ BYTE a BYTE b BYTE c BYTE d BYTE e BYTE f BYTE g BYTE h BYTE i TYPE DIRECT }"})};
  if (size < 2) return 0;
  const Descriptor& descriptor = descriptors[data[0] % std::size(descriptors)];
  const std::size_t corrections = std::min<std::size_t>(data[1], size - 2);
  const std::size_t slots = rql::value::slot_count(descriptor.fields);
  try {
    NullIndexReader reader(descriptor, file_of(data + 2, size - 2 - corrections),
                           file_of(data + size - corrections, corrections));
    const auto validity = [&](std::int64_t position, std::size_t count) {
      const std::uint8_t* valid = reader.validity(position, count);
      return valid ? std::vector(valid, valid + count * slots) : std::vector<std::uint8_t>(count * slots, 1);
    };
    const auto whole = validity(0, 60);
    validity((std::int64_t{1} << 62) - 4, 4);
    for (const std::int64_t position : {40, 0, 7, 14, 53}) {
      const auto part = validity(position, 7);
      if (!std::equal(part.begin(), part.end(), whole.begin() + position * slots)) std::abort();
    }
  } catch (const rql::Error&) {
    return 0;
  }
  return 0;
}
