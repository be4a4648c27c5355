// A stream as an SVG picture: a lane for each field, or a heat map if its slots lie along an axis.
#include <ranges>

#include <rql/spelling.hpp>
#include <rql/writer.hpp>

#include "heat_map.hpp"
#include "plot.hpp"

namespace rql::svg {
namespace {

/// As many as there are colours.
constexpr std::size_t most_traces_by_default = 8;
constexpr std::size_t most_traces = 1024;

std::vector<std::size_t> numeric_slots(const ExportFile& file) {
  std::vector<std::size_t> slots;
  for (std::size_t slot = 0; slot < file.slots().size(); ++slot)
    if (file.slots()[slot].shape.type != Type::string) slots.push_back(slot);
  if (slots.empty()) throw std::runtime_error(format("stream '{}' has no numeric field to draw", file.stream()));
  return slots;
}

/// `names` has commas between them. That of an array stands for all its elements.
std::vector<std::size_t> named_slots(const ExportFile& file, const std::vector<std::size_t>& all,
                                     std::string_view names) {
  std::vector<std::size_t> chosen;
  for (const auto part : std::views::split(names, ',')) {
    const std::string name(part.begin(), part.end());
    const std::size_t before = chosen.size();
    for (const std::size_t slot : all)
      if (const std::string_view known = file.slots()[slot].name; known == name || known.starts_with(name + "["))
        chosen.push_back(slot);
    if (chosen.size() > most_traces)
      throw std::runtime_error(format("a picture has room for at most {} fields", most_traces));
    if (chosen.size() > before) continue;
    NearestName nearest(name);
    for (const std::size_t slot : all) nearest.consider(file.slots()[slot].name);
    throw std::runtime_error(format("stream '{}' has no numeric field '{}'\n{}'rql cat --schema' lists the fields",
                                    file.stream(), shortened(name, 80),
                                    nearest.best().empty() ? "" : format("did you mean '{}'?\n", nearest.best())));
  }
  return chosen;
}

class Svg {
public:
  Svg(const ExportFile& file, ExportOutput& out)
      : file_(file), style_{std::string(out.option<std::string_view>("title").value_or(file.stream())),
                            file.interval() != 0 ? std::optional(file.interval()) : std::nullopt,
                            *out.option<bool>("overlay"), *out.option<std::int64_t>("width")} {
    if (style_.width < 480 || style_.width > 10'000)
      throw std::runtime_error("the width must lie between 480 and 10000 pixels");
    const std::int64_t expected = std::max<std::int64_t>(file.end_index().value_or(0) - file.first_index(), 1);
    std::vector<std::size_t> slots = numeric_slots(file);
    if (const auto names = out.option<std::string_view>("fields")) {
      slots = named_slots(file, slots, *names);
    } else if (file.axis() && !style_.overlay && slots.size() > 1) {
      map_.emplace(std::move(slots), expected, style_, timeline_);
      return;
    } else if (slots.size() > most_traces_by_default) {
      out.warn(format("drawing the first {} of {} fields\n"
                      "choose others with --field in 'rql plot', or with --with fields=A,B in an export",
                      most_traces_by_default, slots.size()));
      slots.resize(most_traces_by_default);
    }
    std::vector<Trace> traces;
    traces.reserve(slots.size());
    for (const std::size_t slot : slots)
      traces.push_back({file.slots()[slot].name, file.slots()[slot].shape.type, slot});
    envelope_.emplace(std::move(traces), expected, style_.buckets());
  }

  void write(const RecordBatch& records, ExportOutput& out) {
    if (timeline_.records == 0) timeline_.first = records.index(0);
    timeline_.records += static_cast<std::int64_t>(records.size());
    timeline_.length = records.index(records.size() - 1) + 1 - timeline_.first;
    for (std::size_t begin = 0, end = 0; begin < records.size(); begin = end) {
      // Indices rise, so those that follow without a gap come first.
      const auto follows = [&](std::size_t row) {
        return records.index(row) - records.index(begin) == static_cast<std::int64_t>(row - begin);
      };
      const auto rest = std::views::iota(begin, records.size());
      end = begin + (std::ranges::partition_point(rest, follows) - rest.begin());
      const Rows rows{records, begin, end, records.index(begin) - timeline_.first};
      if (map_) map_->add(rows);
      if (envelope_) envelope_->add(rows);
    }
    if (file_.has_clock())
      timeline_.clock.add(records, timeline_.first,
                          Coordinate(file_.interval().numerator()) / Coordinate(file_.interval().denominator()), out);
  }

  void finish(ExportOutput& out) {
    if (timeline_.records == 0) throw std::runtime_error("nothing to draw: there are no records");
    out.append(map_ ? map_->svg(*file_.axis()) : plot_svg(*envelope_, style_, timeline_));
  }

private:
  const ExportFile& file_;
  PlotStyle style_;
  Timeline timeline_;
  /// There is one of these two.
  std::optional<HeatMap> map_;
  std::optional<Envelope> envelope_;
};

} // namespace
} // namespace rql::svg

RQL_WRITER(rql::svg::Svg, .name = "svg", .summary = "Draws an SVG picture.", .extensions = {".svg"},
           .options = {rql::option<std::string_view>("fields", "the fields to draw, with commas between them", ""),
                       rql::option<bool>("overlay", "whether all fields share one scale", "false"),
                       rql::option<std::string_view>("title", "the heading; by default the stream's name", ""),
                       rql::option<std::int64_t>("width", "in pixels", "1000")})
