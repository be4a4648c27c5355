// The table of readers, or of writers: each is chosen by a file's extension.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>
#include <rql/names.hpp>

#include "core/base/diagnostic.hpp"

namespace rql::host {

/// A Format has a `library`, its `extensions`, and a static `kind` such as "writer".
template <class Format>
class FormatTable {
public:
  /// Throws Error(Fault::configuration) if an extension is malformed or taken. With `replace` it takes them over.
  void add(Format format, bool replace = false) {
    if (format.extensions.empty())
      throw Error(Fault::configuration,
                  fmt::format("the {} in '{}' claims no extension", Format::kind, format.library));
    for (std::string& extension : format.extensions) {
      if (extension.size() < 2 || extension.front() != '.')
        throw Error(Fault::configuration,
                    fmt::format("the {} in '{}' claims '{}', which is no extension", Format::kind, format.library,
                                abridged(extension)),
                    {}, {"an extension starts with its dot, as in '.csv'"});
      extension = lower_case(extension);
      for (Format& holder : formats_)
        if (std::erase(holder.extensions, extension) != 0 && !replace)
          throw Error(Fault::configuration,
                      fmt::format("the extension '{}' is registered twice: by '{}' and by '{}'", extension,
                                  holder.library, format.library),
                      {}, {"ask for the replacement in a manifest"});
    }
    std::erase_if(formats_, [](const Format& each) { return each.extensions.empty(); });
    formats_.push_back(std::move(format));
  }

  /// The one with the longest extension that the path ends with; null if there is none. Valid until the next add().
  const Format* find(std::string_view path) const {
    const std::string lower = lower_case(path);
    const Format* best = nullptr;
    std::size_t longest = 0;
    for (const Format& format : formats_)
      for (const std::string& extension : format.extensions)
        if (extension.size() > longest && lower.ends_with(extension)) {
          best = &format;
          longest = extension.size();
        }
    return best;
  }

  const std::vector<Format>& all() const { return formats_; }

  /// For a message, as in ".csv .tsv".
  std::string extensions() const {
    std::string list;
    for (const Format& format : formats_)
      for (const std::string& extension : format.extensions) list += (list.empty() ? "" : " ") + extension;
    return list;
  }

private:
  std::vector<Format> formats_;
};

} // namespace rql::host
