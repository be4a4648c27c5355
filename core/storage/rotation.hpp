// ROTATION: every run's files are kept, under the number that a counter file gives the run.
#pragma once

#include <optional>
#include <string>

#include "core/storage/journal.hpp"
#include "core/storage/output_claims.hpp"

namespace rql::storage {

class Rotation {
public:
  /// Reads the counter unless the number is given, and refuses to start if an archive would be overwritten.
  Rotation(const OutputClaims& claims, std::optional<std::int64_t> number);

  std::int64_t number() const { return number_; }
  /// What this run's files end in once they are archived, and those that an unfinished run left.
  std::string suffix() const;
  std::string leftover_suffix() const;

  /// Advances the counter.
  void begin(Transaction& transaction) const;
  /// Archives the files that this run wrote in place.
  void end(Transaction& transaction) const;

private:
  const OutputClaims& claims_;
  bool counts_;
  std::int64_t number_;
};

} // namespace rql::storage
