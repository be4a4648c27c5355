// A stream's timing and its FILE clause, in extended attributes. For an artifact that has no label, such as one of
// xretractor's or of release 1.0, they spare the reader an option.
#pragma once

#include <optional>
#include <string>

#include "core/storage/label.hpp"

namespace rql::storage {

/// The timing is on the NULL index, which follows its data into an archive. That of a dump is on the dump.
void set_timing_attribute(const File& index, const Timing& timing);
std::optional<Timing> timing_attribute(const File& index);

void set_data_file_attribute(const File& descriptor, const std::string& file);
std::optional<std::string> data_file_attribute(const File& descriptor);

/// A dump is bare records, so only this tells it from any other file of its name.
enum class DumpMark { none, from_files, live, unsupported };
void set_dump_attribute(const File& dump, bool live);
DumpMark dump_attribute(const File& file);

} // namespace rql::storage
