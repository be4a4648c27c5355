#include "core/storage/inventory.hpp"

#include <fmt/core.h>

#include "core/base/remedy.hpp"
#include "core/storage/journal.hpp"
#include "core/storage/label.hpp"
#include "core/storage/names.hpp"

namespace rql::storage {
namespace {

using Files = std::map<std::string, std::string>;

constexpr std::size_t most_suggestions = 3;

Found find(const Files& files, const std::string& name) {
  const auto file = files.find(name);
  if (file == files.end()) return {};
  return {file->second, status_of(file->second).value_or(FileStatus{}).id};
}

std::string_view without(std::string_view name, std::string_view suffix) {
  return name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name;
}

std::vector<std::string_view> streams_among(const Files& files) {
  std::vector<std::string_view> streams;
  for (const auto& [name, _] : files)
    if (name.ends_with(descriptor_suffix)) streams.push_back(without(name, descriptor_suffix));
  return streams;
}

/// The streams whose rules could have written a dump of this name.
std::vector<std::string_view> dumpers_of(const std::string& name, const Files& files) {
  if (!name.ends_with(dump_suffix) || name.find("_dump") == std::string::npos || !files.contains(name)) return {};
  std::vector<std::string_view> streams = streams_among(files);
  std::erase_if(streams, [&](std::string_view stream) { return !name.starts_with(std::string(stream) + "_"); });
  return streams;
}

[[noreturn]] void refuse_unknown(const std::string& home, const std::string& name, const Files& files) {
  const std::string path = abridged(joined(home, name), 400);
  std::vector<std::string> help = did_you_mean(name, streams_among(files));
  std::vector<Remedy> remedies;
  if (help.empty() && files.contains(name)) {
    help = {fmt::format("a recording or an export is read by a query, as in DECLARE * STREAM s FILE '{}'", path)};
    remedies = {{Request::data_file, "if it holds a stored stream's data, name that stream, and add {}", path}};
  }
  if (help.empty() && remedies.empty())
    remedies = {{Request::storage_directory, "for a stream stored elsewhere, give its path or {}"}};
  throw Error(Fault::io, fmt::format("no stream is stored as '{0}': there is no '{0}{1}'", path, descriptor_suffix), {},
              std::move(help), std::move(remedies));
}

/// Why a descriptor of this kind has no data of its own, if it has none.
std::optional<Diagnostic> never_stored(const Inventory& inventory) {
  const Descriptor& descriptor = inventory.descriptor;
  if (descriptor.in_memory())
    return Diagnostic{.message = fmt::format("stream '{}' was kept in memory, and stored nothing", inventory.stream)};
  if (descriptor.kind() != "TEXTSOURCE" && descriptor.kind() != "DEVICE") return std::nullopt;
  const std::string source = abridged(descriptor.reference.value_or(""), 400);
  Diagnostic absence{.message = fmt::format("stream '{}' is a declaration, and stored nothing: it was read from '{}'",
                                            inventory.stream, source)};
  if (descriptor.kind() == "DEVICE")
    absence.remedies = {{Request::data_file, "if that holds raw records, add {}", source}};
  return absence;
}

Diagnostic missing_data(const Inventory& inventory, const std::string& path, const Files& files) {
  Diagnostic absence{
      .message = fmt::format("the data of stream '{}' is not at '{}'", inventory.stream, path),
      .remedies = {{Request::data_file, "if the query has a FILE clause, name that file with {}", "PATH"}}};
  const auto [directory, sought] = split_path(path);
  for (const auto& [name, _] : files) {
    const std::string indexed(without(name, index_suffix));
    if (indexed == name || !files.contains(indexed) || files.contains(indexed + descriptor_suffix)) continue;
    if (absence.help.size() < most_suggestions)
      absence.help.push_back(
          fmt::format("'{}' is a data file with no descriptor of its own", joined(directory, indexed)));
  }
  const std::string data = split_archive_suffix(sought).first;
  std::int64_t latest = -1;
  for (const auto& [name, _] : files)
    if (const auto [live, suffix] = split_archive_suffix(name);
        !suffix.empty() && (live == data || live == data + index_suffix))
      latest = std::max(latest, split_at_number(suffix)->number);
  if (latest < 0) return absence;
  absence.help = {fmt::format("the latest of its archives is '{}{}'", inventory.stream, archive_suffix(latest))};
  absence.remedies.clear();
  return absence;
}

/// `files` are those of the directory that `path` is in.
void find_data(Inventory& inventory, const std::string& path, const Files& files) {
  const std::string full_name = split_path(path).second;
  const auto [name, archive] = split_archive_suffix(full_name);
  const auto piece = [&, &archive = archive](const std::string& file) {
    return Inventory::Piece{find(files, file + archive), find(files, file + corrections_suffix + archive)};
  };
  inventory.archive = !archive.empty();
  inventory.index = find(files, name + index_suffix + archive);
  inventory.index_corrections = find(files, name + index_corrections_suffix + archive);

  if (const auto& retention = inventory.descriptor.retention; retention && retention->capacity > 0) {
    for (const auto& [file, _] : files) {
      const auto [live, suffix] = split_archive_suffix(file);
      const auto parts = split_at_number(live);
      if (parts && suffix == archive && live == segment_name(name, parts->number))
        inventory.pieces[parts->number] = piece(live);
    }
    if (!inventory.pieces.empty()) inventory.capacity = retention->capacity;
  }
  if (inventory.pieces.empty() && files.contains(full_name)) inventory.pieces[0] = piece(name);
  if (inventory.pieces.empty()) inventory.absence = missing_data(inventory, path, files);
}

/// Reads the descriptor and the label, and gives the path from `home` at which they put the data.
std::string read_description(Inventory& inventory, const std::string& home, const std::string& archive,
                             const Files& files) {
  std::optional<Label>& label = inventory.label;
  inventory.label_file = find(files, label_name(inventory.stream + archive));
  if (const File file = inventory.label_file.open()) label = read_label(file);
  // Files that were renamed together still belong together.
  if (label && label->data == label->stream) label->data = inventory.stream;
  if (label && !archive.empty()) {
    inventory.descriptor = label->descriptor;
    return label->data;
  }

  inventory.descriptor_file = find(files, inventory.stream + descriptor_suffix);
  const File file = inventory.descriptor_file.open();
  if (!file) refuse_unknown(home, inventory.stream, files);
  inventory.descriptor = parse_descriptor(read_descriptor_text(inventory.descriptor_file.path));
  // A program that knows nothing of labels has replaced the stream.
  if (label && !have_same_layout(label->descriptor, inventory.descriptor)) label.reset();
  if (label) return label->data;
  return inventory.descriptor.reference.value_or(data_file_attribute(file).value_or(inventory.stream));
}

} // namespace

File Found::open() const {
  if (path.empty()) return {};
  File file = File::to_read(path);
  if (file.status().id != id) throw Error(Fault::io, fmt::format("'{}' was replaced while it was being read", path));
  return file;
}

bool Inventory::has_same_files(const Inventory& other) const {
  return descriptor_file == other.descriptor_file && label_file == other.label_file && index == other.index &&
         pieces == other.pieces;
}

Inventory take_inventory(const Address& address) {
  const auto [home, given] = split_path(address.stream);
  Files files = published_files(home, home);
  const auto [stream, archive] = split_archive_suffix(without(without(given, label_suffix), descriptor_suffix));
  Inventory inventory{stream};
  std::optional<std::string> data = address.data;
  if (const auto dumpers = dumpers_of(given, files); dumpers.size() == 1) {
    inventory.stream = dumpers.front();
    data = address.stream;
  }

  const std::string implied = read_description(inventory, home, archive, files);
  if (!data) inventory.absence = never_stored(inventory);
  if (inventory.absence) return inventory;
  const std::string path = data.value_or(joined(home, implied)) + archive;
  const auto identity = [](const std::string& file) { return status_of(file).value_or(FileStatus{}).id; };
  const auto [own_directory, own_name] = split_path(joined(home, implied));
  if (data && (split_path(*data).second != own_name || identity(split_path(*data).first) != identity(own_directory))) {
    inventory.is_sparse_dump = inventory.label && inventory.label->is_sparse && !dumpers_of(given, files).empty();
    inventory.label.reset();
  }
  if (const std::string directory = split_path(path).first; directory != home) files = published_files(home, directory);
  inventory.data_path = path;
  find_data(inventory, path, files);
  return inventory;
}

} // namespace rql::storage
