#include "core/storage/session.hpp"

#include <csignal>
#include <deque>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/storage/artifact_writer.hpp"
#include "core/storage/dump_writer.hpp"
#include "core/storage/extended_attributes.hpp"
#include "core/storage/names.hpp"
#include "core/storage/rotation.hpp"
#include "core/storage/schema_check.hpp"

namespace rql::storage {
namespace {

/// Each takes two handles, of the 1,024 that a process commonly gets.
constexpr std::size_t most_outputs_kept_open = 128;

Setup without_idle_retention(Setup setup) {
  for (Output& output : setup.outputs)
    if (!has_segments(output.profile)) output.retention.reset();
  return setup;
}

/// Makes a write past `ulimit -f` fail like any other. Unlike SIG_IGN, a handler is not passed on to commands.
void survive_file_size_limit() {
  std::signal(SIGXFSZ, [](int) {});
}

} // namespace

class Session::State {
public:
  State(Setup given, const Report& report) : setup(without_idle_retention(std::move(given))), claims(setup) {
    survive_file_size_limit();
    claims.lock();
    recover(setup.directory);
    claims.check_replaceable();
    check_schemas(report);
    if (!setup.rotation.empty()) rotation.emplace(claims);

    // A run in place starts with a transaction too, so that old data is never seen with a new descriptor or index.
    if (setup.outputs.empty() && setup.declarations.empty() && setup.dumps.empty() && !rotation) return;
    transaction.emplace(setup.directory);
    clear_old_files();
    create_files();
    if (setup.publishing == Publishing::in_place) publish();
    open_writers();
  }

  void commit() {
    for (const auto& writer : writers)
      if (writer) writer->finish();
    for (const Declaration& declaration : setup.declarations) {
      if (!declaration.disposable) continue;
      remove_file(destination(setup.directory).path(declaration.stream + descriptor_suffix));
      if (transaction) transaction->remove(setup.directory, declaration.stream + descriptor_suffix);
    }
    if (rotation && setup.publishing == Publishing::in_place) rotation->end(transaction.emplace(setup.directory));
    if (transaction) publish();
  }

  const Setup setup;
  OutputClaims claims;
  std::optional<Rotation> rotation;
  std::optional<Transaction> transaction;
  /// None for an output in memory.
  std::vector<std::unique_ptr<ArtifactWriter>> writers;
  std::deque<DumpWriter> dumps;

private:
  std::string descriptor_path(const std::string& stream) const {
    return joined(setup.directory, stream + descriptor_suffix);
  }

  void check_schemas(const Report& report) const {
    std::vector<Diagnostic> mismatches;
    const auto check = [&](const auto& stream, const std::string& path) {
      if (std::ssize(mismatches) == limits::messages) return;
      if (auto found = schema_mismatch(path, describe(stream), !setup.rotation.empty()))
        mismatches.push_back(std::move(*found));
    };
    for (const Declaration& declaration : setup.declarations) check(declaration, descriptor_path(declaration.stream));
    for (std::size_t i = 0; i < setup.outputs.size(); ++i) {
      const Output& output = setup.outputs[i];
      check(output, descriptor_path(output.stream));
      if (output.file.empty() || output.profile == Profile::memory) continue;
      // A FILE clause may name the data of a stream that another plan stored.
      const FileLocation data = claims.data_location(i);
      const FileLocation foreign{data.directory, data.name + descriptor_suffix};
      if (status_of(data.path()) && claims.is_free(foreign)) check(output, foreign.path());
    }
    if (mismatches.empty()) return;
    if (!setup.overwrite) throw Error(Fault::plan, std::move(mismatches));
    if (const std::vector<FileLocation> archives = claims.archives(); !archives.empty())
      report({.severity = Severity::warning,
              .message = fmt::format("archives such as '{}' may not fit the new descriptors", archives.front().path()),
              .help = {mismatches.front().message, mismatches.front().help.front()}});
  }

  void clear_old_files() {
    if (rotation) return rotation->begin(*transaction);
    for (const FileLocation& file : claims.data_files()) transaction->remove(file.directory, file.name);
    for (const Output& output : setup.outputs) {
      if (output.profile != Profile::memory || !status_of(descriptor_path(output.stream))) continue;
      for (const char* suffix : {"", index_suffix, corrections_suffix, index_corrections_suffix})
        if (const FileLocation file{setup.directory, output.stream + suffix}; claims.is_free(file))
          transaction->remove(file.directory, file.name);
    }
  }

  void create_files() {
    for (const Declaration& declaration : setup.declarations)
      create_descriptor(declaration.stream, describe(declaration), {});
    for (std::size_t i = 0; i < setup.outputs.size(); ++i) {
      const Output& output = setup.outputs[i];
      create_descriptor(output.stream, describe(output), output.file);
      if (output.profile != Profile::memory)
        create_empty_artifact(output, data_destination(i), claims.data_location(i).name);
    }
  }

  void create_descriptor(const std::string& stream, const Descriptor& descriptor, const std::string& data_file) {
    File file = destination(setup.directory).create(stream + descriptor_suffix);
    file.write_at(0, text_of(descriptor));
    if (!data_file.empty()) set_data_file_attribute(file, data_file);
    file.close();
  }

  void open_writers() {
    const ArtifactWriter::Mode mode{setup.publishing, setup.outputs.size() <= most_outputs_kept_open};
    writers.resize(setup.outputs.size());
    for (std::size_t i = 0; i < writers.size(); ++i)
      if (const Output& output = setup.outputs[i]; output.profile != Profile::memory)
        writers[i] = std::make_unique<ArtifactWriter>(output, data_destination(i), claims.data_location(i).name, mode);
    for (const DumpRule& rule : setup.dumps) dumps.emplace_back(rule, destination(setup.directory));
  }

  Destination destination(const std::string& directory) {
    return {directory, transaction ? transaction->staging(directory) : directory};
  }

  Destination data_destination(std::size_t output) {
    Destination data = destination(claims.data_location(output).directory);
    if (rotation && setup.publishing == Publishing::staged) data.suffix = rotation->suffix();
    return data;
  }

  void publish() {
    transaction->commit();
    transaction.reset();
  }
};

Session::Session(Setup setup, const Report& report) : state_(std::make_unique<State>(std::move(setup), report)) {}

Session::~Session() = default;

void Session::write(std::size_t output, const value::Records& records) {
  if (const auto& writer = state_->writers[output]) writer->write(records);
}

void Session::dump(std::size_t rule, const value::Records& records, std::span<const std::int64_t> firings) {
  state_->dumps[rule].feed(records, firings);
}

void Session::commit() { state_->commit(); }

Totals Session::totals(std::size_t output) const {
  const auto& writer = state_->writers[output];
  return writer ? writer->totals() : Totals{};
}

std::string Session::location(std::size_t output) const {
  const std::string segments = state_->setup.outputs[output].retention ? segment_infix + std::string("*") : "";
  return state_->claims.data_location(output).path() + segments + (state_->rotation ? state_->rotation->suffix() : "");
}

} // namespace rql::storage
