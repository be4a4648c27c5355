// What the fuzz targets of source readers share.
#pragma once

#include <cstdlib>

#include <rql/axis.hpp>

#include "core/host/recording.hpp"
#include "core/pipeline/deployment.hpp"
#include "tests/fuzz/folder.hpp"

namespace rql::fuzz {

/// An input may begin with a line of options, as in "@time=1|zone=UTC". Takes that line off.
inline host::WrittenOptions take_options(std::string_view& input) {
  if (!input.starts_with('@')) return {};
  const std::string_view line = input.substr(0, input.find('\n'));
  input.remove_prefix(std::min(input.size(), line.size() + 1));
  host::WrittenOptions options;
  for (const std::string_view option : detail::split(line.substr(1), '|'))
    if (const std::size_t sign = option.find('='); sign != std::string_view::npos)
      options.push_back({std::string(option.substr(0, sign)), std::string(option.substr(sign + 1))});
  return options;
}

inline const host::Reader& reader_of(const std::string& path) {
  static const pipeline::Deployment deployment;
  return *deployment.readers().find(path);
}

/// Reads the start of a file, then goes back and reads again. Aborts if the second reading differs.
inline void read_twice(const host::Declaration& declaration) {
  host::Recording recording(reader_of(declaration.path), declaration, {.on_bad_value = [](const Diagnostic&) {}});
  const std::size_t bytes = value::record_bytes(declaration.schema);
  const value::Records all = recording.read(4096 / bytes + 2);
  if (all.count < 2) return;
  const std::vector<std::byte> expected(all.bytes + bytes, all.bytes + all.count * bytes);
  recording.seek(1);
  const value::Records again = recording.read(all.count - 1);
  if (expected != std::vector(again.bytes, again.bytes + again.count * bytes)) std::abort();
}

/// Reads a file under the first few declarations that it suggests, with their own types and with others.
inline void read_as_described(const std::string& path, const host::WrittenOptions& with) {
  std::vector<host::Declaration> declarations = host::describe(reader_of(path), path, with);
  declarations.resize(std::min<std::size_t>(declarations.size(), 3));
  for (host::Declaration& declaration : declarations) {
    if (declaration.interval == 0) declaration.interval = 1;
    read_twice(declaration);
  }
  for (const Type type : {Type::float32, Type::integer}) {
    for (value::Field& field : declarations.front().schema) field.shape = {type};
    read_twice(declarations.front());
  }
}

} // namespace rql::fuzz
