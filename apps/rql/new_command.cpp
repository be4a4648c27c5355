// `rql new`: writes a plugin project from one of the installed templates, with @NAME@ and @PREFIX@ filled in.
#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>

#include <fmt/core.h>

#include "apps/common/console.hpp"
#include "apps/rql/commands.hpp"
#include "core/base/installation.hpp"
#include "core/base/limits.hpp"
#include "core/host/functions.hpp"
#include "core/host/names.hpp"
#include "core/host/readers.hpp"
#include "core/host/writers.hpp"
#include "core/pipeline/compile.hpp"
#include "core/pipeline/installation.hpp"

namespace rql::cli {
namespace {

namespace fs = std::filesystem;

struct NewArguments {
  std::string kind;
  std::string name;
};

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

/// The name goes into C++, CMake and RQL text, so it must be an identifier in all three.
void check_spelling(const std::string& name) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || name.size() > 64 || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      !std::ranges::all_of(name, is_word))
    throw Error(Fault::usage, fmt::format("'{}' cannot name a plugin", abridged(name)), {},
                {"use a letter followed by at most 63 letters, digits and underscores, as in 'rate_budget'"});
}

bool is_pass(const std::string& kind) { return kind == "pass" || kind == "column-pass"; }

bool is_function(const std::string& kind) { return !is_pass(kind) && kind != "source" && kind != "writer"; }

bool is_taken(const NewArguments& arguments) {
  const pipeline::Deployment deployment;
  const auto& [kind, name] = arguments;
  if (is_pass(kind)) return std::ranges::count(deployment.all_passes(), name, &pipeline::Step::name) > 0;
  if (kind == "source") return deployment.readers().find("." + name) != nullptr;
  return kind == "writer" && deployment.writers().find("." + name) != nullptr;
}

void check_unclaimed(const NewArguments& arguments) {
  const auto& [kind, name] = arguments;
  if (is_function(kind) && !host::is_name(name))
    throw Error(Fault::usage, fmt::format("'{}' is a keyword, so a query could not call it", name));
  if (is_taken(arguments))
    throw Error(Fault::configuration,
                fmt::format("there is already a {} named '{}'", is_pass(kind) ? "pass" : kind, name), {},
                {"start under another name; a manifest can then put a plugin in a bundled one's place"});
}

void write_project(const fs::path& templates, const std::string& name) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(templates)) {
    if (!entry.is_regular_file()) continue;
    const fs::path target = fs::path(name) / replaced(entry.path().lexically_relative(templates), "NAME", name);
    const std::string text = SourceText::read(entry.path(), limits::query_bytes).text;
    fs::create_directories(target.parent_path());
    std::ofstream file(target, std::ios::binary);
    file << replaced(replaced(text, "@NAME@", name), "@PREFIX@", installation_prefix());
    file.close();
    if (!file) throw io_error("write", target.string());
  }
}

void scaffold(const NewArguments& arguments) {
  const std::string& name = arguments.name;
  check_spelling(name);
  check_unclaimed(arguments);
  try {
    if (fs::exists(fs::symlink_status(name))) throw Error(Fault::io, fmt::format("'{}' already exists", name));
    write_project(pipeline::data_path("templates/" + arguments.kind), name);
  } catch (const fs::filesystem_error& error) {
    throw Error(Fault::io,
                fmt::format("cannot write the project: '{}': {}", error.path1().string(), error.code().message()));
  }
  print_aside(fmt::format("Wrote the {0} '{1}'. To build and test it:\n"
                          "  cd {1} && cmake -B build && cmake --build build && ctest --test-dir build\n"
                          "Then give any command '--plugin build/lib{1}.so'.\n",
                          arguments.kind, name));
}

} // namespace

void add_new_command(Command program) {
  const auto arguments = std::make_shared<NewArguments>();
  const Command command = program.subcommand("new", "Write a working plugin project, with a test, into NAME/");
  command.option("kind", arguments->kind, "The kind of plugin")
      .one_of({"pass", "column-pass", "function", "aggregate", "recurrence", "operator", "source", "writer"})
      .required();
  command.option("name", arguments->name, "Its name, and that of the new folder").value_name("NAME").required();
  command.on_run([arguments] { scaffold(*arguments); });
}

} // namespace rql::cli
