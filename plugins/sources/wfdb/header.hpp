// The text of a WFDB header, a .hea file.
#pragma once

#include <rql/clock.hpp>
#include <rql/source_file.hpp>

namespace rql::wfdb {

struct Signal {
  std::string file;
  /// 0 for a signal that is missing throughout.
  int format = 0;
  /// Its samples in each frame, and the samples by which they are stored late.
  std::int64_t per_frame = 1;
  std::int64_t skew = 0;
  /// What precedes the samples in the file: bytes, or in FLAC samples.
  std::int64_t offset = 0;
  /// A physical value is (sample - baseline) / gain.
  double gain = 200;
  std::int32_t baseline = 0;
  /// What the first difference of format 8 is added to.
  std::int32_t first = 0;
  /// The sum of its samples, in 16 bits. Writers that do not work it out put 0, so that stands for none.
  std::uint16_t checksum = 0;
  std::string description;
  /// Its line in the header.
  std::int64_t line = 0;
};

struct SegmentLine {
  /// Of another header; "~" for a span in which everything is missing.
  std::string name;
  std::int64_t frames = 0;
  std::int64_t line = 0;
};

struct Header {
  std::string path;
  /// Between frames.
  Fraction interval{1, 250};
  /// 0 if the header does not say.
  std::int64_t frames = 0;
  std::optional<Time> start;
  /// It has one or the other.
  std::vector<Signal> signals;
  std::vector<SegmentLine> segments;

  /// The path of a file that the header names.
  std::string beside(const std::string& name) const {
    return name.starts_with('/') ? name : path.substr(0, path.rfind('/') + 1) + name;
  }
};

/// The simplest interval that agrees with a rate to eleven digits. Headers hold twelve at most, and have rounded rates
/// such as 1/60 to those. It is 0 if the terms would not fit.
Fraction interval_of(double rate);

/// `mention` is where another header names it. Throws SourceError.
Header read_header(const std::string& path, const FilePosition& mention = {});

} // namespace rql::wfdb
