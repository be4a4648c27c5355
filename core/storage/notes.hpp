// What the stored formats have no room for, kept in extended attributes: a stream's timing, and its FILE clause.
// They only spare the reader an option, so a file system or a copy that drops them loses no data.
#pragma once

#include <optional>
#include <string>

#include <rql/fraction.hpp>

#include "core/storage/file.hpp"

namespace rql::storage {

struct Timing {
  Fraction interval = 1;
  /// The index of the record at position 0.
  std::int64_t first = 0;
};

/// The timing is on the NULL index, which follows its data into an archive.
void note_timing(const File& index, const Timing& timing);
std::optional<Timing> noted_timing(const File& index);

void note_data_file(const File& descriptor, const std::string& file);
std::optional<std::string> noted_data_file(const File& descriptor);

} // namespace rql::storage
