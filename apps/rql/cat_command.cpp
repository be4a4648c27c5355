// `rql cat`: prints the records, the schema or the history of a stored stream, or exports it.

#include <fmt/core.h>

#include "apps/common/compiler_options.hpp"
#include "apps/common/console.hpp"
#include "apps/rql/artifact_options.hpp"
#include "apps/rql/commands.hpp"
#include "apps/rql/export_artifact.hpp"
#include "apps/rql/follow.hpp"
#include "apps/rql/shaping_options.hpp"
#include "core/present/about.hpp"
#include "core/present/records.hpp"

namespace rql::cli {
namespace {

struct CatArguments {
  ArtifactOptions artifact;
  ShapingOptions shaping;
  CompilerOptions compiler;
  std::optional<std::string> output;
  std::string format = "table";
  bool exact = false;
  bool schema = false;
  bool about = false;
  bool follow = false;

  present::RecordStyle style() const { return {present::record_format(format), exact}; }
};

/// Prints an artifact's records under one heading, however many calls they take.
class RecordListing {
public:
  RecordListing(const storage::Artifact& artifact, const CatArguments& arguments)
      : shaping_(arguments.shaping.shaping(true, false)), facts_(facts_of(artifact, arguments.artifact, shaping_.time)),
        origin_(arguments.artifact.origin()), origin_in_time_(arguments.artifact.origin_in_time(artifact)),
        printer_(artifact.stream(), artifact.schema(), arguments.style(),
                 shaping_.time ? std::optional(present::TimeColumn{facts_.interval, origin_in_time_ - origin_})
                               : std::nullopt) {
    if (shaping_.where)
      condition_.emplace(deployment_.emplace(arguments.compiler.deploy()), *shaping_.where, facts_, report);
  }

  void add(storage::Artifact& artifact, storage::Positions range) {
    const auto show = [&](value::Records records) {
      text_.clear();
      if (!std::exchange(started_, true)) {
        printer_.fit(records, origin_ + range.end - 1);
        text_ = printer_.header();
      }
      records.first += origin_in_time_;
      for (value::Records kept : condition_ ? condition_->select(records) : std::vector{records}) {
        kept.first += origin_ - origin_in_time_;
        printer_.append(text_, kept);
      }
      print(text_);
    };
    artifact.read(range, show);
    if (!started_) show({});
  }

private:
  run::Shaping shaping_;
  run::StreamFacts facts_;
  std::int64_t origin_;
  std::int64_t origin_in_time_;
  present::RecordPrinter printer_;
  std::optional<pipeline::Deployment> deployment_;
  std::optional<run::Condition> condition_;
  bool started_ = false;
  std::string text_;
};

void follow_records(const CatArguments& arguments) {
  std::optional<RecordListing> listing;
  follow(arguments.artifact, [&](storage::Artifact& artifact, storage::Positions range, bool is_new) {
    if (is_new) listing.emplace(artifact, arguments);
    listing->add(artifact, range);
  });
}

void print_about(const storage::Artifact& artifact, const CatArguments& arguments) {
  if (!artifact.label() || artifact.label()->about.empty())
    report({.severity = Severity::note,
            .message = fmt::format("the files of '{}' do not tell what produced it", artifact.stream()),
            .help = {"only 'rql run' keeps that, and release 1.0 did not"}});
  print(arguments.style().format == present::RecordFormat::jsonl ? present::about_json(artifact)
                                                                 : present::about_text(artifact));
}

/// The fields are themselves shown as records, and so come in every format.
void print_fields(const storage::Artifact& artifact, present::RecordStyle style) {
  std::size_t longest = 0;
  for (const value::Field& field : artifact.schema()) longest = std::max(longest, field.name.size());
  constexpr std::int64_t type_width = 8;
  const std::int64_t name_width = std::min<std::int64_t>(longest, 1024);
  const value::Schema columns{{"name", {Type::string, name_width}},
                              {"type", {Type::string, type_width}},
                              {"length", {Type::integer}},
                              {"count", {Type::integer}},
                              {"offset", {Type::integer}}};
  std::string rows;
  std::int64_t offset = 0;
  for (const value::Field& field : artifact.schema()) {
    const auto add_text = [&](std::string_view text, std::size_t width) {
      rows.append(text.substr(0, width)).append(width - std::min(width, text.size()), 0);
    };
    add_text(field.name, name_width);
    add_text(name_of(field.shape.type), type_width);
    for (const std::int64_t number : {field.shape.bytes(), field.count, offset})
      rows.append(reinterpret_cast<const char*>(&number), sizeof(std::int32_t));
    offset += field.count * field.shape.bytes();
  }
  const value::Records records{0, artifact.schema().size(), reinterpret_cast<const std::byte*>(rows.data())};
  present::RecordPrinter printer(artifact.stream(), columns, style);
  printer.fit(records, std::ssize(artifact.schema()));
  std::string text = printer.header();
  printer.append(text, records);
  print(text);
}

void print_schema(const storage::Artifact& artifact, present::RecordStyle style) {
  print_fields(artifact, style);
  if (style.format != present::RecordFormat::table || !artifact.has_data()) return;
  print(fmt::format("\nrecords   {}\nbytes     {} each\n", artifact.positions().size(),
                    value::record_bytes(artifact.schema())));
  if (const auto& timing = artifact.timing())
    print(fmt::format("interval  {}\norigin    {}\n", timing->interval.to_string(), timing->first));
}

} // namespace

void add_cat_command(Command program) {
  const auto arguments = std::make_shared<CatArguments>();
  const Command command = program.subcommand("cat", "Print or export a stored stream");
  arguments->artifact.add_to(command);
  const Option format =
      command.option("--format", arguments->format, "The form of the records").one_of(present::record_format_names());
  const Option exact = command.flag("--exact", arguments->exact, "Show a RATIONAL as n/d instead of as a decimal");
  const Option schema = command.flag("--schema", arguments->schema, "Print the fields instead of the records");
  const Option about =
      command.flag("--about", arguments->about, "Say what produced the stream instead").excludes(schema);
  const Option follow =
      command.flag("-f,--follow", arguments->follow, "Go on printing as a run writes").excludes(schema).excludes(about);
  const Option output =
      command.option("-o,--output", arguments->output, "Write a file instead, in the format of its extension")
          .value_name("FILE");
  for (const Option other : {format, exact, schema, about, follow}) output.excludes(other);
  arguments->shaping.add_to(command);
  arguments->compiler.add_to(command);
  command.on_run([arguments] {
    if (arguments->about && arguments->style().format == present::RecordFormat::csv)
      throw Error(Fault::usage, "--about has no CSV form", {}, {"use --format jsonl"});
    if (arguments->follow) return follow_records(*arguments);
    storage::Artifact artifact(arguments->artifact.address(), report);
    if (arguments->schema) return print_schema(artifact, arguments->style());
    if (arguments->about) return print_about(artifact, *arguments);
    if (arguments->output)
      return export_artifact(arguments->compiler.deploy(), artifact, arguments->artifact,
                             arguments->shaping.shaping(false, true), *arguments->output);
    RecordListing(artifact, *arguments).add(artifact, arguments->artifact.range(artifact));
  });
}

} // namespace rql::cli
