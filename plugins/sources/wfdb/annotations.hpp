// A record's annotation file, in MIT format, such as the beat labels in an .atr file.
#pragma once

#include "../../common/events.hpp"

namespace rql::wfdb {

/// Those of an .atr file, or of the file beside a header that the option `annotations` names. Throws SourceError.
std::optional<Annotations> find_annotations(const SourceFile& file);

} // namespace rql::wfdb
