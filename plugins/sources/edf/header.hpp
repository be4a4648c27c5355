// The header of an EDF, EDF+ or BDF file. Data records of equal size follow it, each with a span of every signal.
#pragma once

#include <rql/clock.hpp>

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
  /// Whether the duration of a data record was 0, and has been replaced.
  bool has_instants = false;
  std::int64_t data_start = 0;
  std::int64_t record_bytes = 0;
  /// As the header states it, until count_records() has checked it.
  std::int64_t records = 0;
  /// The seconds in one data record. With 0, each is an instant with one sample of each signal.
  Fraction duration;
  /// To the second. In EDF+, the first data record may start a fraction later.
  std::optional<Time> start;
  std::vector<Signal> signals;
  /// The signals of annotations. The first starts with the time of each data record.
  std::vector<Signal> annotations;

  /// Where a data record's part of a signal starts in the file.
  std::int64_t position(std::int64_t record, const Signal& signal) const {
    return data_start + record * record_bytes + signal.offset;
  }
};

/// These two throw SourceError.
Header read_header(const BinaryFile& bytes);
void count_records(Header& header, const BinaryFile& bytes, const SourceFile& file);

/// The standard allows only ASCII in a header. Recorders write Latin-1, and a few UTF-8.
std::string to_utf8(std::string_view text);

} // namespace rql::edf
