// The kinds of source, and what each needs to know. `DeclaredSource` chooses among them.
#pragma once

#include "core/host/recording.hpp"
#include "core/input/bad_values.hpp"
#include "core/input/batch.hpp"
#include "core/input/file.hpp"
#include "core/input/source.hpp"

namespace rql::input {

/// What follows a source's last record.
enum class AtEnd {
  stop,  ///< Nothing.
  wrap,  ///< Its first record; from a live source, NULL records until more data comes.
  nulls, ///< NULL records for ever.
};

struct Reading {
  host::Declaration declaration;
  AtEnd at_end;
  OnBadValue on_bad_value;
  BadValues& bad_values;
  /// The most that a reader may keep busy.
  std::size_t threads = 1;
  /// For its reader, besides those of the declaration.
  host::WrittenOptions options = {};
};

/// Whether a column of times gives the rows of a table their indices.
bool has_time_column(const host::Declaration& declaration);

/// How much of the start of a binary source is looked at for signs that it is something else.
inline constexpr std::size_t opening_bytes = 256;
/// A warning, if a source that is read as binary starts like lines of text, or like a file of a known format.
std::optional<Diagnostic> sign_of_other_format(std::string_view opening, const host::Declaration& declaration);

// Each of these keeps a reference to its Reading. Most end where their file does, and `continued` adds what follows.

std::unique_ptr<Source> binary_file(File file, const Reading& reading);
std::unique_ptr<Source> live_binary(File file, const Reading& reading);
/// These two readers must take live bytes. The first is given them as they come, and the second in whole lines.
std::unique_ptr<Source> live_text(const host::Reader& reader, File file, const Reading& reading);
std::unique_ptr<Source> live_lines(const host::Reader& reader, File file, const Reading& reading);
/// Also tells which files the reader uses besides the declared one, and when the records were taken.
std::unique_ptr<Source> recorded(const host::Reader& reader, const Reading& reading,
                                 std::vector<std::string>& other_files, host::Timing& timing);

/// The source without an end: it wraps, or goes on with NULL records.
std::unique_ptr<Source> continued(std::unique_ptr<Source> source, const value::Schema& schema, AtEnd at_end);

/// Where a source lies among those that it is lined up with.
struct Placement {
  /// The file's record n has the index n + shift.
  std::int64_t shift = 0;
  /// The index of the first record that is not left out.
  std::int64_t origin = 0;
  /// An index that the source must have a record at, or -1, and the error if it ends before.
  std::int64_t meeting = -1;
  Diagnostic if_never_met = {};
};

std::unique_ptr<Source> placed(std::unique_ptr<Source> source, Placement placement);

} // namespace rql::input
