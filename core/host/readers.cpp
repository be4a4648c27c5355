#include "core/host/readers.hpp"

#include <algorithm>
#include <mutex>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/host/least_sizes.hpp"
#include "core/host/names.hpp"

namespace rql::host {
namespace {

void check_source(const RqlSource& source, std::string_view library) {
  if (source.size < least_size::source || source.name == nullptr || source.open == nullptr || source.read == nullptr ||
      source.close == nullptr)
    throw Error(Fault::configuration,
                fmt::format("the source reader in '{}' is malformed: it needs its size, a name, open, read and close",
                            library));
}

} // namespace

const RqlSource& Reader::descriptor() const {
  static std::mutex loading;
  const std::scoped_lock lock(loading);
  const RqlSource& source = load();
  check_source(source, library);
  return source;
}

Reader reader_of(const RqlSource& descriptor, const std::string& library) {
  check_source(descriptor, library);
  const auto extensions = items_of(descriptor.extensions);
  return {descriptor.name, library, {extensions.begin(), extensions.end()}, [&]() -> auto& { return descriptor; }};
}

void Readers::add(Reader reader, bool replace) {
  if (reader.extensions.empty())
    throw Error(Fault::configuration, fmt::format("the source reader in '{}' claims no extension", reader.library));
  for (std::string& extension : reader.extensions) {
    if (extension.size() < 2 || extension.front() != '.')
      throw Error(Fault::configuration,
                  fmt::format("the source reader in '{}' claims '{}', which is no extension", reader.library,
                              abridged(extension)),
                  {}, {"an extension starts with its dot, as in '.csv'"});
    extension = lower_case(extension);
    for (Reader& holder : readers_)
      if (std::erase(holder.extensions, extension) != 0 && !replace)
        throw Error(Fault::configuration,
                    fmt::format("the extension '{}' is registered twice: by '{}' and by '{}'", extension,
                                holder.library, reader.library),
                    {}, {"ask for the replacement in a manifest"});
  }
  std::erase_if(readers_, [](const Reader& each) { return each.extensions.empty(); });
  readers_.push_back(std::move(reader));
}

const Reader* Readers::find(std::string_view path) const {
  const std::string lower = lower_case(path);
  const Reader* best = nullptr;
  std::size_t longest = 0;
  for (const Reader& reader : readers_)
    for (const std::string& extension : reader.extensions)
      if (extension.size() > longest && lower.ends_with(extension)) {
        best = &reader;
        longest = extension.size();
      }
  return best;
}

} // namespace rql::host
