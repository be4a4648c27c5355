#include "reading.hpp"

#include <cstring>

#include <rql/format.hpp>

#include "core/pipeline/deployment.hpp"

namespace rql::test {
namespace {

std::string spelled_value(Shape shape, const std::byte* bytes) {
  const auto as = [&](auto value) {
    std::memcpy(&value, bytes, sizeof value);
    return format("{}", value);
  };
  switch (shape.type) {
  case Type::byte: return as(std::uint8_t{});
  case Type::integer: return as(std::int32_t{});
  case Type::uint: return as(std::uint32_t{});
  case Type::float32: return as(float{});
  case Type::float64: return as(double{});
  default: return {reinterpret_cast<const char*>(bytes), strnlen(reinterpret_cast<const char*>(bytes), shape.length)};
  }
}

std::string with_help(const Diagnostic& problem) {
  std::string text = problem.message;
  for (const std::string& help : problem.help) text += "\n" + help;
  return text;
}

std::string read_all(const host::Reader& reader, const host::Declaration& declaration, std::int64_t first,
                     Report on_remark) {
  try {
    host::Recording recording(reader, declaration, {.on_remark = std::move(on_remark), .threads = 3});
    recording.seek(first);
    return spelled(recording, declaration.schema);
  } catch (const Error& error) {
    const Diagnostic& problem = error.diagnostics().front();
    return format("{}:{}: {}", problem.place.line, problem.place.column, with_help(problem));
  }
}

} // namespace

const host::Reader& bundled_reader(const std::string& path) {
  static const pipeline::Deployment deployment;
  return *deployment.readers().find(path);
}

std::string spelled(host::Recording& recording, const value::Schema& schema, std::size_t most) {
  std::string text;
  for (value::Records records; (records = recording.read(std::min<std::size_t>(most, 999))).count != 0;
       most -= records.count)
    for (std::size_t row = 0, slot = 0; row < records.count; ++row) {
      const char* gap = text.empty() ? "" : "|";
      for (const value::Field& field : schema)
        for (std::int64_t i = 0; i < field.count; ++i, ++slot, records.bytes += field.shape.bytes(), gap = " ")
          text.append(gap).append(records.valid != nullptr && records.valid[slot] == 0
                                      ? "NULL"
                                      : spelled_value(field.shape, records.bytes));
    }
  return text;
}

std::string contents(const std::string& path, const value::Schema& schema, Fraction interval, std::int64_t first) {
  return contents(bundled_reader(path), {"s", schema, interval, path}, first);
}

std::string contents(const host::Reader& reader, const host::Declaration& declaration, std::int64_t first) {
  return read_all(reader, declaration, first, {});
}

std::string contents_with(const host::WrittenOptions& with, const std::string& path, const value::Schema& schema,
                          Fraction interval) {
  std::string remarks;
  const std::string records =
      read_all(bundled_reader(path), {"s", schema, interval, path, "", with}, 0, [&](const Diagnostic& remark) {
        remarks += format("\n{} {}: {}", remark.severity == Severity::note ? "note" : "warning", remark.place.line,
                          with_help(remark));
      });
  return records + remarks;
}

std::string declarations(const std::string& path, const host::WrittenOptions& with) {
  std::string text;
  for (host::Declaration& each : host::describe(bundled_reader(path), path, with)) {
    each.path.clear();
    text += (text.empty() ? "" : "\n") + each.to_string();
  }
  return text;
}

} // namespace rql::test
