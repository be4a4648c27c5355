// Stands in for libFuzzer: gives a fuzz target each file that is named on the command line.
#include <cstdint>
#include <span>

#include "core/base/source_text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

int main(int argc, char** argv) {
  for (const char* path : std::span(argv, argc).subspan(1)) {
    const std::string input = rql::SourceText::read(path, 1 << 20).text;
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(input.data()), input.size());
  }
  return argc > 1 ? 0 : 1;
}
