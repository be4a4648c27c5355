// Advice that depends on the front end. The core says what the user could ask for, and each front end spells that as
// its own option or parameter. A front end that offers no such thing leaves the advice out.
#pragma once

#include <span>
#include <string_view>

#include "core/base/diagnostic.hpp"

namespace rql {

/// What a user can ask of a front end. The comments give the subject of a Remedy, where it has one.
enum class Request : std::uint8_t {
  overwrite,
  append,
  storage_directory,
  data_file,   ///< The file's path.
  source_file, ///< The declared stream.
  export_file, ///< STREAM=PATH.
  bad_values_as_null,
  allow_system,
  realtime,
  loop,
  duration,
  plugin,
  save_plan,
};

struct OptionName {
  Request request;
  /// A format string, in which "{}" stands for the subject.
  std::string_view text;
};

/// All that one front end offers.
using Wording = std::span<const OptionName>;

/// Turns each remedy into a line of help, or drops it if the wording lacks its request.
Diagnostic worded(Diagnostic diagnostic, Wording wording);

} // namespace rql
