// Any text is refused as a label, or gives one that reads back the same from its written form.
#include <cstdlib>

#include "core/storage/label.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rql::storage;
  Label read;
  try {
    read = parse_label({"fuzz.rql.json", std::string(data, data + size)});
  } catch (const rql::Error&) {
    return 0;
  }
  const Label again = parse_label({"again.rql.json", text_of(read)});
  if (again.descriptor.fields != read.descriptor.fields || again.data != read.data ||
      again.stretches.size() != read.stretches.size())
    std::abort();
  return 0;
}
