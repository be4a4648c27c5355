// `rql plugins`: lists the passes, functions and source readers of a deployment.
#include <algorithm>

#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "core/cli/commands.hpp"
#include "core/cli/compiler_options.hpp"
#include "core/host/functions.hpp"
#include "core/host/names.hpp"
#include "core/host/readers.hpp"
#include "core/present/printable.hpp"

namespace rql::cli {
namespace {

using Names = std::vector<std::string>;

struct Row {
  std::string kind;
  std::string name;
  bool enabled = true;
  std::string library;
  std::string summary = {};
  /// What the table shows beside it: a pass's switch, a function's aliases or a reader's extensions.
  Names beside = {};
  /// Further keys of the JSON form.
  std::vector<std::pair<std::string, Names>> lists = {};
};

Names names_in(const char* const* list) {
  const std::span items = host::items_of(list);
  return {items.begin(), items.end()};
}

Names options_of(const RqlPass& pass) {
  Names names;
  for (const RqlOption* option : host::items_of(pass.options)) names.emplace_back(option->name);
  return names;
}

Names signatures_of(const RqlFunction& function) {
  Names signatures;
  for (const RqlOverload* overload : host::items_of(function.overloads)) {
    std::vector<std::string_view> parameters;
    for (const RqlType type : std::span(overload->parameters, overload->arity))
      parameters.push_back(name_of(Type{type}));
    signatures.push_back(fmt::format("({}) -> {}", fmt::join(parameters, ", "), name_of(Type{overload->result})));
  }
  return signatures;
}

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

std::vector<Row> rows_of(const pipeline::Deployment& deployment) {
  std::vector<Row> rows;
  for (const pipeline::Step& step : deployment.passes()) {
    const Names switches = step.switch_name.empty() ? Names{} : Names{step.switch_name};
    rows.push_back({"pass",
                    step.name,
                    step.enabled,
                    step.library,
                    text_of(step.pass->summary),
                    switches,
                    {{"switches", switches},
                     {"options", options_of(*step.pass)},
                     {"needs", names_in(step.pass->needs)},
                     {"establishes", names_in(step.pass->establishes)},
                     {"invalidates", names_in(step.pass->invalidates)}}});
  }
  for (const host::Function& function : deployment.functions().all()) {
    const Names aliases = names_in(function.descriptor->aliases);
    rows.push_back({"function",
                    function.name,
                    true,
                    function.library,
                    text_of(function.descriptor->summary),
                    aliases,
                    {{"aliases", aliases}, {"signatures", signatures_of(*function.descriptor)}}});
  }
  for (const host::Reader& reader : deployment.readers().all()) {
    const RqlSource& source = reader.descriptor();
    rows.push_back({"source",
                    source.name,
                    !reader.extensions.empty(),
                    reader.library,
                    text_of(source.summary),
                    reader.extensions,
                    {{"extensions", reader.extensions}}});
  }
  return rows;
}

std::string table(const std::vector<Row>& rows) {
  const auto label = [](const Row& row) {
    return present::printable(row.beside.empty() ? row.name
                                                 : fmt::format("{} ({})", row.name, fmt::join(row.beside, " ")));
  };
  std::size_t width = 0;
  for (const Row& row : rows) width = std::max(width, label(row).size());
  std::string text;
  for (const Row& row : rows)
    text += fmt::format("{:8}  {:{}}  {:3}  {}\n", row.kind, label(row), width, row.enabled ? "on" : "off",
                        present::printable(row.library));
  return text;
}

std::string json(const std::vector<Row>& rows) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer writer(buffer);
  const auto text = [&](const std::string& value) {
    writer.String((present::is_utf8(value) ? value : present::printable(value)).c_str());
  };
  writer.StartArray();
  for (const Row& row : rows) {
    writer.StartObject();
    for (const auto& [key, value] :
         {std::pair{"kind", row.kind}, {"name", row.name}, {"library", row.library}, {"summary", row.summary}}) {
      writer.Key(key);
      text(value);
    }
    writer.Key("enabled");
    writer.Bool(row.enabled);
    for (const auto& [key, values] : row.lists) {
      writer.Key(key.c_str());
      writer.StartArray();
      std::ranges::for_each(values, text);
      writer.EndArray();
    }
    writer.EndObject();
  }
  writer.EndArray();
  return std::string(buffer.GetString()) + '\n';
}

} // namespace

void add_plugins_command(Command program) {
  struct Arguments {
    std::string format = "table";
    CompilerOptions compiler;
  };
  const auto arguments = std::make_shared<Arguments>();
  const Command command = program.subcommand("plugins", "List the passes, functions and source readers");
  command.option("--format", arguments->format, "The form of the list").one_of({"table", "json"});
  arguments->compiler.add_to(command);
  command.on_run([arguments] {
    const std::vector<Row> rows = rows_of(arguments->compiler.deploy());
    print(arguments->format == "json" ? json(rows) : table(rows));
  });
}

} // namespace rql::cli
