#include "core/storage/output_claims.hpp"

#include <algorithm>
#include <climits>
#include <filesystem>
#include <set>

#include <fcntl.h>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/storage/locks.hpp"
#include "core/storage/names.hpp"

namespace rql::storage {
namespace {

using Use = Claim::Use;

std::string stream_called(const std::string& name) { return fmt::format("stream '{}'", abridged(name)); }

[[noreturn]] void refuse_clash(const Claim& a, const Claim& b, const std::string& path) {
  throw Error(Fault::plan, fmt::format("{} and {} would both write '{}'", a.owner, b.owner, path), {},
              {"rename one of them, or give it another FILE"});
}

[[noreturn]] void refuse_busy(const Folder& folder, const std::string& name) {
  throw Error(Fault::plan, fmt::format("another run is writing '{}'", joined(folder.path, name)), {},
              {"wait for it to end, or store this run in another directory"});
}

const Claim* series_claim_on(const Folder& folder, const std::string& name) {
  const auto parts = split_at_number(name);
  const auto found = parts ? folder.series.find(parts->prefix) : folder.series.end();
  if (found == folder.series.end()) return nullptr;
  const bool fits = found->second.use == Use::data ? parts->suffix.empty() || parts->suffix == corrections_suffix
                                                   : parts->suffix == dump_suffix;
  return fits ? &found->second : nullptr;
}

const Claim* data_claim_on(const Folder& folder, const std::string& name) {
  const Claim* claim = folder.claim_on(name);
  return claim && claim->use == Use::data ? claim : nullptr;
}

/// The stream that left this file in an earlier run, with a RETENTION that the plan has since lost.
const Claim* former_claim_on(const Folder& folder, const std::string& name) {
  const auto parts = split_at_number(name);
  if (!parts || !parts->prefix.ends_with(segment_infix)) return nullptr;
  if (!parts->suffix.empty() && parts->suffix != corrections_suffix) return nullptr;
  const std::string data = name.substr(0, name.rfind(segment_infix));
  const bool stream_of_its_own =
      status_of(joined(folder.path, segment_name(data, parts->number) + descriptor_suffix)).has_value();
  return stream_of_its_own ? nullptr : data_claim_on(folder, data + index_suffix);
}

/// Names that any file system could take for one have the same outline. Whether one does is for it to say, since each
/// folds the letters beyond ASCII in its own way.
std::string outline_of(std::string_view name) {
  std::string outline;
  for (const unsigned char letter : name)
    if (letter < 0x80) outline += static_cast<char>(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
  return outline;
}

/// The claimed names, with one to stand for each series, by their outlines.
std::multimap<std::string, std::string> by_outline(const Folder& folder) {
  std::multimap<std::string, std::string> names;
  for (const auto& [name, _] : folder.names) names.emplace(outline_of(name), name);
  for (const auto& [prefix, claim] : folder.series) {
    const std::string first = prefix + (claim.use == Use::data ? "0" : std::string("0") + dump_suffix);
    names.emplace(outline_of(first), first);
  }
  return names;
}

/// Refuses a claimed name that is not in the directory, and yet leads to a file that is.
void check_spellings(const Folder& folder, const std::vector<std::string>& present) {
  const auto claimed = by_outline(folder);
  for (const std::string& name : present) {
    for (auto [each, end] = claimed.equal_range(outline_of(name)); each != end; ++each) {
      const std::string path = joined(folder.path, each->second);
      if (std::ranges::binary_search(present, each->second) || !status_of(path)) continue;
      throw Error(Fault::plan,
                  fmt::format("{} would replace '{}', which on this file system is the same name as '{}'",
                              folder.claim_on(each->second)->owner, joined(folder.path, name), each->second),
                  {}, {"give the output another name, or another directory"});
    }
  }
}

} // namespace

const Claim* Folder::claim_on(const std::string& name) const {
  const auto found = names.find(name);
  return found != names.end() ? &found->second : series_claim_on(*this, name);
}

OutputClaims::OutputClaims(const Setup& setup) : setup_(setup) {
  const std::string& home = folder_at(setup.directory).path;
  for (const ProtectedFile& input : setup.inputs)
    if (const auto status = status_of(input.path)) inputs_.emplace(status->id, &input);
  for (const Output& output : setup.outputs) claim_output(output);
  for (const Declaration& declaration : setup.declarations)
    claim({home, declaration.stream + descriptor_suffix}, {Use::shared_descriptor, stream_called(declaration.stream)});
  for (const DumpRule& rule : setup.dumps) {
    const Claim dump{Use::other, fmt::format("rule '{}' on {}", abridged(rule.rule), stream_called(rule.stream))};
    if (rule.retention > 0) claim_series({home, dump_stem(rule) + "_"}, dump);
    if (rule.retention == 0) claim({home, dump_name(rule, 0)}, dump);
  }
  if (!setup.rotation.empty() && !setup.archive_number) {
    counter_location_ = locate(setup.rotation, "ROTATION");
    claim(counter_location_, {Use::other, "ROTATION"});
  }
  for (const Folder& folder : folders_) check_overlaps(folder);
}

OutputClaims::~OutputClaims() {
  for (const Folder& folder : folders_) unlock_names(folder.handle);
}

Folder& OutputClaims::folder_at(const std::string& path) {
  Folder*& known = folder_by_spelling_[path];
  if (known) return *known;
  std::error_code failure;
  if (setup_.layout == Layout::labelled && !status_of(path)) std::filesystem::create_directories(path, failure);
  if (failure) throw Error(Fault::io, fmt::format("cannot create the directory '{}': {}", path, failure.message()));
  const auto status = status_of(path);
  if (!status || !status->directory)
    throw Error(Fault::plan, fmt::format("the storage directory '{}' {}", abridged(path, 400),
                                         status ? "is not a directory" : "does not exist"));
  for (Folder& folder : folders_)
    if (folder.handle.status().id == status->id) return *(known = &folder);
  return *(known = &folders_.emplace_back(Folder{path, File(path, O_RDONLY | O_DIRECTORY)}));
}

FileLocation OutputClaims::locate(const std::string& path, const std::string& owner) {
  auto [directory, name] = split_path(path);
  if (name.empty() || name == "." || name == ".." || path.find('\0') != std::string::npos)
    throw Error(Fault::plan, fmt::format("{} cannot write '{}', which is not a file's name", owner, abridged(path)));
  return {folder_at(directory).path, std::move(name)};
}

void OutputClaims::claim(const FileLocation& location, const Claim& claim) {
  if (location.name.starts_with(private_prefix))
    throw Error(Fault::plan, fmt::format("{} cannot write '{}': names that start with '{}' are reserved", claim.owner,
                                         location.path(), private_prefix));
  // Under ROTATION the name must still fit once it has the suffix of an archive.
  const bool archived = claim.use == Use::data && !setup_.rotation.empty();
  if (location.name.size() + (archived ? archive_suffix(INT32_MAX).size() : 0) > NAME_MAX)
    throw Error(Fault::plan,
                fmt::format("{} cannot write '{}': the name is too long", claim.owner, abridged(location.path())));
  const auto [earlier, added] = folder_at(location.directory).names.emplace(location.name, claim);
  if (!added) refuse_clash(earlier->second, claim, location.path());
}

void OutputClaims::claim_series(const FileLocation& prefix, const Claim& claim) {
  const auto [earlier, added] = folder_at(prefix.directory).series.emplace(prefix.name, claim);
  if (!added) refuse_clash(earlier->second, claim, prefix.path() + "*");
}

void OutputClaims::claim_output(const Output& output) {
  const std::string owner = stream_called(output.stream);
  const bool in_memory = output.profile == Profile::memory;
  claim({setup_.directory, output.stream + descriptor_suffix},
        {in_memory ? Use::shared_descriptor : Use::descriptor, owner});
  const bool own_name = in_memory || output.file.empty();
  const FileLocation data = locate(joined(setup_.directory, own_name ? output.stream : output.file), owner);
  const Claim on_data{Use::data, owner, data_locations_.size()};
  data_locations_.push_back(data);
  if (in_memory) return;
  claim({setup_.directory, label_name(output.stream)}, {Use::label, owner});
  for (const char* suffix : {"", index_suffix, corrections_suffix, index_corrections_suffix})
    claim({data.directory, data.name + suffix}, on_data);
  if (output.retention) claim_series({data.directory, data.name + segment_infix}, on_data);
}

void OutputClaims::check_overlaps(const Folder& folder) const {
  for (const auto& [name, claim] : folder.names) {
    if (const Claim* series = series_claim_on(folder, name)) refuse_clash(*series, claim, joined(folder.path, name));
    if (setup_.rotation.empty()) continue;
    if (const auto [live, suffix] = split_archive_suffix(name); !suffix.empty() && data_claim_on(folder, live))
      refuse_clash(*folder.claim_on(live), claim, joined(folder.path, name));
  }
}

void OutputClaims::lock() const {
  for (const Folder& folder : folders_) {
    std::vector<std::string> names;
    for (const auto& [name, claim] : folder.names)
      if (claim.use != Use::shared_descriptor && claim.use != Use::label) names.push_back(name);
    for (const auto& [prefix, _] : folder.series) names.push_back(prefix + "*");
    if (const auto taken = lock_names(folder.handle, names)) refuse_busy(folder, *taken);
    for (const auto& [name, claim] : folder.names)
      if (claim.use == Use::shared_descriptor && is_locked_by_another(folder.handle, name)) refuse_busy(folder, name);
  }
}

const ProtectedFile* OutputClaims::input_at(const std::string& path) const {
  const auto status = status_of(path);
  const auto found = status ? inputs_.find(status->id) : inputs_.end();
  return found == inputs_.end() ? nullptr : found->second;
}

void OutputClaims::check_replaceable() const {
  for (const Folder& folder : folders_) {
    const std::vector<std::string> present = names_in(folder.path);
    check_spellings(folder, present);
    for (const std::string& name : present) {
      const Claim* claim = folder.claim_on(name);
      if (!claim) continue;
      const std::string path = joined(folder.path, name);
      const auto refuse = [&](std::string_view what) {
        throw Error(Fault::plan, fmt::format("{} would replace '{}', which is {}", claim->owner, path, what), {},
                    {"give the output another name, or another directory"});
      };
      if (const ProtectedFile* input = input_at(path)) refuse(input->role);
      if (const auto status = status_of(path); status && !status->regular)
        refuse(status->directory ? "a directory" : "not a regular file");
    }
  }
}

void OutputClaims::check_distinct(Transaction& transaction) const {
  for (const Folder& folder : folders_) {
    const auto claimed = by_outline(folder);
    // Each name that has a look-alike is made for a moment, and so meets any that the file system takes it for.
    std::map<FileId, std::string> made;
    for (const auto& [outline, name] : claimed) {
      if (std::next(claimed.lower_bound(outline)) == claimed.upper_bound(outline)) continue;
      const std::string path = joined(transaction.staging(folder.path), name);
      if (const auto status = status_of(path)) {
        const std::string& other = made.contains(status->id) ? made[status->id] : claimed.lower_bound(outline)->second;
        throw Error(Fault::plan,
                    fmt::format("{} and {} would write one file: on this file system '{}' and '{}' are the same name",
                                folder.claim_on(other)->owner, folder.claim_on(name)->owner, other, name),
                    {}, {"rename one of them, or store the run on a file system that tells them apart"});
      }
      made.emplace(File(path, O_WRONLY | O_CREAT).status().id, name);
    }
    for (const auto& [_, name] : made) remove_file(joined(transaction.staging(folder.path), name));
  }
}

bool OutputClaims::is_free(const FileLocation& location) const {
  const auto status = status_of(location.path());
  return status && status->regular && !inputs_.contains(status->id) &&
         !folder_by_spelling_.at(location.directory)->claim_on(location.name);
}

std::vector<DataFile> OutputClaims::data_files() const {
  std::vector<DataFile> files;
  for (const Folder& folder : folders_) {
    for (const std::string& name : names_in(folder.path)) {
      const Claim* claim = data_claim_on(folder, name);
      const Claim* former = claim ? nullptr : former_claim_on(folder, name);
      if (former && is_free({folder.path, name})) claim = former;
      if (claim) files.push_back({{folder.path, name}, claim->output});
    }
  }
  return files;
}

std::vector<FileLocation> OutputClaims::unclaimed_files(const std::string& data_path) const {
  const auto [directory, data] = split_path(data_path);
  const auto place = status_of(directory);
  if (!place || !place->directory) return {};
  const auto folder =
      std::ranges::find(folders_, place->id, [](const Folder& each) { return each.handle.status().id; });
  std::vector<FileLocation> files;
  for (const std::string& name : names_in(directory)) {
    if (!name.starts_with(data)) continue;
    const std::string_view rest = std::string_view(name).substr(data.size());
    const auto parts = split_at_number(name);
    const bool is_segment = parts && parts->prefix == data + segment_infix &&
                            (parts->suffix.empty() || parts->suffix == corrections_suffix);
    if (!is_segment && !rest.empty() && rest != index_suffix && rest != corrections_suffix &&
        rest != index_corrections_suffix)
      continue;
    const FileLocation file{folder != folders_.end() ? folder->path : directory, name};
    if (folder != folders_.end() ? is_free(file) : input_at(file.path()) == nullptr) files.push_back(file);
  }
  return files;
}

std::vector<DataFile> OutputClaims::archives() const {
  std::vector<DataFile> files;
  for (const Folder& folder : folders_)
    for (const std::string& name : names_in(folder.path))
      if (const auto [live, suffix] = split_archive_suffix(name); !suffix.empty())
        if (const Claim* claim = data_claim_on(folder, live)) files.push_back({{folder.path, name}, claim->output});
  return files;
}

std::vector<DumpFile> OutputClaims::dump_files() const {
  if (setup_.dumps.empty()) return {};
  std::map<std::string, const DumpRule*> rules;
  for (const DumpRule& rule : setup_.dumps) rules.emplace(dump_stem(rule), &rule);
  const Folder& home = folders_.front();
  std::vector<DumpFile> files;
  for (const std::string& name : names_in(home.path)) {
    if (!name.ends_with(dump_suffix)) continue;
    const auto parts = split_at_number(name);
    const bool numbered = parts && parts->suffix == dump_suffix && parts->prefix.ends_with('_');
    const auto rule = rules.find(name.substr(0, numbered ? parts->prefix.size() - 1 : name.rfind(dump_suffix)));
    const Claim* claim = home.claim_on(name);
    if (rule != rules.end() && (claim ? claim->use == Use::other : is_free({home.path, name})))
      files.push_back({name, rule->second, name == dump_name(*rule->second, numbered ? parts->number : 0)});
  }
  return files;
}

} // namespace rql::storage
