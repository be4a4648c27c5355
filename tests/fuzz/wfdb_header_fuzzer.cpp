// Any bytes as a WFDB header, beside two signal files, read as raw values and as physical units.
#include "recording.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rql;
  static const fuzz::Folder folder;
  [[maybe_unused]] static const std::string signal_files[] = {
      folder.write("a.dat", std::string(240, '\x80')), folder.write("b.dat", "\x01\xFE\x7F\x03 and an odd length..")};
  const std::string path = folder.write("input.hea", {reinterpret_cast<const char*>(data), size});
  try {
    host::Declaration declaration = host::describe(fuzz::reader_of(path), path).front();
    fuzz::read_twice(declaration);
    for (value::Field& field : declaration.schema) field.shape.type = Type::float32;
    fuzz::read_twice(declaration);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
