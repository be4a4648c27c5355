// Reads a stored stream, ours or RetractorDB's, and changes no file.
#pragma once

#include <algorithm>
#include <functional>

#include "core/storage/extended_attributes.hpp"
#include "core/storage/inventory.hpp"
#include "core/storage/null_index_reader.hpp"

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
  bool has_data() const { return !inventory_.absence; }
  /// Whether a path names one of the files read.
  bool uses(const std::string& path) const;

  /// From the first record to the last. Throws, with the reason, if there is no data.
  Positions positions() const;

  /// Shows the records in a range, a block at a time; each block's `first` is a position. Missing segments are skipped.
  void read(Positions range, const std::function<void(const value::Records&)>& visit);

private:
  struct Piece {
    Positions positions;
    const Inventory::Piece* found = nullptr;
    /// Open from the start in the first few, which a live run may soon delete.
    File data;
  };

  void open(const Address& address);
  void warn_of_damage(const Report& report) const;

  Inventory inventory_;
  std::int64_t record_bytes_ = 0;
  std::vector<Piece> pieces_;
  std::optional<NullIndexReader> nulls_;
  std::optional<Timing> timing_;
};

} // namespace rql::storage
