// Each file has a compilation and a run of its own, since a declaration may take its fields and its rate from the file.
// Workers write each file's part of a joined table to a scratch folder. The main thread waits for the files in the
// order of their names, shows what each has to say and joins its parts, so nothing depends on which worker was quicker.
#include "apps/rql/each_file.hpp"

#include <array>
#include <atomic>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <fstream>
#include <future>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include <fmt/core.h>
#include <glob.h>
#include <rql/names.hpp>

#include "apps/common/console.hpp"
#include "apps/common/process.hpp"
#include "apps/common/standard_output.hpp"
#include "apps/common/stop_signals.hpp"
#include "apps/rql/handover.hpp"
#include "apps/rql/joined_table.hpp"
#include "apps/rql/query_file.hpp"
#include "apps/rql/run_summary.hpp"
#include "apps/rql/shaping_options.hpp"
#include "core/base/cores.hpp"
#include "core/plan/streams.hpp"
#include "core/run/run.hpp"

namespace rql::cli {
namespace {

namespace fs = std::filesystem;

struct Inputs {
  std::string stream;
  std::vector<std::string> files;
};

/// A name that exists is no pattern, whatever brackets it has.
std::vector<std::string> files_matching(const std::string& pattern) {
  if (std::error_code ignored; fs::exists(pattern, ignored)) return {pattern};
  glob_t found{};
  ::glob(pattern.c_str(), GLOB_BRACE | GLOB_TILDE | GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  if (files.empty()) throw Error(Fault::io, fmt::format("--each: no file matches '{}'", abridged(pattern)));
  return files;
}

Inputs inputs_of(const EachFile& task) {
  Inputs inputs;
  std::set<std::string> files;
  for (const host::WrittenOption& pair : parse_pairs(task.patterns, "--each", "STREAM=PATTERN, as in s='night*.edf'")) {
    if (!files.empty() && pair.name != inputs.stream)
      throw Error(Fault::usage, fmt::format("--each names both '{}' and '{}'", inputs.stream, pair.name), {},
                  {fmt::format("for a file that goes with each, write --source {}='{{}}.csv'", pair.name)});
    inputs.stream = pair.name;
    for (std::string& file : files_matching(pair.text)) files.insert(std::move(file));
  }
  if (task.overrides.sources.contains(inputs.stream))
    throw Error(Fault::usage, fmt::format("both --source and --each give '{}' a file", inputs.stream));
  inputs.files.assign(files.begin(), files.end());
  return inputs;
}

bool has_stem(const std::string& path) { return path.find("{}") != std::string::npos; }

std::string with_stem(std::string path, const std::string& file) {
  const std::string stem = fs::path(file).stem();
  for (std::size_t at = 0; (at = path.find("{}", at)) != std::string::npos; at += stem.size())
    path.replace(at, 2, stem);
  return path;
}

/// What tells a diagnostic from others.
std::string said_in(const Diagnostic& diagnostic) {
  const Place& place = diagnostic.place;
  const std::string_view about = diagnostic.severity == Severity::note ? std::string_view() : place.file;
  return fmt::format("{}:{}:{} {}", about, place.line, place.column, diagnostic.message);
}

class ScratchFolder {
public:
  ScratchFolder() {
    const char* const chosen = std::getenv("TMPDIR");
    const std::string parent = chosen != nullptr && *chosen != '\0' ? chosen : P_tmpdir;
    path_ = parent + "/rql-XXXXXX";
    if (::mkdtemp(path_.data()) == nullptr) throw io_error("create a temporary folder in", parent);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

private:
  std::string path_;
};

class PrintedFile final : public run::TextDestination {
public:
  explicit PrintedFile(const std::string& path) : file_(path) {}

  void write(std::string_view text) override { file_.append(text); }
  bool is_closed() const override { return false; }
  std::int64_t finish() override {
    file_.commit();
    return 0;
  }

private:
  storage::Replacement file_;
};

class Batch {
public:
  Batch(const EachFile& task, const pipeline::Deployment& deployment)
      : task_(task), deployment_(deployment), inputs_(inputs_of(task)), query_(read_query(task.query)),
        outcomes_(inputs_.files.size()) {
    // A mistake in the query is no fault of any file.
    const QueryFile first =
        open_query(query_, deployment, overrides_for(inputs_.files.front()), [](const Diagnostic&) {});
    protect_inputs(first.plan);
    settle_handover(deployment, first.plan, inputs_.files, task.exported);
    for (const run::ExportOrder& order : task.exported)
      if (!has_stem(order.path)) add_table(order.stream, order.path, format_of(order.path), false);
    for (const std::string& stream : task.printed)
      add_table(stream, fmt::format("{}/printed-{}", scratch_.path(), tables_.size()), printed_format(), true);
  }

  void run() {
    allow_many_open_files();
    const StopSignals signals(control_);
    const std::size_t failures = run_files();
    const std::size_t files = inputs_.files.size();
    if (failures < files) publish(files - failures);
    if (failures > 0) throw Error(Fault::run, fmt::format("{} of {} failed", failures, counted(files, "file")));
  }

private:
  using Format = JoinedTable::Format;
  using FutureSummary = std::shared_future<run::Summary>;

  struct Table {
    std::string stream;
    std::string path;
    bool is_printed;
    std::unique_ptr<JoinedTable> joined;
  };

  struct Outcome {
    std::vector<Diagnostic> warnings;
    std::promise<run::Summary> summary;
  };

  syntax::Overrides overrides_for(const std::string& file) const {
    syntax::Overrides overrides = task_.overrides;
    for (auto& [stream, path] : overrides.sources) path = with_stem(path, file);
    overrides.sources[inputs_.stream] = file;
    return overrides;
  }

  /// A run protects only its own sources, and knows nothing of the joined tables.
  void protect_inputs(const plan::Plan& plan) const {
    const auto place = [](const std::string& path) {
      std::error_code ignored;
      return fs::weakly_canonical(fs::absolute(path), ignored);
    };
    std::set<fs::path> read{place(task_.query)};
    for (const plan::NodeId node : plan.operands(plan.root()))
      if (plan.kind(node) == Kind::source && plan.has(node, Key::path))
        read.insert(place(std::string(plan.text(node, Key::path))));
    for (const std::string& file : inputs_.files)
      for (const auto& [stream, path] : overrides_for(file).sources) read.insert(place(path));

    std::set<fs::path> written;
    for (const run::ExportOrder& order : task_.exported) {
      deployment_.writers().choose(order.path);
      for (const std::string& file : std::span(inputs_.files).first(has_stem(order.path) ? inputs_.files.size() : 1)) {
        const std::string path = with_stem(order.path, file);
        if (read.contains(place(path)))
          throw Error(Fault::usage, fmt::format("the export would replace '{}', which is one of the inputs", path), {},
                      {"export to another folder, or narrow the pattern"});
        if (!written.insert(place(path)).second)
          throw Error(Fault::usage, fmt::format("two exports would write '{}'", path));
      }
    }
  }

  Format format_of(const std::string& path) const {
    const std::string& writer = deployment_.writers().choose(path).name;
    if (writer == "jsonl") return Format::jsonl;
    if (writer == "csv") return lower_case(path).ends_with(".tsv") ? Format::tsv : Format::csv;
    const fs::path each = fs::path(path).replace_filename("{}").concat(fs::path(path).extension().string());
    throw Error(Fault::usage, fmt::format("'{}' cannot hold the results of several files", path), {},
                {fmt::format("export to a CSV or JSON Lines file, or to '{}' for an output for each", each.string())});
  }

  Format printed_format() const {
    return task_.style.format == "csv" ? Format::csv : task_.style.format == "jsonl" ? Format::jsonl : Format::aligned;
  }

  void add_table(const std::string& stream, const std::string& path, Format format, bool is_printed) {
    const std::size_t width = std::ranges::max(inputs_.files, {}, &std::string::size).size();
    tables_.push_back(
        {stream, path, is_printed, std::make_unique<JoinedTable>(format, path, std::max<std::size_t>(width, 4))});
  }

  /// Where one file's part of a table waits. Its extension chooses the writer.
  std::string piece(std::size_t file, const Table& table) const {
    return fmt::format("{}/{}-{}-{}", scratch_.path(), file, &table - tables_.data(),
                       fs::path(table.path).filename().string());
  }

  /// On a worker's thread.
  run::Summary run_file(std::size_t number, std::int64_t threads, run::Control& control) {
    const std::string& file = inputs_.files[number];
    std::mutex mutex;
    const Report keep = [&](const Diagnostic& warning) {
      const std::scoped_lock lock(mutex);
      outcomes_[number].warnings.push_back(warning);
    };
    QueryFile query = open_query(query_, deployment_, overrides_for(file), keep);
    query.range.like_fields = pipeline::LikeFields::kept;
    require_finished(pipeline::run_passes(deployment_, query.plan, query.range, keep), task_.query);

    run::Options options = task_.options;
    options.storing.reset();
    options.threads = threads;
    run::Exporting exporting{{}, task_.shaping};
    for (const run::ExportOrder& order : task_.exported)
      if (has_stem(order.path)) exporting.orders.push_back({order.stream, with_stem(order.path, file)});
    std::deque<PrintedFile> printed;
    std::deque<run::PrintSink> printers;
    for (const Table& table : tables_)
      if (table.is_printed) {
        options.sinks.push_back(&printers.emplace_back(query.plan, deployment_, std::vector{table.stream}, task_.style,
                                                       task_.shaping, false, printed.emplace_back(piece(number, table)),
                                                       keep));
      } else {
        exporting.orders.push_back({table.stream, piece(number, table)});
      }
    std::optional<run::ExportSink> exporter;
    if (!exporting.orders.empty()) options.sinks.push_back(&exporter.emplace(query.plan, deployment_, exporting, keep));
    return run::run(query.plan, deployment_, options, keep, control);
  }

  /// Gives the number of files that failed.
  std::size_t run_files() {
    const std::size_t files = inputs_.files.size();
    const std::int64_t threads = threads_for(task_.options.threads);
    const std::int64_t count = std::min<std::int64_t>(threads, files);
    std::vector<FutureSummary> summaries;
    for (Outcome& outcome : outcomes_) summaries.push_back(outcome.summary.get_future());

    std::atomic<std::size_t> next = 0;
    const auto work = [&](const std::stop_token& token) {
      run::Control control;
      const std::stop_callback on_stop(token, [&] { control.stop(); });
      for (std::size_t number = 0; !token.stop_requested() && (number = next++) < files;) try {
          outcomes_[number].summary.set_value(run_file(number, threads / count, control));
        } catch (...) {
          outcomes_[number].summary.set_exception(std::current_exception());
        }
    };
    // Leaving this function in any way stops them.
    std::vector<std::jthread> workers;
    while (std::ssize(workers) < count) workers.emplace_back(work);

    refuse_faulty_plan(summaries);
    std::size_t failures = 0;
    for (std::size_t number = 0; number < files; ++number) failures += take(number, awaited(summaries, number)) ? 0 : 1;
    return failures;
  }

  const FutureSummary& awaited(std::span<const FutureSummary> summaries, std::size_t number) const {
    do
      if (control_.is_stopped())
        throw Error(Fault::run, fmt::format("stopped after {} of {}, so no joined table was written", number,
                                            counted(summaries.size(), "file")));
    while (summaries[number].wait_for(std::chrono::milliseconds(50)) != std::future_status::ready);
    return summaries[number];
  }

  /// Whether a plan compiles may depend on the file, by its fields or its rate. If all files are refused in the same
  /// words, the fault is the plan's own, and is told once.
  void refuse_faulty_plan(std::span<const FutureSummary> summaries) const {
    std::optional<Error> first;
    for (std::size_t number = 0; number < summaries.size(); ++number) try {
        awaited(summaries, number).get();
        return;
      } catch (const Error& error) {
        if (error.fault() == Fault::io || error.fault() == Fault::run) return;
        if (!first) first = error;
        if (!std::ranges::equal(error.diagnostics(), first->diagnostics(), {}, said_in, said_in)) return;
      }
    throw Error(*first);
  }

  /// Shows what became of a file, and joins its tables to those before. False if it failed.
  bool take(std::size_t number, const FutureSummary& outcome) {
    const std::string& file = inputs_.files[number];
    for (const Diagnostic& warning : outcomes_[number].warnings) show(warning, file);
    run::Summary summary;
    try {
      summary = outcome.get();
      for (const Table& table : tables_) table.joined->check(piece(number, table));
    } catch (const Error& error) {
      for (const Diagnostic& each : error.diagnostics()) show(each, file);
      return false;
    }
    for (const Table& table : tables_) {
      table.joined->add(file, piece(number, table));
      fs::remove(piece(number, table));
    }
    std::erase_if(summary.exported, [&](const auto& each) { return each.path.starts_with(scratch_.path()); });
    show_summary(summary, {}, file + ": ");
    return true;
  }

  /// What is said of the query would be the same for every file. So a warning comes once, and an error's details too.
  /// So does a note on how a file was read.
  void show(Diagnostic diagnostic, const std::string& file) {
    const bool is_new = said_.insert(said_in(diagnostic)).second;
    if (!is_new && diagnostic.severity != Severity::error) return;
    if (!is_new) diagnostic = {.message = diagnostic.message};
    if (diagnostic.place.file != file) diagnostic.message = fmt::format("with '{}': {}", file, diagnostic.message);
    report(diagnostic);
  }

  void publish(std::size_t files) {
    run::Summary summary;
    for (const Table& table : tables_) {
      table.joined->commit();
      if (!table.is_printed) summary.exported.push_back({table.stream, table.joined->records(), table.path});
    }
    print_tables();
    show_summary(summary, {}, counted(files, "file") + ": ");
  }

  void print_tables() {
    StandardOutput output(control_);
    std::array<char, 1 << 16> buffer;
    bool is_first = true;
    for (const Table& table : tables_) {
      if (!table.is_printed) continue;
      if (!std::exchange(is_first, false) && printed_format() != Format::jsonl) output.write("\n");
      if (task_.printed.size() > 1 && printed_format() == Format::aligned) output.write(table.stream + ":\n");
      std::ifstream in(table.path, std::ios::binary);
      while (!output.is_closed() && in.read(buffer.data(), buffer.size()).gcount() > 0)
        output.write({buffer.data(), static_cast<std::size_t>(in.gcount())});
    }
  }

  const EachFile& task_;
  const pipeline::Deployment& deployment_;
  const Inputs inputs_;
  const SourceText query_;
  const ScratchFolder scratch_;
  std::vector<Table> tables_;
  /// By file.
  std::vector<Outcome> outcomes_;
  std::set<std::string> said_;
  run::Control control_;
};

} // namespace

void run_on_each_file(const EachFile& task, const pipeline::Deployment& deployment) {
  if (task.exported.empty() && task.printed.empty())
    throw Error(Fault::usage, "--each stores nothing, so the run would have no result", {},
                {"add --export STREAM=all.csv, or --print STREAM"});
  Batch(task, deployment).run();
}

} // namespace rql::cli
