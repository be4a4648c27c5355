// What a run stores, and how. Storage knows nothing else of the plan.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <rql/axis.hpp>
#include <rql/clock.hpp>
#include <rql/fraction.hpp>
#include <rql/vocabulary.hpp>

#include "core/value/records.hpp"

namespace rql::storage {

/// `RETENTION capacity segments`.
struct Retention {
  /// The records in one segment.
  std::int64_t capacity = 0;
  /// How many segments are kept; 0 keeps all.
  std::int64_t segments = 0;

  friend bool operator==(const Retention&, const Retention&) = default;
};

/// A computed stream. One in memory gets a descriptor and nothing more; leave it out to write nothing at all.
struct Output {
  std::string stream;
  value::Schema schema;
  Profile profile = Profile::standard;
  /// The FILE clause, relative to the storage directory; empty for the stream's name.
  std::string file = {};
  /// Ignored under a profile that has no segments.
  std::optional<Retention> retention = {};
  bool substrate = false;
  /// The number after RETMEMORY, for a substrate or a stream in memory.
  std::int64_t memory_records = 1;
  /// The index of the first record stored: the stream's origin, or the start of the part.
  std::int64_t first = 0;
  Fraction interval = 1;
  std::optional<SlotAxis> axis = {};
  /// The dates that its sources give it, if any.
  Clock clock = {};
  /// A guess at how many records will be stored, or 0.
  double likely_records = 0;
  /// Whether the schema begins with the field that sparse.hpp describes.
  bool is_sparse = false;
};

/// A declaration that gets a descriptor.
struct Declaration {
  std::string stream;
  value::Schema schema;
  /// As the query spells it.
  std::string path;
  bool text = false;
  /// At a clean end its descriptor is deleted. The source itself is for its reader to delete.
  bool disposable = false;
  /// Declared with BINFILE. Any other source that is not text counts as a device.
  bool binary_file = false;
};

/// `DO DUMP from TO to RETENTION retention`.
struct DumpRule {
  std::string stream;
  std::string rule;
  std::size_t record_bytes = 0;
  std::int64_t from = 0;
  std::int64_t to = 0;
  std::int64_t retention = 0;
  /// As in the Setup.
  bool live = false;
};

/// A file that the run reads, and that no output may replace.
struct ProtectedFile {
  std::string path;
  /// For messages: "the plan", "the source of 'ecg'".
  std::string role;
};

enum class Publishing {
  staged,   ///< Nothing shows until the commit, and then everything does.
  in_place, ///< The old results go at the start, and each record shows as soon as it is written.
};

/// How the run was asked to write. earlier_results.cpp has the table of what each does to the files that are there.
enum class Mode {
  protect,   ///< Replaces only what could be made again.
  append,    ///< Writes after the records that are there. Only in place.
  overwrite, ///< Replaces whatever is there.
};

/// The two forms of a storage directory.
enum class Layout {
  /// Each stored stream has a label, and no other stream has any file. A missing directory is created.
  labelled,
  /// The form from before labels: a directory that exists already has a descriptor for every stream and declaration,
  /// and the data of substrates too. Only a recording has a label, which marks it as one.
  classic,
};

/// A stream that another run stores, and that a rule of this one dumps.
struct WatchedOutput {
  Output output;
  /// From the indices of the runs to those of the artifact.
  std::int64_t index_offset = 0;
};

struct Setup {
  /// Empty for the working directory.
  std::string directory = {};
  Publishing publishing = Publishing::staged;
  Layout layout = Layout::labelled;
  Mode mode = Mode::protect;
  /// The run cannot be repeated, so its results are a recording, whose labels have the clock time.
  bool live = false;
  /// In place, earlier results stay until `Session::begin`, so a run that never gets any input leaves them.
  bool awaits_input = false;
  /// The commit waits until everything is on the disk. In place, each record gets there within a second.
  bool sync = false;
  /// For the labels: what produced the records, as the text of a JSON object without white space.
  std::string about = {};
  /// The counter file of the ROTATION directive, relative to the working directory; empty without one.
  std::string rotation = {};
  /// For a session that adds streams to a running one: that one's number. The counter is then left alone.
  std::optional<std::int64_t> archive_number = {};

  std::vector<Output> outputs = {};
  std::vector<Declaration> declarations = {};
  std::vector<DumpRule> dumps = {};
  std::vector<WatchedOutput> watched = {};
  std::vector<ProtectedFile> inputs = {};

  bool writes_labels() const { return layout == Layout::labelled || live; }
};

} // namespace rql::storage
