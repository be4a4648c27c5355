// The label, <stream>.rql.json: what RetractorDB's formats have no room for. docs/reference/storage.md defines it.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/base/clock.hpp"
#include "core/storage/descriptor.hpp"
#include "core/storage/file.hpp"

namespace rql::storage {

struct Timing {
  Fraction interval = 1;
  /// The index of the record at position 0.
  std::int64_t first = 0;
};

/// Records that one run added, with no pause between them.
struct RecordedStretch {
  /// The index of the first.
  std::int64_t index = 0;
  /// That record's clock time, as `clock_text` writes it. Empty unless the run was live.
  std::string began = {};
  /// What produced this stretch and those before it that do not say, if that is not the label's `about`.
  std::string about = {};
  /// That record's date by its sources, as `time_text` writes it. Empty if they have none.
  std::string date = {};
};

struct Label {
  std::string stream;
  /// The fields, the retention and the number of NULL flags; no other setting.
  Descriptor descriptor = {};
  /// The data file, from the label's directory and without an archive's suffix.
  std::string data = {};
  /// Missing only from an archive of files that did not tell it.
  std::optional<Timing> timing = {};
  std::optional<SlotAxis> axis = {};
  /// What produced the records, as the text of a JSON object; empty if that is not known.
  std::string about = {};
  /// In order. A run on files without dates that appended nothing leaves none.
  std::vector<RecordedStretch> stretches = {};
  /// Whether the first field holds each record's index, which its position then does not tell.
  bool is_sparse = false;

  /// Whether some of the records came from a live run, and so cannot be made again.
  bool is_recording() const;
};

/// The dates of its records, by index. It is empty unless every stretch has one.
Clock clock_of(const Label& label);

/// The written form.
std::string text_of(const Label& label);

/// Throws an Error that says what is wrong.
Label parse_label(const SourceText& source);
Label read_label(const File& file);

/// ISO 8601 in UTC, always of the same length: "2026-03-01T09:30:00.250000Z".
std::string clock_text(std::chrono::system_clock::time_point time, const Fraction& seconds_later = 0);

// A stream's timing and its FILE clause, in extended attributes. For an artifact that has no label, such as one of
// xretractor's or of release 1.0, they spare the reader an option.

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
