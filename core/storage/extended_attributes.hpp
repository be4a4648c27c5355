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
void set_timing_attribute(const File& index, const Timing& timing);
std::optional<Timing> timing_attribute(const File& index);

void set_data_file_attribute(const File& descriptor, const std::string& file);
std::optional<std::string> data_file_attribute(const File& descriptor);

} // namespace rql::storage
