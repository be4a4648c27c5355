// The header of an EDF, EDF+ or BDF file. Data records of equal size follow it, each with a stretch of every signal.
#pragma once

#include <rql/fraction.hpp>

#include "../../common/binary_file.hpp"

namespace rql::edf {

struct Signal {
  std::string label;
  /// Its samples in each data record, and the byte of the record at which they start.
  std::int64_t samples = 0;
  std::int64_t offset = 0;
  /// The two ends of its range, in physical units and as stored.
  double physical_low = 0;
  double physical_high = 0;
  double digital_low = 0;
  double digital_high = 0;

  bool has_scale() const { return digital_high != digital_low; }
  double physical(std::int32_t sample) const {
    return (sample - digital_low) * ((physical_high - physical_low) / (digital_high - digital_low)) + physical_low;
  }
};

struct Header {
  /// 2 in EDF, and 3 in BDF.
  int sample_bytes = 2;
  /// Whether there may be gaps between data records, as in EDF+D.
  bool has_gaps = false;
  std::int64_t data_start = 0;
  std::int64_t record_bytes = 0;
  std::int64_t records = 0;
  /// The seconds in one data record.
  Fraction duration;
  std::vector<Signal> signals;
  /// The first signal of annotations, which starts with the time of each data record.
  std::optional<Signal> annotations;
};

/// Throws SourceError.
Header read_header(const BinaryFile& bytes, const SourceFile& file);

} // namespace rql::edf
