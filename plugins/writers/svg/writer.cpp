// A stream as an SVG picture. Which kind it is depends on the stream:
//
//                        several records           one record
//     plain fields       a lane for each field     a bar for each field
//     along an axis      a heat map                a curve for each channel
#include <array>
#include <numeric>
#include <ranges>

#include <rql/names.hpp>
#include <rql/spelling.hpp>
#include <rql/writer.hpp>

#include "bars.hpp"
#include "curves.hpp"
#include "heat_map.hpp"
#include "plot.hpp"

namespace rql::svg {
namespace {

/// As many as there are colours.
constexpr std::size_t most_traces_by_default = 8;
constexpr std::size_t most_traces = 1024;
/// A record with more slots is drawn as a curve over their numbers.
constexpr std::size_t most_bars = 64;

bool is_named_like_a_start(const ExportSlot& slot) {
  const std::string name = lower_case(slot.name);
  return std::ranges::any_of(std::array{"start", "onset", "begin"},
                             [&](const char* word) { return name.find(word) != std::string::npos; });
}

double number_in_first_row(const RecordBatch& records, std::size_t slot) {
  return records.is_null(0, slot) ? std::nan("") : records.number(0, slot);
}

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

/// The channels to draw, if the slots lie along an axis. None if `names` has another name than a channel's.
std::vector<std::size_t> chosen_channels(const ExportFile& file, std::optional<std::string_view> names) {
  if (!file.axis() || std::ssize(file.slots()) == file.axis()->channels) return {};
  std::vector<std::size_t> all(file.axis()->channels);
  std::iota(all.begin(), all.end(), 0);
  if (!names) return all;
  std::vector<std::size_t> chosen;
  for (const std::string_view name : detail::split(*names, ',')) {
    const auto found =
        std::ranges::find_if(all, [&](std::size_t each) { return file.axis()->channel_name(each) == name; });
    if (found == all.end()) return {};
    chosen.push_back(*found);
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
    const std::vector<std::size_t> slots = numeric_slots(file);
    const auto names = out.option<std::string_view>("fields");
    if (!style_.overlay && slots.size() == file.slots().size()) channels_ = chosen_channels(file, names);
    if (!channels_.empty()) {
      map_.emplace(slots_of(channels_.front()), expected, style_, timeline_);
      return;
    }
    slots_ = names ? named_slots(file, slots, *names) : slots;
    std::vector<Trace> traces;
    for (const std::size_t slot : slots_ | std::views::take(names ? most_traces : most_traces_by_default)) {
      const ExportSlot& each = file.slots()[slot];
      traces.push_back({each.name, each.shape.type, slot});
      traces.back().holds_starts = style_.interval && each.shape.type == Type::float64 && is_named_like_a_start(each);
    }
    envelope_.emplace(std::move(traces), expected, style_.buckets(), file.interval().to_double());
  }

  void write(const RecordBatch& records, ExportOutput& out) {
    if (timeline_.records == 0) take_first(records);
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
    if (!map_) return out.append(plot_of_fields(out));
    if (timeline_.records == 1) return out.append(curves_svg(std::move(curves_), *file_.axis(), style_, timeline_));
    if (file_.axis()->channels > 1) style_.title += format(": {}", curves_.front().name);
    if (channels_.size() > 1)
      out.warn(format("drawing the channel '{}', the first of {}\n"
                      "choose another with --field in 'rql plot', or with --with fields=NAME in an export",
                      curves_.front().name, channels_.size()));
    out.append(map_->svg(*file_.axis()));
  }

private:
  /// The picture begins with this record, or with the run that it ends.
  void take_first(const RecordBatch& records) {
    timeline_.first = records.index(0);
    for (const std::size_t channel : channels_) curves_.push_back(curve_of(records, channel));
    if (!envelope_) return;
    for (const std::size_t slot : slots_)
      bars_.push_back({file_.slots()[slot].name, number_in_first_row(records, slot)});
    for (const Trace& trace : envelope_->traces())
      if (const std::optional<std::int64_t> start = trace.start_of_run(records, 0, file_.interval().to_double()))
        timeline_.first = std::min(timeline_.first, *start);
  }

  std::string plot_of_fields(ExportOutput& out) const {
    if (timeline_.length > 1) {
      if (slots_.size() > envelope_->traces().size())
        out.warn(format("drawing the first {} of {} fields\n"
                        "choose others with --field in 'rql plot', or with --with fields=A,B in an export",
                        envelope_->traces().size(), slots_.size()));
      return plot_svg(*envelope_, style_, timeline_);
    }
    if (bars_.size() <= most_bars) return bars_svg(bars_, style_, timeline_);
    Curve curve;
    for (const Bar& bar : bars_) curve.values.push_back(bar.value);
    return curves_svg({curve}, {}, style_, timeline_);
  }

  std::vector<std::size_t> slots_of(std::size_t channel) const {
    std::vector<std::size_t> slots(file_.slots().size() / static_cast<std::size_t>(file_.axis()->channels));
    std::iota(slots.begin(), slots.end(), channel * slots.size());
    return slots;
  }

  Curve curve_of(const RecordBatch& records, std::size_t channel) const {
    const SlotAxis& axis = *file_.axis();
    Curve curve{axis.channels == 1 && axis.channel_names.empty() ? "" : axis.channel_name(channel), {}};
    for (const std::size_t slot : slots_of(channel)) curve.values.push_back(number_in_first_row(records, slot));
    return curve;
  }

  const ExportFile& file_;
  PlotStyle style_;
  Timeline timeline_;
  /// Of a stream with an axis: those to draw, and their curves in the first record.
  std::vector<std::size_t> channels_;
  std::vector<Curve> curves_;
  /// Of any other stream: the slots to draw if there is room, and their bars in the first record.
  std::vector<std::size_t> slots_;
  std::vector<Bar> bars_;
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
