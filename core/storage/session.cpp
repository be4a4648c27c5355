#include "core/storage/session.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include <fmt/core.h>

#include "core/storage/label.hpp"
#include "core/storage/names.hpp"
#include "core/storage/replacement.hpp"

namespace rql::storage {
namespace {

using std::chrono::system_clock;

constexpr const char* began_key = R"("began":")";
/// Each takes two handles, of the 1,024 that a process commonly gets.
constexpr std::size_t most_outputs_kept_open = 128;

Setup normalized(Setup setup) {
  // A caller that gives an absolute directory may mean to change its working directory during the run.
  if (setup.directory.starts_with('/') && !setup.rotation.empty())
    setup.rotation = std::filesystem::absolute(setup.rotation);
  for (Output& output : setup.outputs)
    if (!has_segments(output.profile)) output.retention.reset();
  for (auto& [output, index_offset] : setup.watched)
    if (!has_segments(output.profile)) output.retention.reset();
  return setup;
}

/// Gives a label the history of the artifact that it continues, as far as the records are still there.
void inherit(Label& label, const Label& earlier, const Contents& contents) {
  if (earlier.timing) label.timing = earlier.timing;
  const std::int64_t origin = label.timing->first;
  const std::int64_t capacity = label.descriptor.retention.value_or(Retention{}).capacity;
  const std::int64_t begin = origin + *contents.segments.begin() * capacity;
  const std::int64_t end = std::max(origin + contents.records, contents.next_index);
  std::vector<RecordedStretch> stretches = earlier.stretches;
  if (stretches.empty()) stretches.push_back({origin});
  if (stretches.back().about.empty()) stretches.back().about = earlier.about.empty() ? "{}" : earlier.about;
  // Going backwards, each stretch learns where it ends and what produced it.
  std::string about;
  std::string told = label.about;
  std::int64_t next = end;
  for (auto stretch = stretches.rbegin(); stretch != stretches.rend() && next > begin; ++stretch) {
    if (!stretch->about.empty()) about = stretch->about;
    if (stretch->index >= next) continue;
    next = stretch->index;
    label.stretches.push_back({next, stretch->began, about == told ? "" : told = about, stretch->date});
  }
  std::ranges::reverse(label.stretches);
  label.stretches.push_back({end});
}

/// Dates the label's last stretch, which is the run's own, and adds one after each pause in its sources.
void add_dates(Label& label, const Output& output) {
  const std::int64_t offset = label.stretches.back().index - output.first;
  label.stretches.back().date = time_text(output.clock.at(output.first));
  for (const auto& [index, time] : std::span(output.clock.stretches).subspan(1))
    if (index > output.first) label.stretches.push_back({.index = index + offset, .date = time_text(time)});
}

} // namespace

Session::Session(Setup given, Report to)
    : setup_(normalized(std::move(given))), claims_(setup_), report_(std::move(to)) {
  claims_.lock();
  recover(setup_.directory);
  claims_.check_replaceable();
  earlier_.emplace(setup_, claims_, report_);
  if (!setup_.rotation.empty()) rotation_.emplace(claims_, setup_.archive_number);
  streams_.resize(setup_.outputs.size());

  // A run in place starts with a transaction too, so that old data is never seen with a new descriptor or index.
  if (setup_.outputs.empty() && setup_.declarations.empty() && setup_.dumps.empty() && !rotation_) return;
  start_transaction();
  claims_.check_distinct(*transaction_);
  if (rotation_) rotation_->begin(*transaction_);
  earlier_->clear(*transaction_, rotation_ ? rotation_->leftover_suffix() : "");
  create_files();
  if (!is_in_place() || !setup_.awaits_input || !earlier_->are_displaced()) open_writers();
}

void Session::begin(system_clock::time_point time) {
  if (!is_in_place() || std::exchange(begun_, true)) return;
  if (transaction_) open_writers();
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    if (streams_[i].clock_at == 0) continue;
    const Output& output = setup_.outputs[i];
    const Destination home = destination(setup_.directory);
    home.open(label_name(output.stream))
        .write_at(streams_[i].clock_at, clock_text(time, output.first * output.interval));
    home.wrote(label_name(output.stream));
  }
}

void Session::begin_stretch(std::size_t i, std::int64_t index, system_clock::time_point time,
                            const std::optional<Time>& date) {
  if (streams_[i].clock_at == 0) return;
  const Destination home = destination(setup_.directory);
  const std::string name = label_name(setup_.outputs[i].stream);
  Label label = read_label(File::to_read(home.path(name)));
  index += streams_[i].index_offset;
  std::erase_if(label.stretches, [&](const RecordedStretch& stretch) { return stretch.index >= index; });
  label.stretches.push_back({.index = index, .began = clock_text(time), .date = date ? time_text(*date) : ""});
  Replacement replacement(home.path(name));
  replacement.append(text_of(label));
  flush_to_disk(replacement.draft_path());
  replacement.commit();
  home.wrote(name);
}

void Session::commit() {
  begin_now();
  for (const Stream& stream : streams_)
    if (stream.writer) stream.writer->finish();
  if (flusher_) flusher_->finish();
  if (is_in_place()) check_presence();
  for (const Stream& stream : streams_)
    if (stream.writer) stream.writer->close();
  for (const Declaration& declaration : setup_.declarations) {
    if (!declaration.disposable) continue;
    remove_file(destination(setup_.directory).path(declaration.stream + descriptor_suffix));
    if (transaction_) transaction_->remove(setup_.directory, declaration.stream + descriptor_suffix);
  }
  if (rotation_ && is_in_place()) archive_own_files();
  if (transaction_) publish();
}

/// Staged results replace earlier ones only once they are on the disk, or a power cut could take both.
void Session::start_transaction() {
  transaction_.emplace(setup_.directory, setup_.sync || (!is_in_place() && earlier_->are_displaced()));
}

void Session::create_files() {
  for (const Declaration& declaration : setup_.declarations)
    create_descriptor(declaration.stream, describe(declaration), {});
  for (std::size_t i = 0; i < setup_.outputs.size(); ++i) {
    const Output& output = setup_.outputs[i];
    if (is_labelled(output)) create_label(i);
    if ((*earlier_)[i].continued) continue;
    create_descriptor(output.stream, describe(output), output.file);
    if (output.profile != Profile::memory)
      create_empty_artifact(output, data_destination(i), claims_.data_location(i).name);
  }
}

void Session::create_descriptor(const std::string& stream, const Descriptor& descriptor, const std::string& data_file) {
  File file = destination(setup_.directory).create(stream + descriptor_suffix);
  file.write_at(0, text_of(descriptor));
  if (!data_file.empty()) set_data_file_attribute(file, data_file);
  file.close();
}

void Session::create_label(std::size_t i) {
  const Output& output = setup_.outputs[i];
  const EarlierResults::Stream& earlier = (*earlier_)[i];
  Label label = new_label(output, setup_.about);
  if (earlier.continued) inherit(label, *earlier.label, *earlier.continued);
  if (earlier.continued) streams_[i].index_offset = label.stretches.back().index - output.first;
  if ((setup_.live || output.clock) && label.stretches.empty()) label.stretches.push_back({output.first});
  const std::string began = setup_.live ? label.stretches.back().began = clock_text(system_clock::now()) : "";
  if (output.clock) add_dates(label, output);
  const std::string text = text_of(label);
  if (setup_.live && is_in_place())
    streams_[i].clock_at = static_cast<std::int64_t>(text.rfind(began_key + began) + std::strlen(began_key));
  Destination home = destination(setup_.directory);
  home.access = earlier.access;
  home.create(label_name(output.stream + data_destination(i).suffix), text);
}

void Session::open_writers() {
  if (is_in_place()) publish();
  if (is_in_place() && setup_.sync) flusher_.emplace([this] { check_presence(); });
  const bool keep_open = setup_.outputs.size() <= most_outputs_kept_open;
  for (std::size_t i = 0; i < streams_.size(); ++i)
    if (const Output& output = setup_.outputs[i]; output.profile != Profile::memory)
      streams_[i].writer = std::make_unique<ArtifactWriter>(output, data_destination(i), claims_.data_location(i).name,
                                                            setup_.publishing, keep_open, (*earlier_)[i].continued);
  writers_are_open_ = true;
  for (const DumpRule& rule : setup_.dumps) {
    Destination home = destination(setup_.directory);
    home.access = earlier_->dump_access(rule);
    dumps_.emplace_back(rule, std::move(home), earlier_->next_dump(rule), dump_notes(rule));
  }
}

/// None for a stream without a descriptor, by which its dumps could be read.
std::optional<DumpNotes> Session::dump_notes(const DumpRule& rule) const {
  if (setup_.layout != Layout::labelled) return std::nullopt;
  const auto notes = [](const Output& output, std::int64_t index_offset) {
    return DumpNotes{describe(output).flags, value::slot_count(output.schema), output.interval, index_offset};
  };
  for (const auto& [output, index_offset] : setup_.watched)
    if (output.stream == rule.stream) return notes(output, index_offset);
  const auto output = std::ranges::find(setup_.outputs, rule.stream, &Output::stream);
  if (output == setup_.outputs.end()) return std::nullopt;
  return notes(*output, streams_[output - setup_.outputs.begin()].index_offset);
}

void Session::check_presence() const {
  if (!status_of(setup_.directory).value_or(FileStatus{}).linked)
    throw Error(Fault::io, fmt::format("the directory '{}' was deleted or moved while the run was writing in it",
                                       setup_.directory.empty() ? "." : setup_.directory));
  // Without labels a rule's command, or a tool that corrects records, may take single files away.
  if (setup_.layout == Layout::classic || !writers_are_open_) return;
  for (const Stream& stream : streams_)
    if (stream.writer) stream.writer->check_presence();
}

void Session::archive_own_files() {
  start_transaction();
  rotation_->end(*transaction_);
  for (const Output& output : setup_.outputs) {
    if (!is_labelled(output)) continue;
    const std::string archived = label_name(output.stream + rotation_->suffix());
    remove_file(joined(setup_.directory, archived));
    transaction_->rename(setup_.directory, label_name(output.stream), archived);
  }
}

Destination Session::destination(const std::string& directory) {
  return {.directory = directory,
          .workplace = transaction_ ? transaction_->staging(directory) : directory,
          .flusher = flusher_ ? &*flusher_ : nullptr,
          .is_durable = transaction_ && transaction_->is_durable()};
}

Destination Session::data_destination(std::size_t output) {
  Destination data = destination(claims_.data_location(output).directory);
  if (rotation_ && !is_in_place()) data.suffix = rotation_->suffix();
  data.access = (*earlier_)[output].access;
  return data;
}

void Session::publish() {
  transaction_->commit();
  transaction_.reset();
  for (const Diagnostic& note : earlier_->notes()) report_(note);
}

void Session::write(std::size_t output, const value::Records& records) {
  begin_now();
  if (const auto& writer = streams_[output].writer) writer->write(records);
}

void Session::dump(std::size_t rule, const value::Records& past, const value::Records& records,
                   std::span<const std::int64_t> firings) {
  begin_now();
  dumps_[rule].feed(past, records, firings);
}

Totals Session::totals(std::size_t output) const {
  const auto& writer = streams_[output].writer;
  return writer ? writer->totals() : Totals{};
}

std::int64_t Session::index_offset(std::size_t output) const { return streams_[output].index_offset; }

std::string Session::location(std::size_t output) const {
  const std::string segments = setup_.outputs[output].retention ? segment_infix + std::string("*") : "";
  return claims_.data_location(output).path() + segments + (rotation_ ? rotation_->suffix() : "");
}

std::optional<std::int64_t> Session::archive_number() const {
  return rotation_ ? std::optional(rotation_->number()) : std::nullopt;
}

void check_setup(Setup setup) {
  setup = normalized(std::move(setup));
  if (setup.layout == Layout::labelled && !status_of(setup.directory)) return;
  const OutputClaims claims(setup);
  claims.check_replaceable();
  const EarlierResults earlier(setup, claims, [](const Diagnostic&) {});
  if (!setup.rotation.empty()) const Rotation rotation(claims, setup.archive_number);
}

} // namespace rql::storage
