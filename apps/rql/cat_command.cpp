// `rql cat`: prints the records, the schema or the history of a stored stream, or exports it.

#include <fmt/core.h>

#include "apps/common/compiler_options.hpp"
#include "apps/common/console.hpp"
#include "apps/rql/artifact_options.hpp"
#include "apps/rql/commands.hpp"
#include "apps/rql/follow.hpp"
#include "apps/rql/shaping_options.hpp"
#include "core/present/about.hpp"
#include "core/run/printing.hpp"

namespace rql::cli {
namespace {

struct CatArguments {
  ArtifactOptions artifact;
  ShapingOptions shaping;
  CompilerOptions compiler;
  std::optional<std::string> output;
  run::PrintStyle style;
  bool schema = false;
  bool about = false;
  bool follow = false;
};

void print_records(const CatArguments& arguments) {
  const ArtifactOptions& options = arguments.artifact;
  const run::Shaping shaping = arguments.style.applied_to(arguments.shaping.shaping(true, false));
  const auto deployment =
      shaping.where ? std::make_unique<pipeline::Deployment>(arguments.compiler.choices()) : nullptr;
  Clock clock;
  std::optional<run::Output> output;
  const auto show = [&](storage::Artifact& artifact, storage::Positions range, bool is_new) {
    clock = options.clock(artifact);
    if (is_new)
      output
          .emplace(run::bundled_writer(arguments.style.format), options.facts(artifact, range, clock, shaping.time),
                   shaping, deployment.get(), report)
          .print_to(print);
    run::replay(artifact, range, options.origin(artifact), *output);
  };
  if (arguments.follow) return follow(options, show);
  storage::Artifact artifact(options.address(), report);
  show(artifact, options.range(artifact), true);
}

void export_records(storage::Artifact& artifact, const CatArguments& arguments) {
  const ArtifactOptions& options = arguments.artifact;
  const std::string& path = *arguments.output;
  protect_files(artifact, path, "the export");
  const pipeline::Deployment deployment = arguments.compiler.deploy();
  const Clock clock = options.clock(artifact);
  run::Output output(deployment.writers().choose(path), options.facts(artifact, options.range(artifact), clock, true),
                     arguments.shaping.shaping(false, true), &deployment, report);
  output.write_to(path);
  options.write(artifact, output);
}

void print_about(const storage::Artifact& artifact, const CatArguments& arguments) {
  if (!artifact.label() || artifact.label()->about.empty())
    report({.severity = Severity::note,
            .message = fmt::format("the files of '{}' do not tell what produced it", artifact.stream()),
            .help = {"only 'rql run' keeps that, and release 1.0 did not"}});
  print(arguments.style.format == "jsonl" ? present::about_json(artifact) : present::about_text(artifact));
}

/// The fields are themselves shown as records, and so come in every format.
void print_fields(const storage::Artifact& artifact, const run::PrintStyle& style) {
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
  run::Output output(
      run::bundled_writer(style.format),
      {.name = artifact.stream(), .schema = columns, .interval = 0, .end = std::ssize(artifact.schema())}, {}, nullptr,
      report);
  run::Output::Draft draft(columns);
  output.print_to(print);
  output.open(records);
  output.prepare(records, draft);
  output.take(records, draft);
}

void print_schema(const storage::Artifact& artifact, const run::PrintStyle& style) {
  print_fields(artifact, style);
  if (style.format != "table" || !artifact.has_data()) return;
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
      command.option("--format", arguments->style.format, "The form of the records").one_of(run::PrintStyle::formats);
  const Option exact =
      command.flag("--exact", arguments->style.exact, "Show a RATIONAL as n/d instead of as a decimal");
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
    if (arguments->about && arguments->style.format == "csv")
      throw Error(Fault::usage, "--about has no CSV form", {}, {"use --format jsonl"});
    if (!arguments->schema && !arguments->about && !arguments->output) return print_records(*arguments);
    storage::Artifact artifact(arguments->artifact.address(), report);
    if (arguments->schema) return print_schema(artifact, arguments->style);
    if (arguments->about) return print_about(artifact, *arguments);
    export_records(artifact, *arguments);
  });
}

} // namespace rql::cli
