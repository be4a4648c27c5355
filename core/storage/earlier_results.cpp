// What becomes of the files that lie under a stream's names when a run starts. They are in one of six states.
//
//   empty             No records: no files at all, or an artifact that holds none.
//   derived           An artifact that was computed from files, and so can be made again.
//   misfit            One of those two that the plan does not fit. To be replaced it must have the same types; to be
//                     appended to, the same names, interval, retention and FILE as well.
//   recording         An artifact with records of a live run, which cannot be made again.
//   misfit_recording  A recording that the plan does not fit.
//   foreign           Anything else: a file that no run wrote, or the data of another stream's recording.
//
// The state and the way in which the run writes give the files their fate, in `fate_of` below and nowhere else.
//
// Invariants:
//
//   1. Only Mode::overwrite deletes a recording or a foreign file, in either layout and whoever sent the plan.
//   2. Judging changes no file, and every stream is judged before any is touched. One refusal stops the whole run.
//   3. The changes go into the transaction that brings the new files, so a kill leaves all of them or none.
//   4. An archive is never overwritten or deleted. The streams that a run archives share one new number.
//   5. An archive keeps its schema: it has a label of its own before the stream's descriptor changes.
//
// Under ROTATION a clean end archives everything, so the files that a run finds are those of one that did not end well.
// They get that run's number, and even Mode::overwrite does not delete them.
//
// Dumps have the states derived, recording and foreign, and the first three columns. They differ in three ways. A
// foreign one is archived rather than refused, because a dump that was copied has lost its mark. They follow a stream
// into its archive. And the classic layout leaves a dump to be replaced by the next firing.
#include <algorithm>
#include <climits>

#include <fcntl.h>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/base/remedy.hpp"
#include "core/storage/earlier_results.hpp"
#include "core/storage/file.hpp"
#include "core/storage/label.hpp"
#include "core/storage/names.hpp"

namespace rql::storage {
namespace {

using State = EarlierResults::State;
using Fate = EarlierResults::Fate;

/// The columns of the table. The first three are the modes, and the others are special cases of Mode::protect.
enum class Way { protect, append, overwrite, live, rotation };

Way way_of(const Setup& setup) {
  if (setup.mode != Mode::protect) return setup.mode == Mode::append ? Way::append : Way::overwrite;
  return !setup.rotation.empty() ? Way::rotation : setup.live ? Way::live : Way::protect;
}

// A live run archives even derived results, since it may end at once with nothing to put in their place.
Fate fate_of(State state, Way way) {
  using enum EarlierResults::Fate;
  // clang-format off
  constexpr Fate fates[6][5] = {
      //                       protect  append   overwrite  live     rotation
      /* empty            */ {replace, replace, replace,   replace, replace},
      /* derived          */ {replace, extend,  replace,   archive, archive},
      /* misfit           */ {refuse,  refuse,  replace,   refuse,  refuse},
      /* recording        */ {archive, extend,  replace,   archive, archive},
      /* misfit_recording */ {archive, refuse,  replace,   archive, refuse},
      /* foreign          */ {refuse,  refuse,  replace,   refuse,  refuse},
  };
  // clang-format on
  return fates[static_cast<int>(state)][static_cast<int>(way)];
}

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

std::optional<Label> readable_label(const std::string& path) {
  try {
    return read_label(File::to_read(path));
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Whether a directory has the descriptor of a declaration that was read from a port or a FIFO, or may have been.
bool declares_device(const std::string& directory) {
  return std::ranges::any_of(names_in(directory), [&](const std::string& name) {
    if (!name.ends_with(descriptor_suffix)) return false;
    try {
      const Descriptor descriptor = parse_descriptor(read_descriptor_text(joined(directory, name)));
      if (!descriptor.reference) return false;
      const auto source = status_of(*descriptor.reference);
      return source ? !source->regular : descriptor.type == "DEVICE";
    } catch (const Error&) {
      return false;
    }
  });
}

State state_of_dump(const std::string& path, const DumpRule& rule) {
  const File file = File::attempt(path, O_RDONLY | O_NONBLOCK);
  if (!file) return State::foreign;
  const std::int64_t size = file.status().size;
  if (size == 0) return State::empty;
  const DumpMark mark = dump_attribute(file);
  if (mark == DumpMark::live) return State::recording;
  // Where no file can have the mark, the size is all that there is to go by.
  const auto record = std::max<std::int64_t>(static_cast<std::int64_t>(rule.record_bytes), 1);
  const bool fits = size % record == 0 && size / record <= rule.to - rule.from;
  return mark == DumpMark::from_files || (mark == DumpMark::unsupported && fits) ? State::derived : State::foreign;
}

Diagnostic cannot_append(const std::string& stream, std::string_view cause) {
  return {.message = fmt::format("cannot append to '{}': {}", stream, cause),
          .help = {"nothing has been changed"},
          .remedies = {{Request::storage_directory, "to start a new recording beside it, give another {}"}}};
}

Diagnostic not_stored(const Output& output, const std::string& path) {
  return {.message = fmt::format("stream '{}' would replace '{}', which is not a stored stream",
                                 abridged(output.stream), path),
          .help = {"give the output another name or another directory, or move the file away"},
          .remedies = {{Request::overwrite, "{} would replace the file"}}};
}

std::string type_of(const value::Field& field) {
  const std::int64_t count = field.shape.type == Type::string ? field.shape.length : field.count;
  const bool counted = field.shape.type == Type::string || count != 1;
  return fmt::format("{}{}", name_of(field.shape.type), counted ? fmt::format("[{}]", count) : "");
}

/// The first thing that differs; empty if nothing does.
std::string difference(const Descriptor& stored, const Descriptor& planned, bool rotating) {
  if (stored.fields.size() != planned.fields.size())
    return fmt::format("its number of fields is {}, and the plan's is {}", stored.fields.size(), planned.fields.size());
  for (std::size_t i = 0; i < planned.fields.size(); ++i)
    if (type_of(stored.fields[i]) != type_of(planned.fields[i]))
      return fmt::format("it has {} where the plan has {} {}", type_of(stored.fields[i]), type_of(planned.fields[i]),
                         abridged(planned.fields[i].name));
  const bool declared = planned.reference.has_value();
  if (declared && stored.reference != planned.reference) return "it names another source";
  if ((declared || rotating) && stored.kind() != planned.kind()) return "it has another TYPE";
  if (rotating && stored.retention != planned.retention) return "it has another RETENTION";
  return {};
}

std::string on_one_line(std::string_view text) {
  std::string line = abridged(text, 400);
  std::replace_if(line.begin(), line.end(), [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  line.erase(std::unique(line.begin(), line.end(), [](char a, char b) { return a == ' ' && b == ' '; }), line.end());
  return line;
}

/// Compares the descriptor at `path`, if there is one, with the planned one. Gives the error to show if they differ.
std::optional<Diagnostic> schema_mismatch(const std::string& path, const Descriptor& planned, bool rotating) {
  if (planned.in_memory() || !status_of(path)) return std::nullopt;
  const std::string planned_text = text_of(planned);
  SourceText source;
  std::string cause;
  try {
    source = read_descriptor_text(path);
    if (source.text == planned_text) return std::nullopt;
    const Descriptor stored = parse_descriptor(source);
    if (!stored.in_memory()) cause = difference(stored, planned, rotating);
  } catch (const Error& unreadable) {
    cause = unreadable.what();
  }
  if (cause.empty()) return std::nullopt;
  return Diagnostic{.message = fmt::format("descriptor schema mismatch in '{}': {}", path, cause),
                    .help = {"stored:  " + on_one_line(source.text), "planned: " + on_one_line(planned_text),
                             "remove the stream's files, or store the run in another directory"},
                    .remedies = {{Request::overwrite, "{} would replace them"}}};
}

/// Why the planned records cannot follow the stored ones; empty if they can.
std::string obstacle_to_appending(const Label& stored, const Label& planned) {
  if (const std::string cause = difference(stored.descriptor, planned.descriptor, true); !cause.empty())
    return "it has another schema: " + cause;
  const auto [was, is] = std::ranges::mismatch(stored.descriptor.fields, planned.descriptor.fields);
  if (was != stored.descriptor.fields.end())
    return fmt::format("it has another schema: it has the field '{}' where the plan has '{}'", abridged(was->name),
                       abridged(is->name));
  if (stored.descriptor.flags != planned.descriptor.flags || !has_fields_first(stored.descriptor))
    return "its descriptor has other settings";
  if (stored.timing && stored.timing->interval != planned.timing->interval)
    return fmt::format("its interval is {}, and the plan's is {}", stored.timing->interval.to_string(),
                       planned.timing->interval.to_string());
  if (stored.is_sparse != planned.is_sparse) return stored.is_sparse ? "it is sparse" : "it is not sparse";
  if (stored.axis && (!planned.axis || stored.axis->of_one_channel() != planned.axis->of_one_channel()))
    return "its slots stand for another axis";
  if (stored.data != planned.data)
    return fmt::format("its data is in '{}', and the plan's would be in '{}'", stored.data, planned.data);
  return {};
}

} // namespace

Label new_label(const Output& output, const std::string& about) {
  return {.stream = output.stream,
          .descriptor = describe(output),
          .data = output.file.empty() ? output.stream : output.file,
          .timing = Timing{output.interval, output.first},
          .axis = output.axis,
          .about = about,
          .is_sparse = output.is_sparse};
}

EarlierResults::EarlierResults(const Setup& setup, const OutputClaims& claims, const Report& report)
    : setup_(setup), claims_(claims), streams_(setup.outputs.size()) {
  if (setup.mode == Mode::append && !setup.rotation.empty())
    throw Error(Fault::plan, "cannot append under ROTATION, which gives each run files of its own", {},
                {"leave out the ROTATION directive"}, {{Request::append, "or leave out {}"}});
  for (DataFile& file : claims.data_files()) streams_[file.output].files.push_back(std::move(file.location));

  std::vector<Diagnostic> objections;
  const auto judge = [&](Finding finding) {
    const Fate fate = fate_of(finding.state, way_of(setup));
    if (fate == Fate::refuse && std::ssize(objections) < limits::messages)
      objections.push_back(std::move(finding.objection));
    return fate;
  };
  for (const Declaration& declaration : setup.declarations)
    if (auto mismatch =
            schema_mismatch(home_path(declaration.stream + descriptor_suffix), describe(declaration), false))
      judge({State::misfit, std::move(*mismatch)});
  for (std::size_t output = 0; output < streams_.size(); ++output) {
    Finding finding = examine(output);
    streams_[output].state = finding.state;
    streams_[output].fate = judge(std::move(finding));
  }
  if (!objections.empty()) throw Error(Fault::plan, std::move(objections));

  for (std::size_t output = 0; output < streams_.size(); ++output)
    if (streams_[output].fate == Fate::extend) streams_[output].continued = contents_to_continue(output, report);
  if (setup.rotation.empty()) choose_archive();
  judge_dumps();
}

EarlierResults::Finding EarlierResults::examine(std::size_t output) {
  Stream& stream = streams_[output];
  const Output& planned = setup_.outputs[output];
  bool has_data = false;
  const auto look_at = [&](const std::vector<FileLocation>& files, const std::string& data) {
    for (const FileLocation& file : files) {
      const auto status = piece_number(file.name, data) ? status_of(file.path()) : std::nullopt;
      if (!status) continue;
      stream.access = status->access;
      has_data |= status->size > 0;
    }
  };
  look_at(stream.files, claims_.data_location(output).name);
  if (auto unreadable = read_description(output)) return {State::foreign, std::move(*unreadable)};

  const bool in_memory = planned.profile == Profile::memory;
  const bool is_own = stream.label && !in_memory && label_names_data(*stream.label, output);
  if (auto other = has_data && !is_own ? other_recording(output) : std::nullopt)
    return {State::foreign, std::move(*other)};
  const bool recorded = is_recording(stream);
  // Data that the plan has moved away from would lose its label. Derived data under a FILE of its own can do without.
  if (stream.label && !is_own && (recorded || (in_memory && stream.label->data == planned.stream))) {
    stream.former_files = claims_.unclaimed_files(home_path(stream.label->data));
    look_at(stream.former_files, split_path(stream.label->data).second);
  }

  std::optional<Diagnostic> unfit = misfit(output, has_data);
  if (unfit && !(recorded && has_data)) return {State::misfit, std::move(*unfit)};
  if (auto other = other_file(output)) return {State::foreign, std::move(*other)};
  if (unfit) return {State::misfit_recording, std::move(*unfit)};
  return {!has_data ? State::empty : recorded ? State::recording : State::derived};
}

/// Sets the stream's label, if it was stored on disk. Objects to a descriptor or a label that cannot be read.
std::optional<Diagnostic> EarlierResults::read_description(std::size_t output) {
  const Output& planned = setup_.outputs[output];
  const std::string descriptor_path = home_path(planned.stream + descriptor_suffix);
  const std::string label_path = home_path(label_name(planned.stream));
  const bool has_label = planned.profile != Profile::memory
                             ? status_of(label_path).has_value()
                             : claims_.is_free({setup_.directory, label_name(planned.stream)});
  if (!status_of(descriptor_path))
    return has_label && !readable_label(label_path) ? std::optional(not_stored(planned, label_path)) : std::nullopt;

  std::optional<Descriptor> descriptor;
  try {
    descriptor = parse_descriptor(read_descriptor_text(descriptor_path));
    if (descriptor->in_memory() || descriptor->reference) return std::nullopt;
    std::optional<Label> label = has_label ? std::optional(read_label(File::to_read(label_path))) : std::nullopt;
    if (!label || !have_same_layout(label->descriptor, *descriptor)) {
      const std::string index = claims_.data_location(output).path() + index_suffix;
      const bool has_index = is_null_index(index);
      label = Label{.stream = planned.stream,
                    .data = data_file_attribute(File::to_read(descriptor_path))
                                .value_or(has_index && !planned.file.empty() ? planned.file : planned.stream),
                    .timing = has_index ? timing_attribute(File::to_read(index)) : std::nullopt};
    }
    // Files that were renamed together still belong together.
    if (label->data == label->stream) label->data = planned.stream;
    label->stream = planned.stream;
    label->descriptor = *descriptor;
    streams_[output].label = std::move(label);
    return std::nullopt;
  } catch (const Error& error) {
    if (auto mismatch = descriptor ? std::nullopt : schema_mismatch(descriptor_path, describe(planned), false))
      return mismatch;
    Diagnostic objection = error.diagnostics().front();
    objection.help.emplace_back("move it away");
    objection.remedies.push_back({Request::overwrite, "{} would replace the stream's files"});
    return objection;
  }
}

// Recordings were once stored without labels, and only the declarations beside them tell. A run that writes no label
// itself must not go by those, or it would take its own results for a recording ever after.
bool EarlierResults::is_recording(const Stream& stream) {
  if (!stream.label) return false;
  if (stream.label->is_recording()) return true;
  if (!setup_.writes_labels() || status_of(home_path(label_name(stream.label->stream)))) return false;
  if (!has_declared_device_) has_declared_device_ = declares_device(setup_.directory);
  return *has_declared_device_;
}

std::optional<Diagnostic> EarlierResults::misfit(std::size_t output, bool has_data) const {
  const Output& planned = setup_.outputs[output];
  const std::optional<Label>& label = streams_[output].label;
  if (setup_.mode == Mode::append) {
    const std::string cause = label      ? obstacle_to_appending(*label, new_label(planned, {}))
                              : has_data ? "it has no descriptor to tell its schema"
                                         : "";
    return cause.empty() ? std::nullopt : std::optional(cannot_append(home_path(planned.stream), cause));
  }
  const auto mismatch_in = [&](const std::string& path) {
    return schema_mismatch(path, describe(planned), !setup_.rotation.empty());
  };
  if (auto mismatch = mismatch_in(home_path(planned.stream + descriptor_suffix))) return mismatch;
  // A FILE clause may name the data of a stream that another plan stored.
  const FileLocation& data = claims_.data_location(output);
  const FileLocation other{data.directory, data.name + descriptor_suffix};
  if (planned.file.empty() || !status_of(data.path()) || !claims_.is_free(other)) return std::nullopt;
  return mismatch_in(other.path());
}

bool EarlierResults::label_names_data(const Label& label, std::size_t output) const {
  const FileLocation& data = claims_.data_location(output);
  const auto [directory, name] = split_path(home_path(label.data));
  const auto status = name == data.name ? status_of(directory) : std::nullopt;
  return status && status->id == status_of(data.directory).value_or(FileStatus{}).id;
}

/// A stream that was renamed, and has kept its FILE, finds its data under the label of the old name.
std::optional<Diagnostic> EarlierResults::other_recording(std::size_t output) const {
  const Output& planned = setup_.outputs[output];
  if (planned.file.empty()) return std::nullopt;
  for (const std::string& name : names_in(setup_.directory)) {
    if (!name.ends_with(label_suffix)) continue;
    const std::string stream = name.substr(0, name.size() - std::string_view(label_suffix).size());
    const std::optional<Label> label =
        split_archive_suffix(stream).second.empty() ? readable_label(home_path(name)) : std::nullopt;
    if (label && label->is_recording() && label_names_data(*label, output))
      return Diagnostic{.message = fmt::format("stream '{}' would replace '{}', which holds the recording '{}'",
                                               abridged(planned.stream), claims_.data_location(output).path(),
                                               home_path(stream)),
                        .help = {"give the output another FILE"},
                        .remedies = {{Request::overwrite, "{} would replace the recording"}}};
  }
  return std::nullopt;
}

/// Files are an artifact's if the descriptor leads to them, or if they have a NULL index.
std::optional<Diagnostic> EarlierResults::other_file(std::size_t output) const {
  const Stream& stream = streams_[output];
  const std::string data = claims_.data_location(output).path();
  const auto is_data = [&](const std::string& name) {
    const auto status = status_of(home_path(name));
    return status && status->id == status_of(data).value_or(FileStatus{}).id;
  };
  if (stream.files.empty() || (stream.label && is_data(stream.label->data)) || is_null_index(data + index_suffix))
    return std::nullopt;
  for (const FileLocation& file : stream.files)
    // One without a status is a link to nothing.
    if (const auto status = status_of(file.path()); !status || status->size > 0)
      return not_stored(setup_.outputs[output], file.path());
  return std::nullopt;
}

Contents EarlierResults::contents_to_continue(std::size_t output, const Report& report) const {
  const Stream& stream = streams_[output];
  const Output& planned = setup_.outputs[output];
  const FileLocation& data = claims_.data_location(output);
  const auto refuse = [&](std::string_view cause) {
    throw Error(Fault::plan, {cannot_append(home_path(planned.stream), cause)});
  };
  if (!stream.label->timing)
    report({.severity = Severity::warning,
            .message = fmt::format("the files of '{}' do not tell its interval, so it is taken to be the plan's",
                                   home_path(planned.stream))});

  Contents contents{.segments = {}, .is_indexed_first = stream.label->timing.has_value()};
  for (const FileLocation& file : stream.files) {
    const auto number = piece_number(file.name, data.name);
    if (number && (file.name != data.name) == planned.retention.has_value()) contents.segments.insert(*number);
  }
  if (contents.segments.empty()) refuse("its files do not fit its RETENTION");
  const std::int64_t newest = *contents.segments.rbegin();
  const std::string last = planned.retention ? segment_name(data.path(), newest) : data.path();
  const auto record_bytes = std::max<std::int64_t>(static_cast<std::int64_t>(value::record_bytes(planned.schema)), 1);
  contents.records = File::to_read(last).status().size / record_bytes;
  if (double index = 0; planned.is_sparse && contents.records > 0) {
    File::to_read(last).read_at((contents.records - 1) * record_bytes, &index, sizeof index);
    if (!(index >= 0 && index < static_cast<double>(limits::records)))
      refuse("the index of its last record is damaged");
    contents.next_index = static_cast<std::int64_t>(index) + 1;
  }
  if (!planned.retention) return contents;
  if (contents.records > planned.retention->capacity || newest >= limits::records / planned.retention->capacity)
    refuse(fmt::format("'{}' does not fit its RETENTION", last));
  contents.records += newest * planned.retention->capacity;
  return contents;
}

/// All the streams of a recording get one number, which is above that of any archive of theirs.
void EarlierResults::choose_archive() {
  if (std::ranges::count(streams_, Fate::archive, &Stream::fate) == 0) return;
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
      if (stream.fate == Fate::archive && file.name.size() + archive_suffix_.size() > NAME_MAX)
        throw Error(Fault::plan, fmt::format("cannot keep '{}' as an archive: the name is too long", file.path()), {},
                    {"move the stream's files away"},
                    {{Request::append, "{} would continue them"}, {Request::overwrite, "{} would replace them"}});
}

void EarlierResults::judge_dumps() {
  for (const auto& [name, rule, is_reused] : claims_.dump_files()) {
    const std::string path = home_path(name);
    if (const auto status = name == dump_name(*rule, 0) ? status_of(path) : std::nullopt)
      dump_access_[dump_stem(*rule)] = status->access;
    const State state = state_of_dump(path, *rule);
    Fate fate = fate_of(state, setup_.mode == Mode::protect ? Way::protect : way_of(setup_));
    if (fate == Fate::replace && state != State::empty && !archive_suffix_.empty()) fate = Fate::archive;
    if (fate == Fate::extend || (fate == Fate::refuse && !is_reused && archive_suffix_.empty())) continue;
    if (fate == Fate::replace) {
      // An old dump would pass for one of this run.
      if (setup_.layout == Layout::labelled && setup_.mode != Mode::append) dumps_.push_back({name, ""});
      continue;
    }
    std::string suffix = archive_suffix_;
    for (std::int64_t number = 0; suffix.empty() || status_of(path + suffix); ++number) suffix = archive_suffix(number);
    if (name.size() + suffix.size() > NAME_MAX)
      throw Error(Fault::plan, fmt::format("cannot keep '{}' as an archive: the name is too long", path), {},
                  {"move the file away"});
    dumps_.push_back({name, suffix});
  }
}

bool EarlierResults::are_displaced() const {
  return !dumps_.empty() || std::ranges::any_of(streams_, [](const Stream& stream) {
    return stream.state != State::empty && stream.fate != Fate::extend;
  });
}

std::int64_t EarlierResults::next_dump(const DumpRule& rule) const {
  std::pair<std::int64_t, std::int64_t> latest{INT64_MIN, -1};
  for (std::int64_t number = 0; setup_.mode == Mode::append && number < rule.retention; ++number) {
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
  const auto clear_file = [&](const FileLocation& file, const std::string& suffix) {
    if (suffix.empty()) return transaction.remove(file.directory, file.name);
    transaction.rename(file.directory, file.name, file.name + suffix);
  };
  if (setup_.writes_labels() && setup_.mode != Mode::append) label_old_archives(transaction);
  for (const auto& [name, suffix] : dumps_) {
    clear_file({setup_.directory, name}, suffix);
    if (is_null_index(home_path(name + index_suffix))) clear_file({setup_.directory, name + index_suffix}, suffix);
  }
  for (std::size_t output = 0; output < streams_.size(); ++output) {
    const Stream& stream = streams_[output];
    if (stream.fate == Fate::extend) continue;
    const std::string& suffix =
        stream.fate == Fate::archive && setup_.rotation.empty() ? archive_suffix_ : leftover_suffix;
    for (const FileLocation& file : stream.files) clear_file(file, suffix);
    for (const FileLocation& file : stream.former_files) clear_file(file, suffix);
    if (!suffix.empty() && stream.label && !(stream.files.empty() && stream.former_files.empty()))
      label_archive(transaction, *stream.label, suffix, stream.access);
    const FileLocation label{setup_.directory, label_name(setup_.outputs[output].stream)};
    if (setup_.outputs[output].profile == Profile::memory ? stream.label && claims_.is_free(label)
                                                          : status_of(label.path()).has_value())
      clear_file(label, "");
  }
}

void EarlierResults::label_archive(Transaction& transaction, const Label& label, const std::string& suffix,
                                   const std::optional<Access>& access) const {
  if (!has_fields_first(label.descriptor)) return;
  const Destination home{setup_.directory, transaction.staging(setup_.directory), {}, access};
  home.create(label_name(label.stream + suffix), text_of(label));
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

std::vector<Diagnostic> EarlierResults::notes() const {
  std::vector<Diagnostic> notes;
  const auto note = [&](std::string message) {
    if (std::ssize(notes) < limits::messages)
      notes.push_back({.severity = Severity::note, .message = std::move(message)});
  };
  for (const auto& [name, suffix] : dumps_)
    if (!suffix.empty() && suffix != archive_suffix_)
      note(fmt::format("the earlier '{}' is kept as '{}'", home_path(name), home_path(name + suffix)));
  if (archive_suffix_.empty()) return notes;
  for (std::size_t output = 0; output < streams_.size(); ++output)
    if (const std::string& name = setup_.outputs[output].stream; streams_[output].fate == Fate::archive)
      note(fmt::format("the earlier recording of '{}' is kept as the archive '{}'", name,
                       home_path(name + archive_suffix_)));
  notes.back().remedies = {{Request::append, "{} would continue a recording"},
                           {Request::overwrite, "{} would replace it"}};
  return notes;
}

} // namespace rql::storage
