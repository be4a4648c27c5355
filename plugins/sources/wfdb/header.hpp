// The text of a WFDB header, a .hea file.
#pragma once

#include <rql/fraction.hpp>
#include <rql/source_file.hpp>

namespace rql::wfdb {

struct Signal {
  std::string file;
  int format = 0;
  /// The bytes of the file that precede its samples.
  std::int64_t offset = 0;
  /// A physical value is (sample - baseline) / gain.
  double gain = 200;
  std::int32_t baseline = 0;
  std::string description;
  /// Its line in the header.
  std::int64_t line = 0;
};

struct Header {
  Fraction interval{1, 250};
  /// Of each signal; 0 if the header does not say.
  std::int64_t samples = 0;
  std::vector<Signal> signals;
};

/// Throws SourceError for a malformed header, and for a feature that the reader lacks.
Header parse_header(std::string_view text);

} // namespace rql::wfdb
