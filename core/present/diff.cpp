// A patience diff. Myers' algorithm alone takes time in proportion to the size times the number of changes, and a pass
// may change every stream of a huge plan. So lines that occur once on each side, such as streams' headings, are
// matched first, and the library compares only the short spans between them.
#include "core/present/diff.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>
#include <vector>

#include <dtl/dtl.hpp>
#include <fmt/core.h>

namespace rql::present {
namespace {

using Lines = std::span<const std::string_view>;

constexpr std::size_t context_lines = 3;
/// A longer span with no line to anchor it is shown as replaced whole.
constexpr std::size_t longest_compared = 2000;

struct Edit {
  /// ' ', '-' or '+'.
  char sign;
  std::string_view line;
};

struct Match {
  std::size_t before;
  std::size_t after;
};

std::vector<std::string_view> split(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

std::vector<Match> unique_matches(Lines before, Lines after) {
  struct Seen {
    std::size_t times_before = 0;
    std::size_t times_after = 0;
    std::size_t place_after = 0;
  };
  std::unordered_map<std::string_view, Seen> seen;
  for (const std::string_view line : before) ++seen[line].times_before;
  for (std::size_t i = 0; i < after.size(); ++i) {
    Seen& entry = seen[after[i]];
    ++entry.times_after;
    entry.place_after = i;
  }
  std::vector<Match> matches;
  for (std::size_t i = 0; i < before.size(); ++i)
    if (const Seen& entry = seen[before[i]]; entry.times_before == 1 && entry.times_after == 1)
      matches.push_back({i, entry.place_after});
  return matches;
}

/// The most matches that are in the same order on both sides.
std::vector<Match> longest_run(const std::vector<Match>& matches) {
  std::vector<std::size_t> ends;
  std::vector<std::size_t> previous(matches.size());
  for (std::size_t i = 0; i < matches.size(); ++i) {
    const auto place =
        std::ranges::lower_bound(ends, matches[i].after, {}, [&](std::size_t at) { return matches[at].after; });
    if (place != ends.begin()) previous[i] = *std::prev(place);
    (place == ends.end() ? ends.emplace_back() : *place) = i;
  }
  std::vector<Match> run(ends.size());
  for (std::size_t i = run.size(), at = ends.empty() ? 0 : ends.back(); i-- > 0; at = previous[at])
    run[i] = matches[at];
  return run;
}

void append_all(std::vector<Edit>& edits, char sign, Lines lines) {
  for (const std::string_view line : lines) edits.push_back({sign, line});
}

void compare_span(std::vector<Edit>& edits, Lines before, Lines after) {
  const std::size_t head = std::ranges::mismatch(before, after).in1 - before.begin();
  append_all(edits, ' ', before.first(head));
  before = before.subspan(head);
  after = after.subspan(head);
  const std::size_t tail =
      std::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend()).first - before.rbegin();
  const std::vector<std::string_view> removed(before.begin(), before.end() - static_cast<std::ptrdiff_t>(tail));
  const std::vector<std::string_view> added(after.begin(), after.end() - static_cast<std::ptrdiff_t>(tail));
  if (removed.empty() || added.empty() || removed.size() + added.size() > longest_compared) {
    append_all(edits, '-', removed);
    append_all(edits, '+', added);
  } else {
    dtl::Diff<std::string_view> script(removed, added, /*deleteFirst=*/true);
    script.compose();
    for (const auto& [line, info] : script.getSes().getSequence())
      edits.push_back({info.type == dtl::SES_ADD ? '+' : info.type == dtl::SES_DELETE ? '-' : ' ', line});
  }
  append_all(edits, ' ', before.last(tail));
}

std::vector<Edit> edits_between(Lines before, Lines after) {
  std::vector<Edit> edits;
  Match done = {0, 0};
  for (const Match anchor : longest_run(unique_matches(before, after))) {
    compare_span(edits, before.first(anchor.before).subspan(done.before),
                 after.first(anchor.after).subspan(done.after));
    edits.push_back({' ', before[anchor.before]});
    done = {anchor.before + 1, anchor.after + 1};
  }
  compare_span(edits, before.subspan(done.before), after.subspan(done.after));
  return edits;
}

bool is_near_change(std::span<const Edit> edits, std::size_t at) {
  return std::ranges::any_of(
      edits.first(std::min(at + context_lines + 1, edits.size())).subspan(at - std::min(at, context_lines)),
      [](const Edit& edit) { return edit.sign != ' '; });
}

/// An empty range is given by the line before it.
std::string range(std::size_t first, std::size_t end) {
  return fmt::format("{},{}", end == first ? first : first + 1, end - first);
}

} // namespace

std::string diff(std::string_view before, std::string_view after) {
  if (before == after) return {};
  const std::vector<Edit> edits = edits_between(split(before), split(after));
  std::string out;
  Match passed = {0, 0};
  for (std::size_t at = 0; at < edits.size(); ++at, ++passed.before, ++passed.after) {
    const Match start = passed;
    std::string hunk;
    for (; at < edits.size() && is_near_change(edits, at); ++at) {
      hunk.append(1, edits[at].sign).append(edits[at].line).append("\n");
      passed.before += edits[at].sign != '+' ? 1 : 0;
      passed.after += edits[at].sign != '-' ? 1 : 0;
    }
    if (!hunk.empty())
      out +=
          fmt::format("@@ -{} +{} @@\n{}", range(start.before, passed.before), range(start.after, passed.after), hunk);
  }
  return out;
}

} // namespace rql::present
