// Reads a stored stream, ours or RetractorDB's, and changes no file.
#pragma once

#include <algorithm>
#include <functional>
#include <map>

#include "core/base/clock.hpp"
#include "core/storage/inventory.hpp"
#include "core/storage/label.hpp"
#include "core/storage/null_index.hpp"

namespace rql::storage {

/// Positions count a stream's stored records from 0, those of deleted segments included.
struct Positions {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return std::max<std::int64_t>(end - begin, 0); }
};

/// The records that were there when it was opened, all from one run, with their NULLs and corrections.
class Artifact {
public:
  /// Needs only the descriptor to be there.
  Artifact(const Address& address, const Report& report);

  const std::string& stream() const { return inventory_.stream; }
  const value::Schema& schema() const { return inventory_.descriptor.fields; }
  const std::optional<Timing>& timing() const { return timing_; }
  /// Only `rql run` writes one, and none comes with a dump or with data of another stream.
  const std::optional<Label>& label() const { return inventory_.label; }
  bool has_data() const { return !inventory_.absence; }
  /// By index. It is empty unless the label has dates.
  Clock clock() const { return label() ? clock_of(*label()) : Clock{}; }
  /// The paths of the files read.
  std::vector<std::string> files() const;

  /// From the first record to the last. Throws, with the reason, if there is no data.
  Positions positions() const;

  /// The parts of a range that have records: all of it, unless segments are missing.
  std::vector<Positions> stored_in(Positions range) const;

  /// Shows the records in a range, a chunk at a time; each chunk's `first` is a position. Missing segments are skipped.
  void read(Positions range, const std::function<void(const value::Records&)>& visit);

  // These show a sparse stream, or a dump of one, as its run did, and any other as it is stored.

  bool is_sparse() const { return label() && label()->is_sparse; }
  value::Schema shown_schema() const {
    return {schema().begin() + (is_sparse() || inventory_.is_sparse_dump ? 1 : 0), schema().end()};
  }
  /// As read(), but indices count from the origin, and a sparse stream's come from its first field.
  void read_shown(Positions range, const std::function<void(const value::Records&)>& visit);
  /// Such an index of the record at a position, or the one after the last record's.
  std::int64_t index_at(std::int64_t position);
  /// The position of the first record with such an index, or a later one.
  std::int64_t position_of(std::int64_t index);

  /// Takes in the records that a run has added to the last file. False if there are none.
  bool grow();
  /// Whether opening it again would find other files: a new segment, say, or those of another run.
  bool is_outdated() const;
  /// Changes whenever a file comes or goes beside its own. Unlike is_outdated(), it costs the same among any number.
  std::int64_t directory_stamp() const;
  /// Whether this holds the records of an artifact that was opened earlier, and perhaps more.
  bool continues(const Artifact& earlier) const;

private:
  struct Piece {
    Positions positions;
    const Inventory::Piece* found = nullptr;
    /// Open from the start in the last, and in the first few, which a live run may soon delete.
    File data;
  };

  void open();
  void warn_of_damage(const Report& report) const;

  Address address_;
  Inventory inventory_;
  /// Stays open so that no later file gets its identity.
  File descriptor_file_;
  std::int64_t record_bytes_ = 0;
  std::vector<Piece> pieces_;
  std::optional<NullIndexReader> nulls_;
  std::optional<Timing> timing_;
  bool is_index_whole_ = false;
  /// These last from one read() to the next: its buffer, and the corrections of the piece that it was in, by offset.
  std::vector<std::byte> bytes_;
  const Piece* corrected_ = nullptr;
  std::map<std::uint64_t, std::string> corrections_;
};

/// Whether a path names a stored stream that has records: its data or its descriptor, an archive or a dump.
bool is_artifact(const std::string& path);

} // namespace rql::storage
