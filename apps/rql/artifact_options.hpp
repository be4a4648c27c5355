// The options with which `rql cat` and `rql plot` choose a stored stream, and a span of it.
#pragma once

#include "apps/common/command_line.hpp"
#include "core/run/replay.hpp"

namespace rql::cli {

class ArtifactOptions {
public:
  void add_to(Command command);

  storage::Address address() const;
  /// The positions that the options ask for, as far as the artifact has them.
  storage::Positions range(storage::Artifact& artifact) const;
  /// The same, but taking in records that have yet to be stored.
  storage::Positions open_range(storage::Artifact& artifact) const;

  // These are from the options, or else as the run noted them.

  /// The index of the record at position 0.
  std::int64_t origin(const storage::Artifact& artifact) const;
  std::optional<Fraction> interval(const storage::Artifact& artifact) const;
  Clock clock(const storage::Artifact& artifact) const;

  /// For a writer of the records in a range. Throws Error if it `needs_interval`, and nothing tells that.
  host::StreamFacts facts(storage::Artifact& artifact, storage::Positions range, const Clock& clock,
                          bool needs_interval) const;

  /// Takes the chosen records through an output, from its opening to its commit. A signal leaves its file as it was.
  void write(storage::Artifact& artifact, run::Output& output) const;

private:
  std::int64_t position_of(const char* option, const std::string& text, const storage::Artifact& artifact) const;
  std::int64_t index_at(const char* option, const Time& date, const storage::Artifact& artifact) const;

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

/// Throws Error if the path names one of the artifact's files. `what` is as in "the export".
void protect_files(const storage::Artifact& artifact, const std::string& path, std::string_view what);

} // namespace rql::cli
