// Any bytes as a CSV file: under the declaration that they suggest, and under fixed ones.
#include "recording.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rql;
  static const fuzz::Folder folder;
  const std::string path = folder.write("input.csv", {reinterpret_cast<const char*>(data), size});
  const std::vector<value::Schema> schemas = {
      {}, {{"x", {Type::float32}}}, {{"x", {Type::byte}}, {"y", {Type::string, 3}}}, {{"x", {Type::integer}, 2}}};
  for (const value::Schema& schema : schemas) {
    try {
      fuzz::read_twice(schema.empty() ? host::describe(fuzz::reader_of(path), path).front()
                                      : host::Declaration{"s", schema, 1, path});
    } catch (const Error&) {
      continue;
    }
  }
  return 0;
}
