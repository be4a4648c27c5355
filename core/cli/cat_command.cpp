// `rql cat`: prints the records or the schema of a stored stream.

#include <fmt/core.h>

#include "core/cli/artifact_options.hpp"
#include "core/cli/commands.hpp"
#include "core/cli/console.hpp"
#include "core/present/records.hpp"

namespace rql::cli {
namespace {

struct CatArguments {
  ArtifactOptions artifact;
  std::string format = "table";
  bool exact = false;
  bool schema = false;

  present::RecordStyle style() const { return {present::record_format(format), exact}; }
};

void print_records(storage::Artifact& artifact, const CatArguments& arguments) {
  const storage::Positions range = arguments.artifact.range(artifact);
  const std::int64_t origin = arguments.artifact.origin();
  present::RecordPrinter printer(artifact.stream(), artifact.schema(), arguments.style());
  bool started = false;
  std::string text;
  const auto show = [&](value::Records records) {
    records.first += origin;
    text.clear();
    if (!std::exchange(started, true)) {
      printer.fit(records, origin + range.end - 1);
      text = printer.header();
    }
    printer.append(text, records);
    print(text);
  };
  artifact.read(range, show);
  if (!started) show({});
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
  const Command command = program.subcommand("cat", "Print a stored stream");
  arguments->artifact.add_to(command);
  command.option("--format", arguments->format, "The form of the records").one_of(present::record_format_names());
  command.flag("--exact", arguments->exact, "Show a RATIONAL as n/d instead of as a decimal");
  command.flag("--schema", arguments->schema, "Print the fields instead of the records");
  command.on_run([arguments] {
    storage::Artifact artifact(arguments->artifact.address(), report);
    if (arguments->schema) return print_schema(artifact, arguments->style());
    print_records(artifact, *arguments);
  });
}

} // namespace rql::cli
