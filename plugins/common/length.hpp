// Which to believe when a file's header and its size disagree.
#pragma once

#include <rql/source_file.hpp>

namespace rql {

enum class Length { unstated, file, header };

inline Option length_option() {
  return option<std::string_view>("length", "'file' or 'header': which gives the length, if they disagree", "");
}

/// Throws SourceError.
inline Length length_to_believe(const SourceFile& file) {
  const auto word = file.option<std::string_view>("length");
  if (!word) return Length::unstated;
  if (word != "file" && word != "header")
    throw SourceError(format("the option 'length' must be 'file' or 'header', not '{}'", word->substr(0, 40)));
  return word == "file" ? Length::file : Length::header;
}

[[noreturn]] inline void refuse_cut_file(std::int64_t promised, std::int64_t held, std::string_view units) {
  throw SourceError(format("the file is cut short: its header promises {} {}, but it holds {}\n"
                           "copy or download it again, or read what it holds: WITH (length = 'file')",
                           promised, units, held));
}

} // namespace rql
