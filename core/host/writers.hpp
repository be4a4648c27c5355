// The table of writers, chosen by a file's extension.
#pragma once

#include <functional>

#include <rql/abi/writer.h>

#include "core/host/format_table.hpp"

namespace rql::host {

struct Writer {
  static constexpr std::string_view kind = "writer";

  std::string name;
  std::string library;
  /// As in ".csv", in any letter case.
  std::vector<std::string> extensions;
  /// Gives the descriptor, loading the library if need be.
  std::function<const RqlWriter&()> load;

  /// Loads the descriptor and checks it. Throws Error(Fault::configuration).
  const RqlWriter& descriptor() const;
};

/// The entry of a library that is already loaded, with the name and extensions that it claims itself.
Writer writer_of(const RqlWriter& descriptor, const std::string& library);

class Writers : public FormatTable<Writer> {
public:
  /// Throws Error(Fault::usage) if no writer claims the path's extension.
  const Writer& choose(const std::string& path) const;
};

} // namespace rql::host
