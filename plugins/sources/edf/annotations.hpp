// The annotations of EDF+ and BDF+, which also say when each data record starts.
#pragma once

#include "../../common/events.hpp"
#include "header.hpp"

namespace rql::edf {

/// In seconds after the header's time. Throws SourceError.
Fraction onset_of_record(const BinaryFile& bytes, const Header& header, std::int64_t record);

/// None unless the option `annotations` asks for them, or the file holds nothing else. Throws SourceError.
std::optional<Annotations> find_annotations(const SourceFile& file);

/// The longest interval, of at most a second, of which these seconds are all multiples.
Fraction common_interval(const std::vector<Fraction>& onsets);

} // namespace rql::edf
