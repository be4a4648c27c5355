// Any bytes as CSV: in a file under the declaration that they suggest and under fixed ones, and from a live source.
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
  for (int reads = 0; reads < 2000 && !recording.ended(); ++reads) recording.read(16);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const fuzz::Folder folder;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const std::string path = folder.write("input.csv", bytes);
  const std::vector<host::WrittenOptions> options = {
      {},
      {{"separator", " "}, {"bad_rows", "skip"}},
      {{"time", "1"}, {"header", "true"}},
      {{"time", "1"}, {"duplicates", "mean"}, {"bad_rows", "skip"}, {"zone", "Europe/Warsaw"}},
      {{"series", "2=a"}, {"short_rows", "true"}, {"row_names", "true"}},
      {{"skip", "1"}, {"units", "1"}, {"decimal", ","}}};
  const std::vector<value::Schema> schemas = {
      {}, {{"x", {Type::float32}}}, {{"x", {Type::byte}}, {"y", {Type::string, 3}}}, {{"x", {Type::integer}, 2}}};
  const host::WrittenOptions& with = options[size % options.size()];
  for (const value::Schema& schema : schemas)
    for (const bool is_live : {false, true}) {
      try {
        host::Declaration declaration{"s", schema, 1, path, "", with};
        if (schema.empty()) declaration.schema = host::describe(fuzz::reader_of(path), path, with).front().schema;
        is_live ? read_live(declaration, bytes) : fuzz::read_twice(declaration);
      } catch (const Error&) {
        continue;
      }
    }
  return 0;
}
