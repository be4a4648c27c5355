#include "core/host/readers.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/diagnostic.hpp"
#include "core/host/artifact_reader.hpp"
#include "core/host/least_sizes.hpp"
#include "core/host/names.hpp"
#include "core/storage/artifact.hpp"

namespace rql::host {
namespace {

void check_source(const RqlSource& source, std::string_view library) {
  if (source.size < least_size::source || source.name == nullptr || source.open == nullptr || source.read == nullptr ||
      source.close == nullptr)
    throw Error(Fault::configuration,
                fmt::format("the source reader in '{}' is malformed: it needs its size, a name, open, read and close",
                            library));
}

/// Whether the descriptor is of a release that has `options` and `reads_lines`.
bool has_options(const RqlSource& source) { return source.size > offsetof(RqlSource, reads_lines); }

constexpr RqlOption baud{sizeof(RqlOption), "baud", RQL_VALUE_INTEGER, "", "a serial port's speed, in bits a second"};

std::span<const RqlOption* const> own_options(const Reader& reader) {
  const RqlSource& source = reader.descriptor();
  return items_of(has_options(source) ? source.options : nullptr);
}

/// Leaves out those that are the host's, once they are checked.
WrittenOptions options_for_reader(const Declaration& declaration, const Reader* reader) {
  const bool states_start = stated_start(declaration, reader).has_value();
  WrittenOptions rest;
  for (const WrittenOption& each : declaration.with) {
    if (each.name == baud.name) {
      typed_options("a port", std::array{&baud}, {each}, {});
    } else if (each.name != "format" && !(each.name == "start" && states_start)) {
      rest.push_back(each);
    }
  }
  return rest;
}

} // namespace

const RqlSource& Reader::descriptor() const {
  const RqlSource& source = load();
  check_source(source, library);
  return source;
}

bool Reader::takes_live_bytes() const {
  const RqlSource& source = descriptor();
  return has_options(source) && source.reads_lines != 0;
}

bool Reader::counts_records() const {
  const RqlSource& source = descriptor();
  return source.size > offsetof(RqlSource, count) && source.count != nullptr && source.seek != nullptr;
}

Options Reader::options_in(const Declaration& declaration) const {
  return typed_options(fmt::format("the reader '{}'", descriptor().name), own_options(*this),
                       options_for_reader(declaration, this), {declaration.path});
}

std::optional<Time> stated_start(const Declaration& declaration, const Reader* reader) {
  const WrittenOption* const option = declaration.find("start");
  const auto is_start = [&](const RqlOption* own) { return own->name == option->name; };
  if (option == nullptr || (reader != nullptr && std::ranges::any_of(own_options(*reader), is_start)))
    return std::nullopt;
  if (const std::optional<Time> start = parse_time(option->text)) return start;
  throw Error(Fault::plan, fmt::format("the start '{}' is not a time", abridged(option->text)), option->place,
              {"give a date in ISO 8601, as in '2024-03-01T09:00' or '2024-03-01T09:00+01:00', or seconds, as in 2.5"});
}

Reader reader_of(const RqlSource& descriptor, const std::string& library) {
  check_source(descriptor, library);
  const auto extensions = items_of(descriptor.extensions);
  return {descriptor.name, library, {extensions.begin(), extensions.end()}, [&]() -> auto& { return descriptor; }};
}

const Reader* Readers::choose(const Declaration& declaration) const {
  const WrittenOption* const format = declaration.find("format");
  const Reader* const by_path = declaration.format().empty() ? of_path(declaration.path) : nullptr;
  const Reader* const reader = format != nullptr ? named(*format) : by_path;
  if (declaration.with.empty()) return reader;
  if (reader != nullptr) {
    reader->options_in(declaration);
  } else if (const WrittenOptions rest = options_for_reader(declaration, nullptr); !rest.empty()) {
    throw Error(Fault::plan, fmt::format("a plain text or binary source has no option '{}'", abridged(rest[0].name)),
                rest[0].place,
                {"it takes 'format', 'baud' and 'start'; format = 'csv' reads a table, whatever its name"});
  }
  return reader;
}

void Readers::check_options(const plan::Plan& plan) const {
  if (!plan.has_any(Kind::option)) return;
  for (const plan::NodeId node : plan.operands(plan.root()))
    // Without a path, it is not yet known which reader it will have.
    if (plan.has(node, Key::with) && plan.has(node, Key::path)) choose(declaration_of(plan, node));
}

const Reader* Readers::of_path(const std::string& path) const {
  if (const Reader* const reader = find(path)) return reader;
  return storage::is_artifact(path) ? &artifact_reader() : nullptr;
}

const Reader* Readers::named(const WrittenOption& format) const {
  const std::string name = lower_case(format.text);
  if (name == "text" || name == "binary") return nullptr;
  // The latest has the name, so that a bundled reader never hides a user's.
  for (auto reader = all().rbegin(); reader != all().rend(); ++reader)
    if (lower_case(reader->name) == name) return &*reader;
  if (const Reader* const reader = find("." + name)) return reader;
  if (name == artifact_reader().name) return &artifact_reader();

  std::vector<std::string_view> names{"text", "binary", "artifact"};
  for (const Reader& reader : all()) names.emplace_back(reader.name);
  std::vector<std::string> help = did_you_mean(format.text, names);
  help.push_back(fmt::format("the formats are {}", fmt::join(names, ", ")));
  throw Error(Fault::plan, fmt::format("unknown format '{}'", abridged(format.text)), format.place, std::move(help));
}

} // namespace rql::host
