// ROTATION: every run's files are kept, under the number that a counter file gives the run.
#pragma once

#include <string>

#include "core/storage/journal.hpp"
#include "core/storage/output_claims.hpp"

namespace rql::storage {

class Rotation {
public:
  /// Reads the counter, and refuses to start if an archive would be overwritten.
  explicit Rotation(const OutputClaims& claims);

  /// What this run's files end in once they are archived.
  std::string suffix() const;

  /// Advances the counter, and archives what an unfinished run left.
  void begin(Transaction& transaction) const;
  /// Archives the files that this run wrote in place.
  void end(Transaction& transaction) const;

private:
  const OutputClaims& claims_;
  std::int64_t number_ = 0;
  std::vector<FileLocation> leftovers_;
};

} // namespace rql::storage
