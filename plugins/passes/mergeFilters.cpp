// Makes one filter of two that are made of second-order sections, where the second alone reads the first:
//
//     lowpass(highpass(x, 1), 40)      becomes      sosfilt(x, the sections of both)
//
// Four sections run as fast as one, and the values between the two are not stored. An unstable first filter is left
// alone: its results become infinite, and the second filter must see those as NULL. Bundled filters keep their bits.
#include <cmath>
#include <unordered_map>

#include "common/calls.hpp"

namespace {

using namespace rql;

constexpr std::string_view cascade_function = "rql.sosfilt";
constexpr std::size_t section_size = 6;
/// Merging copies the sections, so without a limit a long chain would take quadratic time. It would gain nothing more.
constexpr std::size_t most_merged_sections = 64;

bool is_stable(const std::vector<double>& sections) {
  for (std::size_t first = 0; first < sections.size(); first += section_size) {
    const double a1 = sections[first + 4], a2 = sections[first + 5];
    if (!(a2 < 1 && std::abs(a1) < 1 + a2)) return false;
  }
  return true;
}

/// Empty if there is none.
std::string_view obstacle(const StatedCall& first, const StatedCall& second) {
  if (!first.column.has_one_reader() || !second.argument.shows_all_slots()) return "something else reads that one too";
  if (second.argument.shift() != 0 || first.integer(Key::origin) != second.integer(Key::origin))
    return "they do not start at the same record";
  if (!is_stable(first.facts.sections)) return "that one is not stable";
  if (first.facts.sections.size() + second.facts.sections.size() > most_merged_sections * section_size)
    return "they have too many sections";
  return {};
}

void run(Plan plan) {
  std::unordered_map<Column, StatedCall> filters;
  for (StatedCall& second : stated_calls(plan, Kind::recurrence_call)) {
    if (second.facts.sections.empty()) continue;
    if (const auto found = filters.find(second.argument.column()); found != filters.end()) {
      const StatedCall& first = found->second;
      if (const std::string_view why = obstacle(first, second); !why.empty()) {
        remark(second.call, "it is not merged with the filter before it, because {}", why);
      } else if (can_call(plan, cascade_function, second.call)) {
        std::vector<double>& sections = second.facts.sections;
        sections.insert(sections.begin(), first.facts.sections.begin(), first.facts.sections.end());
        remark(second.call, "it is merged with the filter before it, into {} sections", sections.size() / section_size);
        second.call = second.call.replace_with(
            call_like(second.call, cascade_function, {first.argument, Expr::setting(sections)}));
        second.argument = View::from(second.call.operand(0));
        absorb(second.column, first.column, 0);
        filters.erase(found);
      }
    }
    filters.emplace(second.column, second);
  }
}

} // namespace

RQL_PASS(.name = "mergeFilters", .summary = "Makes one filter of a chain of recursive filters.",
         .needs = {rql::property::columns}, .run = run, .level = 3, .inexact = true, .tolerance = 1e-12)
