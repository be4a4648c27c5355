// sosfilt(x, sections): a recursive filter that was designed elsewhere. sosbank has a different one for each slot.
#include "../../common/settling.hpp"
#include "coefficients.hpp"
#include "recursive.hpp"

namespace {

constexpr std::size_t most_sections = 1024;
constexpr std::size_t section_size = 6;
constexpr std::string_view section_advice = "they are b0 b1 b2 a0 a1 a2, as SciPy gives with output='sos'";

Section section_of(std::span<const double> c) {
  return {c[0] / c[3], c[1] / c[3], c[2] / c[3], c[4] / c[3], c[5] / c[3]};
}

/// Why six numbers are no section; empty if they are one.
std::string_view flaw_in_section(std::span<const double> c) {
  if (c[3] == 0) return "has 0 for a0, its fourth number";
  const bool is_in_range = std::ranges::all_of(c, [&](double each) { return std::isfinite(each / c[3]); });
  return is_in_range ? "" : "has an a0, its fourth number, that is too small to divide by";
}

std::vector<Section> sections_in_file(rql::Settings settings) {
  std::vector<Section> sections;
  for (const auto& [line, c] : read_coefficients(settings)) {
    if (c.size() != section_size)
      refuse_line(settings, line, rql::format("has {} numbers, but a section has six\n{}", c.size(), section_advice));
    if (const std::string_view flaw = flaw_in_section(c); !flaw.empty()) refuse_line(settings, line, flaw);
    sections.push_back(section_of(c));
  }
  return sections;
}

std::vector<Section> sections_in_list(rql::Settings settings) {
  std::span<const double> numbers = settings.list(0);
  if (numbers.size() % section_size != 0)
    settings.refuse(
        0, rql::format("the list has {} numbers, but each section has six\n{}", numbers.size(), section_advice));
  std::vector<Section> sections;
  for (; !numbers.empty(); numbers = numbers.subspan(section_size)) {
    if (const std::string_view flaw = flaw_in_section(numbers.first(section_size)); !flaw.empty())
      settings.refuse(0, rql::format("section {} {}", sections.size() + 1, flaw));
    sections.push_back(section_of(numbers));
  }
  return sections;
}

std::vector<Section> given_sections(rql::Settings settings) {
  std::vector<Section> sections = settings.is_text(0) ? sections_in_file(settings) : sections_in_list(settings);
  if (sections.size() > most_sections)
    settings.refuse(0, rql::format("there are {} sections, and the limit is {}", sections.size(), most_sections));
  return sections;
}

struct GivenSections : RecursiveFilter {
  explicit GivenSections(rql::Settings settings) : RecursiveFilter(settings, given_sections(settings)) {}
};

struct GivenBank : RecursiveFilter {
  explicit GivenBank(rql::Settings settings) : RecursiveFilter(sections_in_list(settings), depth_of(settings)) {
    settings.takes_slots(settings.whole(1));
    settings.will_hold(4 * settings.list(0).size_bytes());
    const std::size_t size = depth_of(settings) * section_size;
    double fading = 0;
    for (std::span rest = settings.list(0); !rest.empty(); rest = rest.subspan(size))
      fading = std::max(fading, values_to_settle(rest.first(size), below_rounding));
    settings.state({.fading = whole_fading(fading)});
  }

  static std::size_t depth_of(rql::Settings settings) {
    const std::size_t sections = settings.list(0).size() / section_size;
    const std::int64_t filters = settings.whole(1);
    if (filters < 1 || sections % static_cast<std::size_t>(filters) != 0)
      settings.refuse(1, rql::format("{} sections do not make {} filters of equal length", sections, filters));
    return sections / static_cast<std::size_t>(filters);
  }
};

} // namespace

RQL_RECURRENCE(sosfilt, GivenSections, rql::arguments("x, sections"),
               rql::summary("A recursive filter whose second-order sections are in a list or a text file."))

RQL_RECURRENCE(sosbank, GivenBank, rql::arguments("x, sections, filters"),
               rql::summary("For passes: a recursive filter of its own for each slot of a wide column."))
