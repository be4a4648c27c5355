// Any bytes as an EDF, a .npy or a WAV file, under each declaration that they suggest.
#include "recording.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rql;
  static const fuzz::Folder folder;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const char* const name = bytes.starts_with("R") ? "input.wav" : bytes.starts_with("\x93") ? "input.npy" : "input.edf";
  const std::string path = folder.write(name, bytes);
  try {
    for (const host::Declaration& declaration : host::describe(fuzz::reader_of(path), path))
      fuzz::read_twice(declaration);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
