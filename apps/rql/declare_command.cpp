// `rql declare`: prints the DECLARE statements that suit a recording.
#include <algorithm>

#include "apps/common/compiler_options.hpp"
#include "apps/rql/commands.hpp"
#include "apps/rql/shaping_options.hpp"
#include "core/host/recording.hpp"

namespace rql::cli {
namespace {

struct DeclareArguments {
  std::string path;
  std::vector<std::string> options;
  CompilerOptions compiler;
};

[[noreturn]] void refuse_extension(const host::Readers& readers, const std::string& path) {
  throw Error(Fault::io, "no source reader claims this file's extension", {path},
              {"the readers claim: " + readers.extensions(),
               "for a table in text under another name, add --with format=csv",
               "a plain text or binary source says nothing of its fields, so write its DECLARE by hand"});
}

/// A reader offers its options as a query spells them, which is not how this command takes them.
std::vector<host::Declaration> describe(const host::Reader& reader, const std::string& path,
                                        const host::WrittenOptions& with, const Report& on_remark) {
  try {
    return host::describe(reader, path, with, on_remark);
  } catch (const Error& error) {
    std::vector<Diagnostic> problems = error.diagnostics();
    std::vector<std::string>& help = problems.front().help;
    if (std::ranges::any_of(help, [](const std::string& line) { return line.find("WITH (") != std::string::npos; }))
      help.emplace_back("to choose here, ask again with each option as --with NAME=VALUE");
    throw Error(error.fault(), std::move(problems));
  }
}

void declare(const DeclareArguments& arguments) {
  const std::string& path = arguments.path;
  if (path.find_first_of("\r\n") != std::string::npos)
    throw Error(Fault::io, "a query cannot name a file whose path holds a line break");
  const pipeline::Deployment deployment = arguments.compiler.deploy();
  const host::WrittenOptions with = parse_with(arguments.options, "NAME=VALUE, as in skip=2");
  const host::Reader* const reader = deployment.readers().choose({"", {}, 0, path, "", with});
  if (reader == nullptr) refuse_extension(deployment.readers(), path);

  std::vector<Diagnostic> remarks;
  bool has_interval = true;
  for (host::Declaration& declaration :
       cli::describe(*reader, path, with, [&](const Diagnostic& remark) { remarks.push_back(remark); })) {
    has_interval &= declaration.interval != 0;
    if (declaration.interval == 0) declaration.interval = 1;
    print(declaration.to_string() + "\n");
  }
  for (const Diagnostic& remark : remarks) report(remark);
  if (!has_interval)
    report({.severity = Severity::note,
            .place = {path},
            .message = "no sampling rate was found in the file, so the interval is written as 1 second",
            .help = {"put in the true one, such as 1/100 for 100 records a second"}});
}

} // namespace

void add_declare_command(Command program) {
  const auto arguments = std::make_shared<DeclareArguments>();
  const Command command = program.subcommand("declare", "Print the DECLARE statement for a recording");
  command.option("file", arguments->path, "A CSV, TSV, WAV, FLAC, EDF or .npy file, a WFDB header, or a stored stream")
      .value_name("FILE")
      .required();
  command.option("--with", arguments->options, "An option of the reader, as in skip=2; may be repeated")
      .value_name("NAME=VALUE");
  arguments->compiler.add_to(command);
  command.on_run([arguments] { declare(*arguments); });
}

} // namespace rql::cli
