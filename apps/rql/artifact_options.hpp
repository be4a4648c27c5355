// The options with which `rql cat` and `rql plot` choose a stored stream, and a stretch of it.
#pragma once

#include "apps/common/command_line.hpp"
#include "core/storage/artifact.hpp"

namespace rql::cli {

class ArtifactOptions {
public:
  void add_to(Command command);

  storage::Address address() const;
  /// The positions that the options ask for, as far as the artifact has them.
  storage::Positions range(const storage::Artifact& artifact) const;
  /// The same, but taking in records that have yet to be stored.
  storage::Positions open_range(const storage::Artifact& artifact) const;

  /// The number shown for the record at position 0.
  std::int64_t origin() const { return origin_.value_or(0); }
  /// From the options, or else as the run noted them. A stream's origin moves its times, if not its numbers.
  std::optional<Fraction> interval(const storage::Artifact& artifact) const;
  std::int64_t origin_in_time(const storage::Artifact& artifact) const;

private:
  std::int64_t position_of(const char* option, const std::string& text, const storage::Artifact& artifact) const;

  std::string stream_;
  std::string directory_;
  std::optional<std::string> data_;
  std::optional<std::string> from_;
  std::optional<std::string> to_;
  std::optional<std::int64_t> first_;
  std::optional<std::int64_t> last_;
  std::optional<std::string> interval_;
  std::optional<std::int64_t> origin_;
};

} // namespace rql::cli
