// Any bytes as an EDF, a .npy or a WAV file.
#include "recording.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rql;
  static const fuzz::Folder folder;
  std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const host::WrittenOptions with = fuzz::take_options(bytes);
  const char* const name = bytes.starts_with("R") ? "input.wav" : bytes.starts_with("\x93") ? "input.npy" : "input.edf";
  try {
    fuzz::read_as_described(folder.write(name, bytes), with);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
