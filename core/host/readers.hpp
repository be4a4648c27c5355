// The table of source readers, chosen by a file's extension.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <rql/abi/source.h>

namespace rql::host {

struct Reader {
  std::string name;
  std::string library;
  /// As in ".csv", in any letter case.
  std::vector<std::string> extensions;
  /// Gives the descriptor, loading the library if need be. Called whenever a file is opened, by one thread at a time.
  std::function<const RqlSource&()> load;

  /// Loads the descriptor and checks it. Throws Error(Fault::configuration).
  const RqlSource& descriptor() const;
};

/// The entry of a library that is already loaded, with the name and extensions that it claims itself.
Reader reader_of(const RqlSource& descriptor, const std::string& library);

class Readers {
public:
  /// Throws Error(Fault::configuration) if an extension is malformed or taken. With `replace` it takes them over.
  void add(Reader reader, bool replace = false);

  /// The reader with the longest extension that the path ends with; null if there is none. Valid until the next add().
  const Reader* find(std::string_view path) const;

  const std::vector<Reader>& all() const { return readers_; }

private:
  std::vector<Reader> readers_;
};

} // namespace rql::host
