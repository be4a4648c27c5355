// `rql plot`: takes a stored stream through the writer of SVG pictures.
#include <fcntl.h>
#include <unistd.h>

#include <fmt/format.h>
#include <rql/names.hpp>

#include "apps/common/console.hpp"
#include "apps/rql/artifact_options.hpp"
#include "apps/rql/commands.hpp"

namespace rql::cli {
namespace {

struct PlotArguments {
  ArtifactOptions artifact;
  std::string output;
  std::vector<std::string> fields;
  bool overlay = false;
  std::string title;
  std::int64_t width = 1000;

  host::WrittenOptions writer_options() const {
    host::WrittenOptions options{{"overlay", overlay ? "true" : "false"}, {"width", std::to_string(width)}};
    if (!fields.empty()) options.push_back({"fields", fmt::to_string(fmt::join(fields, ","))});
    if (!title.empty()) options.push_back({"title", title});
    return options;
  }
};

void check_names_no_other_format(const std::string& output) {
  for (const std::string_view extension : {".png", ".jpg", ".jpeg", ".pdf", ".gif"})
    if (lower_case(output).ends_with(extension))
      throw Error(Fault::usage, fmt::format("the picture is an SVG, so its name cannot end in {}", extension), {},
                  {"end it in .svg; rsvg-convert makes a PNG or a PDF of that"});
}

void plot(const PlotArguments& arguments) {
  const std::string& path = arguments.output;
  check_names_no_other_format(path);
  storage::Artifact artifact(arguments.artifact.address(), report);
  protect_files(artifact, path, "the picture");
  const storage::Positions range = arguments.artifact.range(artifact);
  if (range.size() == 0)
    throw Error(Fault::run, fmt::format("nothing to draw: stream '{}' has {} records, and none in the range",
                                        artifact.stream(), artifact.positions().size()));
  if (!arguments.artifact.interval(artifact))
    report({.severity = Severity::note,
            .message = fmt::format("the files of '{}' do not tell its interval, so the axis counts records",
                                   artifact.stream()),
            .help = {"for a time axis give it, as in --interval 1/360"}});

  const Clock clock = arguments.artifact.clock(artifact);
  run::Output output(run::bundled_writer("svg"), arguments.artifact.facts(artifact, range, clock, false),
                     {.writer_options = arguments.writer_options()}, nullptr, report);
  output.name_elements_by_subscript();
  // A pipe or a device cannot be replaced as a file is, so it takes the place of standard output.
  const std::optional<storage::FileStatus> status = storage::status_of(path);
  const bool is_device = path != "-" && status && !status->regular;
  if (is_device && ::dup2(storage::File(path, O_WRONLY).handle(), STDOUT_FILENO) < 0) throw io_error("open", path);
  if (is_device || path == "-")
    output.print_to(print);
  else
    output.write_to(path);
  arguments.artifact.write(artifact, output);
}

} // namespace

void add_plot_command(Command program) {
  const auto arguments = std::make_shared<PlotArguments>();
  const Command command = program.subcommand("plot", "Draw a stored stream as an SVG picture");
  arguments->artifact.add_to(command);
  command.option("-o,--output", arguments->output, "The picture, or - for standard output")
      .value_name("FILE")
      .required();
  command.option("--field", arguments->fields, "A field or a channel to draw; repeatable").value_name("NAME");
  command.flag("--overlay", arguments->overlay, "Draw all fields against one scale");
  command.option("--title", arguments->title, "The heading; by default the stream's name").value_name("TEXT");
  command.option("--width", arguments->width, "In pixels; 1000 by default").value_name("N").between(480, 10'000);
  command.on_run([arguments] { plot(*arguments); });
}

} // namespace rql::cli
