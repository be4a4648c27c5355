#include "core/run/explanation.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/present/columns.hpp"
#include "core/present/printable.hpp"
#include "core/present/table.hpp"

namespace rql::run {
namespace {

/// A sum of a thousand taps is one column. Its listing has all of it.
constexpr std::size_t longest_operation = 100;

std::size_t count_columns(const plan::Plan& plan) {
  if (!plan.has_any(Kind::column)) return 0;
  return std::ranges::count(plan.operands(plan.root()), Kind::column, [&](plan::NodeId top) { return plan.kind(top); });
}

std::string members_of(const syntax::Quotation& source) {
  return fmt::format(R"("line":{},"expression":{})", source.line, present::json_string(source.text));
}

} // namespace

void PassLog::watch(pipeline::PassRange& range) {
  range.on_start = [this, other = range.on_start](const plan::Plan& plan) {
    columns_ = count_columns(plan);
    if (other) other(plan);
  };
  range.after_pass = [this, other = range.after_pass](const plan::Plan& plan, const pipeline::Outcome& outcome) {
    Entry& entry = entries_[outcome.step.name];
    entry.edited = outcome.edited;
    entry.columns_before = columns_;
    entry.columns_after = columns_ = count_columns(plan);
    if (other) other(plan, outcome);
  };
  range.on_remark = [this](const pipeline::Step& step, Location location, std::string_view text) {
    ++entries_[step.name].remarks[{location.offset, location.size, std::string(text)}];
  };
}

const PassLog::Entry* PassLog::find(const pipeline::Step& step) const {
  const auto found = entries_.find(step.name);
  return found != entries_.end() ? &found->second : nullptr;
}

Explanation::Explanation(const pipeline::Deployment& deployment, const PassLog& log, const plan::Plan& columns) {
  const syntax::Quotations quotations(columns.source());
  present::for_each_column_line(columns, [&](plan::NodeId top, std::string line) {
    const double rate = columns.kind(top) == Kind::column ? 1 / columns.fraction(top, Key::interval).to_double() : 0;
    columns_.push_back(
        {quotations.at(columns.location(top)), std::string(columns.text(top, Key::stream)), rate, std::move(line)});
  });
  for (const pipeline::Step& step : deployment.all_passes()) {
    const PassLog::Entry* const entry = log.find(step);
    // The other passes are the compiler's own steps, which change every plan.
    const bool may_optimise = !step.switch_name.empty() || step.inserted || step.works_on_columns();
    if (!may_optimise && (entry == nullptr || entry->remarks.empty())) continue;
    Pass& pass = passes_.emplace_back(pass_of(step, entry));
    if (entry == nullptr) continue;
    for (const auto& [remark, times] : entry->remarks) {
      const auto& [offset, size, text] = remark;
      pass.remarks.push_back({quotations.at({offset, size}), text, times});
    }
  }
}

Explanation::Pass Explanation::pass_of(const pipeline::Step& step, const PassLog::Entry* entry) {
  const auto pass = [&](std::string_view state, std::string verdict) {
    return Pass{step.name, step.works_on_columns(), state, std::move(verdict)};
  };
  if (!step.enabled) return pass("off", "is off");
  if (entry == nullptr) return pass("earlier", "came before the plan was saved");
  if (!entry->edited) return pass("idle", "changed nothing");
  if (entry->columns_before == entry->columns_after) return pass("changed", "changed the plan");
  return pass("changed", fmt::format("went from {} to {} column{}", entry->columns_before, entry->columns_after,
                                     entry->columns_after == 1 ? "" : "s"));
}

std::string Explanation::text() const {
  std::vector<std::vector<std::string>> rows{{"line", "expression", "rows/s", "column"}};
  for (const auto& [source, stream, rate, operation] : columns_)
    rows.push_back({source.line > 0 ? std::to_string(source.line) : "", source.text,
                    rate > 0 ? fmt::format("{:g}", rate) : "", abridged(operation, longest_operation)});
  std::string text = present::table("><><", std::move(rows)) + '\n';
  for (const Pass& pass : passes_) {
    text += present::printable(fmt::format("{} {}", pass.name, pass.verdict)) + '\n';
    for (const auto& [source, remark, times] : pass.remarks) {
      const std::string place = source.line > 0 ? fmt::format("line {}, {}: ", source.line, source.text) : "";
      const std::string count = times > 1 ? fmt::format(" ({} times)", times) : "";
      text += present::printable(fmt::format("  {}{}{}", place, remark, count)) + '\n';
    }
  }
  return text;
}

std::string Explanation::json() const {
  using present::json_string;
  std::vector<std::string> columns;
  for (const auto& [source, stream, rate, operation] : columns_)
    columns.push_back(fmt::format(R"({{{},"stream":{},"rate":{},"column":{}}})", members_of(source),
                                  json_string(stream), rate > 0 ? fmt::to_string(rate) : "null",
                                  json_string(operation)));
  std::vector<std::string> passes;
  for (const Pass& pass : passes_) {
    std::vector<std::string> remarks;
    for (const auto& [source, text, times] : pass.remarks)
      remarks.push_back(fmt::format(R"({{{},"text":{},"times":{}}})", members_of(source), json_string(text), times));
    passes.push_back(fmt::format(R"({{"name":{},"level":"{}","state":"{}","remarks":[{}]}})", json_string(pass.name),
                                 pass.works_on_columns ? "columns" : "streams", pass.state, fmt::join(remarks, ",")));
  }
  return fmt::format("{{\"columns\":[\n{}\n],\n\"passes\":[\n{}\n]}}\n", fmt::join(columns, ",\n"),
                     fmt::join(passes, ",\n"));
}

} // namespace rql::run
