// sosfilt(x, 'file'): a recursive filter that was designed elsewhere.
#include <rql/recurrence.hpp>

#include "cascade.hpp"
#include "coefficients.hpp"

namespace {

constexpr std::size_t most_sections = 1024;

std::vector<Section> read_sections(rql::Settings settings) {
  std::vector<Section> sections;
  for (const auto& [line, c] : read_coefficients(settings)) {
    if (c.size() != 6)
      refuse_line(
          settings, line,
          rql::format(
              "has {} numbers, but a section has six\nthey are b0 b1 b2 a0 a1 a2, as SciPy gives with output='sos'",
              c.size()));
    if (c[3] == 0) refuse_line(settings, line, "has 0 for a0, its fourth number");
    if (sections.size() == most_sections)
      refuse_line(settings, line, rql::format("is beyond the limit of {} sections", most_sections));
    sections.push_back({c[0] / c[3], c[1] / c[3], c[2] / c[3], c[4] / c[3], c[5] / c[3]});
  }
  settings.will_hold(sections.size() * sizeof(Section));
  return sections;
}

struct SectionsFromFile : Cascade {
  explicit SectionsFromFile(rql::Settings settings) : Cascade(read_sections(settings)) {}
};

} // namespace

RQL_RECURRENCE(sosfilt, SectionsFromFile, rql::arguments("x, 'file'"),
               rql::summary("A recursive filter whose second-order sections are in a text file."))
