// Any text is refused as a descriptor, or gives one that reads back the same from its written form.
#include <cstdlib>

#include "core/storage/descriptor.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rql::storage;
  Descriptor read;
  try {
    read = parse_descriptor({"fuzz.desc", std::string(data, data + size)});
  } catch (const rql::Error&) {
    return 0;
  }
  const Descriptor again = parse_descriptor({"again.desc", text_of(read)});
  if (again.fields != read.fields || again.flags != read.flags || text_of(again) != text_of(read)) std::abort();
  return 0;
}
