// Any bytes as CSV, in a file or from a live source. The first byte chooses between those, and among the declarations.
// Each input is read in one way only, since a search that makes few runs finds nothing.
#include <array>

#include "recording.hpp"

namespace {

using namespace rql;

/// The bytes come a few at a time, with a pause after each few.
void read_live(const host::Declaration& declaration, std::string_view bytes) {
  bool pauses = false;
  const auto receive = [&](std::span<std::byte> room) -> std::optional<std::size_t> {
    if (pauses = !pauses; pauses) return std::nullopt;
    const std::size_t count = bytes.copy(reinterpret_cast<char*>(room.data()), std::min<std::size_t>(room.size(), 7));
    bytes.remove_prefix(count);
    return count;
  };
  host::Recording recording(fuzz::reader_of(declaration.path), declaration,
                            {.on_bad_value = [](const Diagnostic&) {}, .receive = receive});
  for (int reads = 0; reads < 600 && !recording.ended(); ++reads) recording.read(16);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const fuzz::Folder folder;
  // The empty schema stands for the one that the file suggests.
  static const std::array<value::Schema, 4> schemas{
      {{}, {{"x", {Type::float32}}}, {{"x", {Type::byte}}, {"y", {Type::string, 3}}}, {{"x", {Type::integer}, 2}}}};
  static const std::array<Fraction, 4> intervals{1, Fraction(1, 360), 3600, Fraction(1, 10)};
  if (size == 0) return 0;
  std::string_view bytes(reinterpret_cast<const char*>(data) + 1, size - 1);
  const host::WrittenOptions with = fuzz::take_options(bytes);
  const std::string path = folder.write("input.csv", bytes);
  try {
    host::Declaration declaration{"s", schemas[data[0] % 4], intervals[data[0] / 4 % 4], path, "", with};
    if (declaration.schema.empty()) {
      const host::Declaration suggested = host::describe(fuzz::reader_of(path), path, with).front();
      declaration.schema = suggested.schema;
      if (suggested.interval != 0) declaration.interval = suggested.interval;
    }
    data[0] / 16 % 2 == 0 ? fuzz::read_twice(declaration) : read_live(declaration, bytes);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
