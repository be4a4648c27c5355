// The descriptor, <stream>.desc: a stream's schema and settings as text.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "core/base/source_text.hpp"
#include "core/storage/setup.hpp"

namespace rql::storage {

inline constexpr std::array field_types{Type::byte,    Type::integer, Type::uint,  Type::rational,
                                        Type::float32, Type::float64, Type::string};
inline constexpr std::int64_t most_settings = 4;

struct Descriptor {
  value::Schema fields;
  /// REF: the data file.
  std::optional<std::string> reference = {};
  std::optional<Retention> retention = {};
  /// RETMEMORY.
  std::optional<std::int64_t> memory_records = {};
  /// TYPE: a profile, TEXTSOURCE or DEVICE.
  std::optional<std::string> type = {};

  /// The NULL index has a flag for each entry, settings included. This is their number, and which is each field's.
  std::size_t flags = 0;
  std::vector<std::size_t> flag_of_field = {};

  /// The TYPE, with the default and the synonyms resolved.
  std::string kind() const;
  bool in_memory() const { return type == name_of(Profile::memory); }
};

Descriptor describe(const Output& output);
Descriptor describe(const Declaration& declaration);

/// Whether no setting precedes a field, as in every descriptor that a run writes.
inline bool has_fields_first(const Descriptor& descriptor) {
  return descriptor.flag_of_field.back() == descriptor.fields.size() - 1;
}

/// Whether they differ at most in names, and in settings that leave the files as they are.
bool have_same_layout(const Descriptor& a, const Descriptor& b);

/// The exact written form.
std::string text_of(const Descriptor& descriptor);

/// Throws an Error with the place of the first fault.
Descriptor parse_descriptor(const SourceText& source);

/// The text of a descriptor file.
SourceText read_descriptor_text(const std::string& path);

} // namespace rql::storage
