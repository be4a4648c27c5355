// The table of source readers, chosen by a file's extension.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <rql/abi/source.h>

#include "core/base/clock.hpp"
#include "core/host/declaration.hpp"
#include "core/host/format_table.hpp"

namespace rql::host {

struct Reader {
  static constexpr std::string_view kind = "source reader";

  std::string name;
  std::string library;
  /// As in ".csv", in any letter case.
  std::vector<std::string> extensions;
  /// Gives the descriptor, loading the library if need be. Called whenever a file is opened, by any thread.
  std::function<const RqlSource&()> load;

  /// Loads the descriptor and checks it. Throws Error(Fault::configuration).
  const RqlSource& descriptor() const;
  /// Whether it can be given a live source's bytes as they come.
  bool takes_live_bytes() const;
  /// Whether it finds the number of a file's records by counting them, and can then jump to any.
  bool counts_records() const;
  /// A value for each of its options that has one. Throws Error(Fault::plan) at one that is unknown or ill-typed.
  Options options_in(const Declaration& declaration) const;
};

/// What the `start` option says, unless the reader, which may be null, has one of its own by that name. Throws
/// Error(Fault::plan) if it is no time.
std::optional<Time> stated_start(const Declaration& declaration, const Reader* reader);

/// The entry of a library that is already loaded, with the name and extensions that it claims itself.
Reader reader_of(const RqlSource& descriptor, const std::string& library);

class Readers : public FormatTable<Reader> {
public:
  /// The reader that `format` names, or else that of the path; null for a text or binary source. Throws
  /// Error(Fault::plan) at an option that does not suit it. Without options, no library is loaded.
  const Reader* choose(const Declaration& declaration) const;

  /// Does that for each declaration that has options.
  void check_options(const plan::Plan& plan) const;

private:
  /// By its extension, or else by its being a stored stream.
  const Reader* of_path(const std::string& path) const;
  const Reader* named(const WrittenOption& format) const;
};

} // namespace rql::host
