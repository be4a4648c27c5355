#include "core/host/writers.hpp"

#include "core/host/names.hpp"

namespace rql::host {
namespace {

void check_writer(const RqlWriter& writer, std::string_view library) {
  if (writer.size <= offsetof(RqlWriter, is_parallel) || writer.name == nullptr || writer.open == nullptr ||
      writer.write == nullptr || writer.finish == nullptr || writer.close == nullptr)
    throw Error(Fault::configuration,
                fmt::format("the writer in '{}' is malformed: it needs its size, a name, open, write, finish and close",
                            library));
}

} // namespace

const RqlWriter& Writer::descriptor() const {
  const RqlWriter& writer = load();
  check_writer(writer, library);
  return writer;
}

Writer writer_of(const RqlWriter& descriptor, const std::string& library) {
  check_writer(descriptor, library);
  const auto extensions = items_of(descriptor.extensions);
  return {descriptor.name, library, {extensions.begin(), extensions.end()}, [&]() -> auto& { return descriptor; }};
}

const Writer& Writers::choose(const std::string& path) const {
  if (const Writer* const writer = find(path)) return *writer;
  throw Error(Fault::usage, fmt::format("no writer claims the extension of '{}'", abridged(path, 400)), {},
              {all().empty() ? "the manifest lists no writers" : "the writers claim: " + extensions(),
               "for another format, 'rql new writer NAME' starts a plugin"});
}

} // namespace rql::host
