// `rql new`: writes a plugin project from the installed templates.
//
// templates/cpp and templates/python hold what all kinds share, and templates/KIND the plugin and its test data.
// KIND/python has the plugin in Python, and any data that differ for it. @NAME@, @BUNDLE@ and @PREFIX@ are filled in,
// and a line that starts as in "@IF pass writer@" is kept for those kinds alone.
#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <map>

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
  /// The kind as the user has spelt it.
  std::string word;
  std::string name;
  bool in_python = false;
  /// The folder of the project, and the name of its bundle.
  std::string project;
};

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

/// The name goes into C++, CMake and RQL text, so it must be an identifier in all three.
void check_spelling(const std::string& name, std::string_view what) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || name.size() > 64 || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      !std::ranges::all_of(name, is_word))
    throw Error(Fault::usage, fmt::format("'{}' cannot name a {}", abridged(name), what), {},
                {"use a letter followed by at most 63 letters, digits and underscores, as in 'rate_budget'"});
}

bool is_pass(const std::string& kind) { return kind == "pass" || kind == "column-pass"; }

bool is_function(const std::string& kind) { return !is_pass(kind) && kind != "source" && kind != "writer"; }

bool is_taken(const NewArguments& arguments) {
  const pipeline::Deployment deployment;
  const auto& [kind, word, name, in_python, project] = arguments;
  if (is_pass(kind)) return std::ranges::count(deployment.all_passes(), name, &pipeline::Step::name) > 0;
  if (kind == "source") return deployment.readers().find("." + name) != nullptr;
  return kind == "writer" && deployment.writers().find("." + name) != nullptr;
}

void check_unclaimed(const NewArguments& arguments) {
  const auto& [kind, word, name, in_python, project] = arguments;
  if (is_function(kind) && !host::is_name(name))
    throw Error(Fault::usage, fmt::format("'{}' is a keyword, so a query could not call it", name));
  constexpr std::string_view python_words =
      " False None True and as assert async await break class continue def del elif else except finally for from "
      "global "
      "if import in is lambda nonlocal not or pass raise return rql try while with yield ";
  if (in_python && python_words.find(" " + name + " ") != std::string::npos)
    throw Error(Fault::usage, fmt::format("'{}' cannot name a function in Python", name));
  if (is_taken(arguments))
    throw Error(Fault::configuration,
                fmt::format("there is already a {} named '{}'", is_pass(kind) ? "pass" : word, name), {},
                {"start under another name; a manifest can then put a plugin in a bundled one's place"});
}

/// The text of each file, by its path within the project.
using ProjectFiles = std::map<fs::path, std::string>;

std::string filled_in(const fs::path& file, const NewArguments& arguments) {
  const std::string whole = SourceText::read(file, limits::query_bytes).text;
  std::string text;
  for (std::string_view rest = whole; !rest.empty();) {
    std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
    rest.remove_prefix(line.size());
    if (line.starts_with("@IF ")) {
      const std::size_t end = line.find('@', 1);
      if (fmt::format("{} ", line.substr(0, end)).find(" " + arguments.kind + " ") == std::string::npos) continue;
      line.remove_prefix(end + 1);
    }
    text += line;
  }
  text = replaced(replaced(text, "@NAME@", arguments.name), "@BUNDLE@", arguments.project);
  return replaced(text, "@PREFIX@", installation_prefix());
}

fs::path package_of(const NewArguments& arguments) { return arguments.in_python ? "rql_" + arguments.project : ""; }

/// A project in Python may hold several plugins, so there the data of each have a folder of their own.
ProjectFiles plugin_files(const NewArguments& arguments) {
  ProjectFiles files;
  const fs::path templates = pipeline::data_path("templates/" + arguments.kind);
  const auto add = [&](const fs::path& folder) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const fs::path name = replaced(entry.path().filename(), "NAME", arguments.name);
      if (!entry.is_regular_file() || (arguments.in_python && name.extension() == ".cpp")) continue;
      const bool is_code = !arguments.in_python || name.extension() == ".py";
      files[(is_code ? package_of(arguments) : fs::path("tests") / arguments.name) / name] =
          filled_in(entry.path(), arguments);
    }
  };
  add(templates);
  if (arguments.in_python) add(templates / "python");
  return files;
}

/// Of a project that exists, only the files that are named after the plugin.
void add_shared_files(const NewArguments& arguments, bool exists, ProjectFiles& files) {
  const fs::path templates = pipeline::data_path(arguments.in_python ? "templates/python" : "templates/cpp");
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(templates)) {
    const std::string path = entry.path().lexically_relative(templates);
    // pip compiles the templates that a wheel brings.
    if (entry.path().extension() == ".pyc") continue;
    if (!entry.is_regular_file() || (exists && path.find("NAME") == std::string::npos)) continue;
    const fs::path target = replaced(path, "NAME", arguments.name);
    files[target.filename() == "__init__.py" ? package_of(arguments) / target : target] =
        filled_in(entry.path(), arguments);
  }
}

std::string with_entry(std::string manifest, const NewArguments& arguments) {
  const auto& [kind, word, name, in_python, project] = arguments;
  const std::string key = fmt::format("\n{}:\n", is_pass(kind)       ? "insert"
                                                 : is_function(kind) ? "functions"
                                                                     : kind + "s");
  if (!manifest.ends_with('\n')) manifest += '\n';
  manifest.insert(0, "\n");
  if (manifest.find(key.substr(0, key.size() - 1)) == std::string::npos) manifest += key.substr(1);
  if (manifest.find(key) == std::string::npos)
    throw Error(Fault::io, fmt::format("cannot add to '{}' in the project's manifest", key.substr(1, key.size() - 3)),
                {}, {"put that key on a line of its own, with an entry on each line below"});
  return manifest
      .insert(manifest.find(key) + key.size(),
              fmt::format("  - {{library: ./{}{}}}\n", in_python ? name + ".py" : "lib" + name + ".so",
                          is_pass(kind) ? ", switch: " + name : ""))
      .substr(1);
}

void write_project(const NewArguments& arguments, bool may_exist) {
  const fs::path project = arguments.project;
  const fs::path manifest = package_of(arguments) / (arguments.project + ".yaml");
  const auto refuse_if_there = [](const fs::path& path) {
    if (fs::exists(fs::symlink_status(path))) throw Error(Fault::io, fmt::format("'{}' already exists", path.string()));
  };
  const bool exists = may_exist && fs::exists(project / manifest);
  if (!exists) refuse_if_there(project);

  ProjectFiles files = plugin_files(arguments);
  add_shared_files(arguments, exists, files);
  for (const auto& [path, text] : files) refuse_if_there(project / path);
  files[manifest] = with_entry(
      exists ? SourceText::read(project / manifest, limits::manifest_bytes).text
             : fmt::format("# The bundle that a manifest turns on with 'extends: [default, {}]'.", arguments.project),
      arguments);

  for (const auto& [path, text] : files) {
    fs::create_directories((project / path).parent_path());
    std::ofstream file(project / path, std::ios::binary);
    file << text;
    file.close();
    if (!file) throw io_error("write", (project / path).string());
  }
}

void scaffold(NewArguments arguments) {
  const bool may_exist = !arguments.project.empty();
  if (arguments.project.ends_with('/')) arguments.project.pop_back();
  if (!may_exist) arguments.project = arguments.name;
  // Messages keep the user's word, and the templates and the manifest have the other.
  arguments.word = arguments.kind;
  if (arguments.kind == "reader") arguments.kind = "source";
  check_spelling(arguments.name, "plugin");
  check_spelling(arguments.project, "project");
  check_unclaimed(arguments);
  try {
    write_project(arguments, may_exist);
  } catch (const fs::filesystem_error& error) {
    throw Error(Fault::io,
                fmt::format("cannot write the project: '{}': {}", error.path1().string(), error.code().message()));
  }
  if (arguments.in_python)
    return print_aside(fmt::format("Wrote the {0} '{1}' in {2}/rql_{2}/{1}.py. To test it:\n"
                                   "  cd {2} && python3 -m unittest discover tests\n"
                                   "Then give any command '--plugin rql_{2}/{1}.py'.\n",
                                   arguments.word, arguments.name, arguments.project));
  print_aside(fmt::format("Wrote the {0} '{1}'. To build and test it:\n"
                          "  cd {1} && cmake -B build && cmake --build build && ctest --test-dir build\n"
                          "Then give any command '--plugin build/lib{1}.so'.\n",
                          arguments.word, arguments.name));
}

} // namespace

void add_new_command(Command program) {
  const auto arguments = std::make_shared<NewArguments>();
  const Command command = program.subcommand("new", "Write a working plugin project, with a test, into NAME/");
  command.option("kind", arguments->kind, "The kind of plugin")
      .one_of({"pass", "column-pass", "function", "aggregate", "recurrence", "operator", "source", "reader", "writer"})
      .required();
  command.option("name", arguments->name, "Its name, and that of the new folder").value_name("NAME").required();
  const Option python = command.flag("--python", arguments->in_python, "Write it in Python, and not in C++");
  command.option("--into", arguments->project, "Add it to this project in Python, which is made if need be")
      .value_name("PROJECT")
      .needs(python);
  command.on_run([arguments] { scaffold(*arguments); });
}

} // namespace rql::cli
