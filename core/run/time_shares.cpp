#include "core/run/time_shares.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/present/printable.hpp"
#include "core/present/table.hpp"

namespace rql::run {

TimeShares::TimeShares(const Profiler& profiler, const SourceText& query) {
  const syntax::Quotations quotations(query);
  double total = 0;
  for (const auto& [work, counter] : profiler.counters()) {
    const double seconds = 1e-9 * static_cast<double>(counter.load());
    if (seconds == 0) continue;
    syntax::Quotation subject = quotations.at(work.location);
    if (!work.subject.empty()) subject.text = work.subject;
    entries_.push_back({work.activity, std::move(subject), seconds, 0});
    total += seconds;
  }
  for (Entry& entry : entries_) entry.share = entry.seconds / total;
  std::ranges::stable_sort(entries_, std::greater(), &Entry::seconds);
}

std::string TimeShares::text() const {
  constexpr std::size_t most_rows = 40;
  std::vector<Entry> shown = entries_;
  if (shown.size() > most_rows + 1) {
    Entry rest{"and", {0, fmt::format("{} more", shown.size() - most_rows)}, 0, 0};
    for (; shown.size() > most_rows; shown.pop_back()) {
      rest.seconds += shown.back().seconds;
      rest.share += shown.back().share;
    }
    shown.push_back(std::move(rest));
  }
  std::vector<std::vector<std::string>> rows{{"share", "ms", "line", "work"}};
  for (const Entry& each : shown)
    rows.push_back({fmt::format("{:.1f}%", 100 * each.share), fmt::format("{:.2f}", 1e3 * each.seconds),
                    each.subject.line > 0 ? std::to_string(each.subject.line) : "",
                    fmt::format("{} {}", each.activity, each.subject.text)});
  return present::table(">>><", std::move(rows));
}

std::string TimeShares::json() const {
  std::vector<std::string> entries;
  for (const Entry& each : entries_)
    entries.push_back(fmt::format(R"({{"share":{},"seconds":{},"line":{},"activity":"{}","subject":{}}})", each.share,
                                  each.seconds, each.subject.line, each.activity,
                                  present::json_string(each.subject.text)));
  return fmt::format("{{\"entries\":[\n{}\n]}}\n", fmt::join(entries, ",\n"));
}

} // namespace rql::run
