// `rql plot`: draws a stored stream as an SVG picture.
#include <cstdio>

#include <fmt/core.h>
#include <rql/names.hpp>

#include "apps/common/console.hpp"
#include "apps/rql/artifact_options.hpp"
#include "apps/rql/commands.hpp"
#include "core/present/heat_map.hpp"
#include "core/present/plot.hpp"

namespace rql::cli {
namespace {

/// As many as there are colours.
constexpr std::size_t most_traces_by_default = 8;

struct PlotArguments {
  ArtifactOptions artifact;
  std::string output;
  std::vector<std::string> fields;
  present::PlotStyle style;
};

std::vector<present::Trace> named_traces(const storage::Artifact& artifact, const std::vector<std::string>& names) {
  const std::vector<present::Trace> all = present::traces_of(artifact.schema());
  std::vector<present::Trace> chosen;
  for (const std::string& name : names) {
    const std::size_t before = chosen.size();
    for (const present::Trace& trace : all)
      if (trace.name == name || trace.name.starts_with(name + "[")) chosen.push_back(trace);
    if (chosen.size() > before) continue;
    std::vector<std::string_view> known;
    known.reserve(all.size());
    for (const present::Trace& trace : all) known.push_back(trace.name);
    std::vector<std::string> help = did_you_mean(name, known);
    help.emplace_back("'rql cat --schema' lists the fields");
    throw Error(Fault::run, fmt::format("stream '{}' has no numeric field '{}'", artifact.stream(), abridged(name)), {},
                help);
  }
  return chosen;
}

std::vector<present::Trace> first_traces(const storage::Artifact& artifact) {
  std::vector<present::Trace> traces = present::traces_of(artifact.schema());
  if (traces.empty())
    throw Error(Fault::run, fmt::format("stream '{}' has no numeric field to draw", artifact.stream()));
  if (traces.size() > most_traces_by_default) {
    report({.severity = Severity::note,
            .message = fmt::format("drawing the first {} of {} fields", most_traces_by_default, traces.size()),
            .help = {"choose others with --field"}});
    traces.resize(most_traces_by_default);
  }
  return traces;
}

void save(const std::string& path, const std::string& picture) {
  if (path == "-") return print(picture);
  std::FILE* file = std::fopen(path.c_str(), "we");
  if (!file) throw io_error("create", path);
  const bool written = std::fwrite(picture.data(), picture.size(), 1, file) == 1;
  if (std::fclose(file) != 0 || !written) throw io_error("write", path);
}

void check_names_no_other_format(const std::string& output) {
  for (const std::string_view extension : {".png", ".jpg", ".jpeg", ".pdf", ".gif"})
    if (lower_case(output).ends_with(extension))
      throw Error(Fault::usage, fmt::format("the picture is an SVG, so its name cannot end in {}", extension), {},
                  {"end it in .svg; rsvg-convert makes a PNG or a PDF of that"});
}

void read_into(auto& picture, storage::Artifact& artifact, storage::Positions range, std::int64_t origin) {
  artifact.read(range, [&](value::Records records) {
    records.first += origin;
    picture.add(records);
  });
}

void plot(const PlotArguments& arguments) {
  check_names_no_other_format(arguments.output);
  storage::Artifact artifact(arguments.artifact.address(), report);
  if (artifact.uses(arguments.output))
    throw Error(Fault::run, fmt::format("the picture would replace '{}', a file of the stream", arguments.output));
  const storage::Positions range = arguments.artifact.range(artifact);
  if (range.size() == 0)
    throw Error(Fault::run, fmt::format("nothing to draw: stream '{}' has {} records, and none in the range",
                                        artifact.stream(), artifact.positions().size()));

  present::PlotStyle style = arguments.style;
  if (style.title.empty()) style.title = artifact.stream();
  style.interval = arguments.artifact.interval(artifact);
  if (!style.interval)
    report({.severity = Severity::note,
            .message = fmt::format("the files of '{}' do not tell its interval, so the axis counts records",
                                   artifact.stream()),
            .help = {"for a time axis give it, as in --interval 1/360"}});
  const std::int64_t origin =
      style.interval ? arguments.artifact.origin_in_time(artifact) : arguments.artifact.origin();

  const std::optional<storage::Axis> axis = artifact.label() ? artifact.label()->axis : std::nullopt;
  const bool is_spectrum =
      axis && arguments.fields.empty() && !style.overlay && value::slot_count(artifact.schema()) > 1;
  auto traces = is_spectrum                ? present::traces_of(artifact.schema())
                : arguments.fields.empty() ? first_traces(artifact)
                                           : named_traces(artifact, arguments.fields);
  if (is_spectrum && traces.size() > 1) {
    present::HeatMap map(artifact.schema(), std::move(traces), origin + range.begin, range.size(), style);
    read_into(map, artifact, range, origin);
    return save(arguments.output, map.svg(*axis));
  }
  if (traces.empty()) traces = first_traces(artifact);
  present::Envelope envelope(artifact.schema(), std::move(traces), origin + range.begin, range.size(), style.buckets());
  read_into(envelope, artifact, range, origin);
  save(arguments.output, present::plot_svg(envelope, style));
}

} // namespace

void add_plot_command(Command program) {
  const auto arguments = std::make_shared<PlotArguments>();
  const Command command = program.subcommand("plot", "Draw a stored stream as an SVG picture");
  arguments->artifact.add_to(command);
  command.option("-o,--output", arguments->output, "The picture, or - for standard output")
      .value_name("FILE")
      .required();
  command.option("--field", arguments->fields, "A field to draw; repeatable").value_name("NAME");
  command.flag("--overlay", arguments->style.overlay, "Draw all fields against one scale");
  command.option("--title", arguments->style.title, "The heading; by default the stream's name").value_name("TEXT");
  command.option("--width", arguments->style.width, "In pixels; 1000 by default").value_name("N").between(480, 10'000);
  command.on_run([arguments] { plot(*arguments); });
}

} // namespace rql::cli
