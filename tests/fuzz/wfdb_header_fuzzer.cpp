// Any bytes as a WFDB header, its annotations and the headers of two segments, beside two signal files.
#include "recording.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rql;
  static const fuzz::Folder folder;
  [[maybe_unused]] static const std::string signal_files[] = {
      folder.write("a.dat", std::string(240, '\x80')), folder.write("b.dat", "\x01\xFE\x7F\x03 and an odd length..")};
  std::string_view input(reinterpret_cast<const char*>(data), size);
  const host::WrittenOptions with = fuzz::take_options(input);
  const std::string header = folder.write("input.hea", fuzz::take_file(input));
  const std::string_view events = fuzz::take_file(input);
  const std::string annotations = folder.write("input.atr", events);
  for (const char* segment : {"s1.hea", "s2.hea"}) folder.write(segment, fuzz::take_file(input));
  try {
    fuzz::read_as_described(events.empty() ? header : annotations, with);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
