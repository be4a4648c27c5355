#include "core/storage/descriptor.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/storage/file.hpp"

namespace rql::storage {
namespace {

/// We write the fields first, and the settings after them.
Descriptor with_flags(Descriptor descriptor) {
  descriptor.flag_of_field.resize(descriptor.fields.size());
  std::iota(descriptor.flag_of_field.begin(), descriptor.flag_of_field.end(), 0);
  descriptor.flags = descriptor.fields.size() + descriptor.reference.has_value() + descriptor.retention.has_value() +
                     descriptor.memory_records.has_value() + descriptor.type.has_value();
  return descriptor;
}

std::string entry_of(const value::Field& field) {
  const bool text = field.shape.type == Type::string;
  const std::int64_t count = text ? field.shape.length : field.count;
  return fmt::format("\t{} {}{}\n", name_of(field.shape.type), field.name,
                     text || count != 1 ? fmt::format("[{}]", count) : "");
}

} // namespace

std::string Descriptor::kind() const {
  return type == "BINFILE" ? "DEVICE" : type.value_or(std::string(name_of(Profile::standard)));
}

Descriptor describe(const Output& output) {
  Descriptor descriptor{.fields = output.schema, .retention = output.retention};
  if (output.substrate || output.profile == Profile::memory) {
    descriptor.memory_records = output.memory_records;
    descriptor.type = name_of(output.profile);
  }
  return with_flags(std::move(descriptor));
}

Descriptor describe(const Declaration& declaration) {
  const char* binary = declaration.binary_file ? "BINFILE" : "DEVICE";
  return with_flags(
      {.fields = declaration.schema, .reference = declaration.path, .type = declaration.text ? "TEXTSOURCE" : binary});
}

bool have_same_layout(const Descriptor& a, const Descriptor& b) {
  const auto same = [](const value::Field& x, const value::Field& y) {
    return x.shape == y.shape && x.count == y.count;
  };
  return std::ranges::equal(a.fields, b.fields, same) && a.retention == b.retention && a.flags == b.flags;
}

std::string text_of(const Descriptor& descriptor) {
  std::string text = "{";
  for (const value::Field& field : descriptor.fields) text += entry_of(field);
  if (descriptor.reference) text += fmt::format("\tREF \"{}\"\n", *descriptor.reference);
  if (const auto& kept = descriptor.retention)
    text += fmt::format("\tRETENTION {} {}\n", kept->capacity, kept->segments);
  if (descriptor.memory_records) text += fmt::format("\tRETMEMORY {}\n", *descriptor.memory_records);
  if (descriptor.type) text += fmt::format("\tTYPE {}\n", *descriptor.type);
  return text + "}";
}

SourceText read_descriptor_text(const std::string& path) {
  return {path, File::to_read(path).read_all(limits::query_bytes)};
}

} // namespace rql::storage
