#include "core/storage/earlier_results.hpp"

#include <algorithm>
#include <climits>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/storage/extended_attributes.hpp"
#include "core/storage/names.hpp"
#include "core/storage/schema_check.hpp"

namespace rql::storage {
namespace {

/// Which segment of this data file a file is; 0 for the data file itself, and none for any other.
std::optional<std::int64_t> piece_number(const std::string& file, const std::string& data) {
  if (file == data) return 0;
  const auto parts = split_at_number(file);
  return parts && file == segment_name(data, parts->number) ? std::optional(parts->number) : std::nullopt;
}

/// Whether a file begins as a NULL index does. Other programs use the same suffix.
bool is_null_index(const std::string& path) {
  using namespace index_layout;
  if (!status_of(path)) return false;
  std::string start(header_bytes + flags_at, '\0');
  const std::size_t size = File::to_read(path).read_at(0, start.data(), start.size());
  const auto flags = static_cast<std::int64_t>(load_count(&start[header_bytes + flag_count_at]));
  return size >= header_bytes && (start[header_bytes] & ~1) == 0 && flags >= 0 &&
         flags <= limits::fields + most_settings;
}

/// None unless it is that of a stream on disk. What is wrong with a bad one is for the check of schemas to say.
std::optional<Descriptor> stored_descriptor(const std::string& path) {
  try {
    Descriptor descriptor = parse_descriptor(read_descriptor_text(path));
    if (descriptor.in_memory() || descriptor.reference) return std::nullopt;
    return descriptor;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<Label> readable_label(const std::string& path) {
  try {
    return read_label(File::to_read(path));
  } catch (const Error&) {
    return std::nullopt;
  }
}

[[noreturn]] void refuse_to_append(const std::string& stream, std::string_view cause) {
  throw Error(Fault::plan, fmt::format("cannot append to '{}': {}", stream, cause), {},
              {"nothing has been changed; to start a new recording beside it, give another --storage"});
}

} // namespace

Label new_label(const Output& output, const std::string& about) {
  return {.stream = output.stream,
          .descriptor = describe(output),
          .data = output.file.empty() ? output.stream : output.file,
          .timing = Timing{output.interval, output.first},
          .axis = output.axis,
          .about = about};
}

EarlierResults::EarlierResults(const Setup& setup, const OutputClaims& claims, const Report& report)
    : setup_(setup), claims_(claims), streams_(setup.outputs.size()) {
  for (DataFile& file : claims.data_files()) streams_[file.output].files.push_back(std::move(file.location));
  const bool careful = setup.conventions == Conventions::rql && !setup.overwrite;
  for (std::size_t output = 0; output < streams_.size(); ++output) {
    Stream& stream = streams_[output];
    examine(output);
    const bool may_archive = careful && !setup.append && setup.rotation.empty();
    const bool is_its_own = stream.label && label_names_data(*stream.label, output);
    if (careful && stream.has_data && !is_its_own) check_is_no_other_recording(output);
    if (may_archive && stream.is_recording() && !is_its_own)
      stream.former_files = claims.unclaimed_files(home_path(stream.label->data));
    stream.is_archived =
        !stream.former_files.empty() || (may_archive && stream.has_data && (setup.live || stream.is_recording()));
  }
  if (!setup.append && !setup.overwrite) check_schemas();
  for (std::size_t output = 0; output < streams_.size(); ++output) {
    Stream& stream = streams_[output];
    if (careful || setup.spares_other_files) check_is_artifact(output);
    if (setup.append) check_can_append(output);
    if (setup.append && stream.has_data) stream.continued = contents_to_continue(output, report);
  }
  choose_archive();
  for (const DumpRule& rule : setup.dumps)
    if (const auto status = status_of(home_path(dump_name(rule, 0)))) dump_access_[dump_stem(rule)] = status->access;
}

void EarlierResults::examine(std::size_t output) {
  Stream& stream = streams_[output];
  const Output& planned = setup_.outputs[output];
  const FileLocation& data = claims_.data_location(output);
  for (const FileLocation& file : stream.files) {
    const auto status = piece_number(file.name, data.name) ? status_of(file.path()) : std::nullopt;
    if (!status) continue;
    stream.access = status->access;
    stream.has_data |= status->size > 0;
  }
  const std::string descriptor_path = home_path(planned.stream + descriptor_suffix);
  const std::string label_path = home_path(label_name(planned.stream));
  stream.has_label_file = status_of(label_path).has_value();
  const bool wants_label = stream.has_label_file || setup_.conventions == Conventions::rql;
  if (!wants_label || planned.profile == Profile::memory || !status_of(descriptor_path)) return;
  const std::optional<Descriptor> descriptor = stored_descriptor(descriptor_path);
  if (!descriptor) return;
  const std::string index = data.path() + index_suffix;
  const bool has_index = is_null_index(index);
  Label label{.stream = planned.stream,
              .data = data_file_attribute(File::to_read(descriptor_path))
                          .value_or(has_index && !planned.file.empty() ? planned.file : planned.stream),
              .timing = has_index ? timing_attribute(File::to_read(index)) : std::nullopt};
  try {
    if (stream.has_label_file)
      if (Label found = read_label(File::to_read(label_path)); have_same_layout(found.descriptor, *descriptor))
        label = std::move(found);
  } catch (const Error& error) {
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    diagnostics.front().help.emplace_back("move it away, or let --overwrite replace the stream's files");
    if (setup_.conventions == Conventions::rql && !setup_.overwrite) throw Error(Fault::plan, std::move(diagnostics));
  }
  if (label.data == label.stream) label.data = planned.stream;
  label.stream = planned.stream;
  label.descriptor = *descriptor;
  stream.label = std::move(label);
}

void EarlierResults::check_schemas() const {
  std::vector<Diagnostic> mismatches;
  const auto check = [&](const auto& stream, const std::string& path) {
    if (std::ssize(mismatches) == limits::messages) return;
    if (auto found = schema_mismatch(path, describe(stream), !setup_.rotation.empty()))
      mismatches.push_back(std::move(*found));
  };
  for (const Declaration& declaration : setup_.declarations)
    check(declaration, home_path(declaration.stream + descriptor_suffix));
  for (std::size_t i = 0; i < setup_.outputs.size(); ++i) {
    const Output& output = setup_.outputs[i];
    // Refusing here would leave --overwrite, and so the loss of the recording, as the only way on.
    if (streams_[i].is_archived && streams_[i].is_recording()) continue;
    check(output, home_path(output.stream + descriptor_suffix));
    if (output.file.empty() || output.profile == Profile::memory) continue;
    // A FILE clause may name the data of a stream that another plan stored.
    const FileLocation data = claims_.data_location(i);
    const FileLocation foreign{data.directory, data.name + descriptor_suffix};
    if (status_of(data.path()) && claims_.is_free(foreign)) check(output, foreign.path());
  }
  if (!mismatches.empty()) throw Error(Fault::plan, std::move(mismatches));
}

bool EarlierResults::label_names_data(const Label& label, std::size_t output) const {
  const FileLocation& data = claims_.data_location(output);
  const auto [directory, name] = split_path(home_path(label.data));
  const auto status = name == data.name ? status_of(directory) : std::nullopt;
  return status && status->id == status_of(data.directory).value_or(FileStatus{}).id;
}

/// A stream that was renamed, and has kept its FILE, finds its data under the label of the old name.
void EarlierResults::check_is_no_other_recording(std::size_t output) const {
  const Output& planned = setup_.outputs[output];
  if (planned.file.empty()) return;
  for (const std::string& name : names_in(setup_.directory)) {
    if (!name.ends_with(label_suffix)) continue;
    const std::string stream = name.substr(0, name.size() - std::string_view(label_suffix).size());
    const std::optional<Label> label =
        split_archive_suffix(stream).second.empty() ? readable_label(home_path(name)) : std::nullopt;
    if (label && label->is_recording() && label_names_data(*label, output))
      throw Error(Fault::plan,
                  fmt::format("stream '{}' would replace '{}', which holds the recording '{}'",
                              abridged(planned.stream), claims_.data_location(output).path(), home_path(stream)),
                  {}, {"give the output another FILE, or let --overwrite replace the recording"});
  }
}

void EarlierResults::check_is_artifact(std::size_t output) const {
  // The descriptor of a stream in memory replaces any other unchecked, but that must be a descriptor.
  if (const std::string path = home_path(setup_.outputs[output].stream + descriptor_suffix); status_of(path))
    parse_descriptor(read_descriptor_text(path));
  const Stream& stream = streams_[output];
  const auto refuse = [&](const std::string& path) {
    throw Error(Fault::plan,
                fmt::format("stream '{}' would replace '{}', which is not a stored stream",
                            abridged(setup_.outputs[output].stream), path),
                {}, {"give the output another name or another directory, or let --overwrite replace the file"});
  };
  if (const std::string path = home_path(label_name(setup_.outputs[output].stream));
      stream.has_label_file && !readable_label(path))
    refuse(path);
  const std::string data = claims_.data_location(output).path();
  const auto is_data = [&](const std::string& name) {
    const auto status = status_of(home_path(name));
    return status && status->id == status_of(data).value_or(FileStatus{}).id;
  };
  if (stream.files.empty() || (stream.label && is_data(stream.label->data)) || is_null_index(data + index_suffix))
    return;
  for (const FileLocation& file : stream.files)
    // One without a status is a link to nothing.
    if (const auto status = status_of(file.path()); !status || status->size > 0) refuse(file.path());
}

void EarlierResults::check_can_append(std::size_t output) const {
  const Stream& stream = streams_[output];
  const std::string path = home_path(setup_.outputs[output].stream);
  if (!stream.label && stream.has_data) refuse_to_append(path, "it has no descriptor to tell its schema");
  if (!stream.label) return;
  const std::string cause = obstacle_to_appending(*stream.label, new_label(setup_.outputs[output], {}));
  if (!cause.empty()) refuse_to_append(path, cause);
}

Contents EarlierResults::contents_to_continue(std::size_t output, const Report& report) const {
  const Stream& stream = streams_[output];
  const Output& planned = setup_.outputs[output];
  const FileLocation& data = claims_.data_location(output);
  const auto refuse = [&](std::string_view cause) { refuse_to_append(home_path(planned.stream), cause); };
  if (!stream.label->timing)
    report({.severity = Severity::warning,
            .message = fmt::format("the files of '{}' do not tell its interval, so it is taken to be the plan's",
                                   home_path(planned.stream))});

  Contents contents{.segments = {}};
  for (const FileLocation& file : stream.files) {
    const auto number = piece_number(file.name, data.name);
    if (number && (file.name != data.name) == planned.retention.has_value()) contents.segments.insert(*number);
  }
  if (contents.segments.empty()) refuse("its files do not fit its RETENTION");
  const std::int64_t newest = *contents.segments.rbegin();
  const std::string last = planned.retention ? segment_name(data.path(), newest) : data.path();
  const auto record_bytes = std::max<std::int64_t>(static_cast<std::int64_t>(value::record_bytes(planned.schema)), 1);
  contents.records = File::to_read(last).status().size / record_bytes;
  if (!planned.retention) return contents;
  if (contents.records > planned.retention->capacity || newest >= limits::records / planned.retention->capacity)
    refuse(fmt::format("'{}' does not fit its RETENTION", last));
  contents.records += newest * planned.retention->capacity;
  return contents;
}

/// All the streams of a recording get one number, which is above that of any archive of theirs.
void EarlierResults::choose_archive() {
  if (std::ranges::none_of(streams_, &Stream::is_archived)) return;
  std::int64_t number = 0;
  for (const DataFile& archive : claims_.archives())
    number = std::max(number, std::min(split_at_number(archive.location.name)->number, limits::records) + 1);
  // An archive whose data had another FILE is known only by its label.
  const auto is_taken = [&](const Stream& stream) {
    const auto exists = [&](const FileLocation& file) {
      return status_of(file.path() + archive_suffix(number)).has_value();
    };
    return std::ranges::any_of(stream.former_files, exists) ||
           (stream.label && status_of(home_path(label_name(stream.label->stream + archive_suffix(number)))));
  };
  while (std::ranges::any_of(streams_, is_taken)) ++number;
  archive_suffix_ = archive_suffix(number);
  for (const Stream& stream : streams_)
    for (const FileLocation& file : stream.files)
      if (stream.is_archived && file.name.size() + archive_suffix_.size() > NAME_MAX)
        throw Error(Fault::plan, fmt::format("cannot keep '{}' as an archive: the name is too long", file.path()), {},
                    {"move the stream's files away, or give --append or --overwrite"});
}

bool EarlierResults::are_displaced() const {
  return std::ranges::any_of(
      streams_, [](const Stream& stream) { return stream.is_archived || (stream.has_data && !stream.continued); });
}

std::int64_t EarlierResults::next_dump(const DumpRule& rule) const {
  std::pair<std::int64_t, std::int64_t> latest{INT64_MIN, -1};
  for (std::int64_t number = 0; setup_.append && number < rule.retention; ++number) {
    const auto status = status_of(home_path(dump_name(rule, number)));
    if (!status) break;
    latest = std::max(latest, {status->modified, number});
  }
  return latest.second + 1;
}

std::optional<Access> EarlierResults::dump_access(const DumpRule& rule) const {
  const auto found = dump_access_.find(dump_stem(rule));
  return found == dump_access_.end() ? std::nullopt : std::optional(found->second);
}

void EarlierResults::clear(Transaction& transaction, const std::string& leftover_suffix) const {
  if (setup_.conventions == Conventions::rql && !setup_.append) {
    label_old_archives(transaction);
    clear_dumps(transaction);
  }
  for (std::size_t output = 0; output < streams_.size(); ++output) {
    const Stream& stream = streams_[output];
    const std::string& name = setup_.outputs[output].stream;
    if (stream.continued) continue;
    const std::string& suffix = stream.is_archived ? archive_suffix_ : leftover_suffix;
    for (const FileLocation& file : stream.files) {
      if (suffix.empty()) transaction.remove(file.directory, file.name);
      if (!suffix.empty()) transaction.rename(file.directory, file.name, file.name + suffix);
    }
    for (const FileLocation& file : stream.former_files)
      transaction.rename(file.directory, file.name, file.name + suffix);
    // RetractorDB's conventions add no label, but they must not part one from its data either.
    if (!suffix.empty() && (stream.is_archived || !stream.files.empty()) && stream.label)
      label_archive(transaction, *stream.label, suffix, stream.access);
    const FileLocation label{setup_.directory, label_name(name)};
    if (stream.has_label_file && (setup_.conventions == Conventions::rql || claims_.is_free(label)))
      transaction.remove(label.directory, label.name);

    if (setup_.outputs[output].profile != Profile::memory || !setup_.rotation.empty()) continue;
    if (!status_of(home_path(name + descriptor_suffix))) continue;
    if (setup_.spares_other_files && !is_null_index(home_path(name + index_suffix))) continue;
    for (const char* ending : {"", index_suffix, corrections_suffix, index_corrections_suffix})
      if (const FileLocation file{setup_.directory, name + ending}; claims_.is_free(file))
        transaction.remove(file.directory, file.name);
  }
}

void EarlierResults::label_archive(Transaction& transaction, const Label& label, const std::string& suffix,
                                   const std::optional<Access>& access) const {
  if (!has_fields_first(label.descriptor)) return;
  const Destination home{setup_.directory, transaction.staging(setup_.directory), {}, access};
  File file = home.create(label_name(label.stream + suffix));
  file.write_at(0, text_of(label));
  file.close();
}

/// An archive without a label is read with the stream's descriptor, so it needs one before that changes.
void EarlierResults::label_old_archives(Transaction& transaction) const {
  for (const auto& [file, output] : claims_.archives()) {
    const std::optional<Label>& earlier = streams_[output].label;
    const auto [live, suffix] = split_archive_suffix(file.name);
    if (!earlier || live != claims_.data_location(output).name + index_suffix) continue;
    if (status_of(home_path(label_name(earlier->stream + suffix)))) continue;
    const Label label = new_label(setup_.outputs[output], {});
    if (text_of(label.descriptor) == text_of(earlier->descriptor)) continue;
    const File index = File::to_read(file.path());
    label_archive(transaction, {label.stream, earlier->descriptor, label.data, timing_attribute(index)}, suffix,
                  index.status().access);
  }
}

/// An old dump would pass for one of this run. Those of a recording go into its archive.
void EarlierResults::clear_dumps(Transaction& transaction) const {
  for (const std::string& name : claims_.dump_files()) {
    const std::string archive = name + archive_suffix_;
    if (archive_suffix_.empty() || archive.size() > NAME_MAX || status_of(home_path(archive))) {
      transaction.remove(setup_.directory, name);
    } else {
      transaction.rename(setup_.directory, name, archive);
    }
  }
}

std::vector<Diagnostic> EarlierResults::notes() const {
  std::vector<Diagnostic> notes;
  for (std::size_t output = 0; output < streams_.size() && std::ssize(notes) < limits::messages; ++output)
    if (const std::string& name = setup_.outputs[output].stream; streams_[output].is_archived)
      notes.push_back({.severity = Severity::note,
                       .message = fmt::format("the earlier recording of '{}' is kept as the archive '{}'", name,
                                              home_path(name + archive_suffix_))});
  if (!notes.empty()) notes.back().help = {"--append would continue a recording, and --overwrite replace it"};
  return notes;
}

} // namespace rql::storage
