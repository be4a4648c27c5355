#include "apps/rql/verify_random.hpp"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <filesystem>
#include <fstream>

#include <fmt/format.h>

#include "apps/common/console.hpp"
#include "apps/common/plugin_watch.hpp"
#include "apps/rql/run_summary.hpp"
#include "apps/rql/verify_report.hpp"
#include "core/host/pass_traits.hpp"
#include "core/present/printable.hpp"
#include "core/syntax/parser.hpp"

namespace rql::cli {
namespace {

using Files = std::map<std::string, std::string>;

constexpr std::size_t most_values_shown = 100;

void show_coverage(const check::SearchResult& result, const check::Deployments& deployments, std::string_view unit) {
  for (std::size_t at = 0; const check::PartTally& tally : result.parts) {
    const check::Deployments::Part& part = deployments.parts()[at++];
    print_line(fmt::format("changed  {}: {} of {}{}", part.name, tally.changed, counted(result.trials, unit),
                           tally.refused > 0 ? fmt::format(", and refused {} more", tally.refused) : ""));
    if (part.is_inexact && tally.changed > 0 && !result.counterexample) show_deviation(part.name, tally.deviation);
  }
  for (const auto& [function, trials] : result.calls)
    print_line(fmt::format("called   {}: in {} of {}", function, trials, counted(result.trials, unit)));
}

std::vector<Diagnostic> gaps_in(const check::SearchResult& result, const check::Deployments& deployments,
                                const check::Search& wanted) {
  std::vector<Diagnostic> gaps;
  const auto warn_of = [&](std::string message, std::string help) {
    gaps.push_back({Severity::warning, {}, std::move(message), {std::move(help)}});
  };
  // One query can hardly wake all the bundled passes, and beside a user's plugin they are not what is being checked.
  const bool concerns_bundled = !wanted.query && result.calls.empty() &&
                                std::ranges::none_of(deployments.parts(), &check::Deployments::Part::is_third_party);
  for (std::size_t at = 0; const check::PartTally& tally : result.parts) {
    const check::Deployments::Part& part = deployments.parts()[at++];
    // Some bundled column passes act only on a source of one record, which generated data never is.
    const bool is_on_columns = part.step != nullptr && part.step->works_on_columns();
    if (tally.changed > 0 || !(part.is_third_party || (concerns_bundled && !is_on_columns))) continue;
    const bool has_macros = part.step != nullptr && !host::traits_of(*part.step->pass).macros.empty();
    warn_of(fmt::format("'{}' was never triggered: it changed no plan, so nothing is known of its rewrites", part.name),
            has_macros ? "random plans hold none of the calls that it expands; check those with 'rql test'"
                       : "if it does rewrite, try more plans, or give --from a query that it changes");
  }
  for (const auto& [function, trials] : result.calls)
    if (trials == 0)
      warn_of(fmt::format("function '{}' was never called", function),
              "it may have refused every setting tried; use 'rql verify QUERY --random N' on a query that calls it");
  if (result.dropped * 10 > result.trials && result.first_drop)
    warn_of(fmt::format("{} more could not be compiled or run, with or without the optional passes", result.dropped),
            "the first gave: " + result.first_drop->message);
  return gaps;
}

void show_counterexample(const check::Counterexample& example, const Files& files, bool with_query) {
  if (with_query) print("\n" + present::printable(files.at("query.rql"), "\n"));
  print("\n");
  for (const auto& [name, table] : example.data) {
    std::string values = table.text();
    values.pop_back();
    std::ranges::replace(values, ' ', table.width() > 1 ? ',' : ' ');
    std::ranges::replace(values, '\n', ' ');
    const auto records = static_cast<std::int64_t>(table.records());
    print_line(
        fmt::format("{}: {}", name, table.values.size() <= most_values_shown ? values : counted(records, "record")));
  }
  print("\n");
}

void write_files(const std::filesystem::path& folder, const Files& files) {
  for (const auto& [name, content] : files) {
    const std::filesystem::path path = folder / name;
    std::error_code ignored;
    std::filesystem::create_directories(path.parent_path(), ignored);
    std::ofstream file(path, std::ios::binary);
    file << content;
    file.close();
    if (!file) throw io_error("write", path.string());
  }
}

/// The user's own query and recordings may well be called query.rql and STREAM.txt.
void protect_inputs(const std::filesystem::path& folder, const Files& files, const plan::Plan& plan) {
  std::vector<std::string> inputs{plan.source().name};
  for (const plan::NodeId node : plan.operands(plan.root()))
    if (plan.kind(node) == Kind::source) inputs.emplace_back(plan.text(node, Key::path));
  for (const auto& file : files)
    for (const std::string& input : inputs)
      if (std::error_code ignored; std::filesystem::equivalent(folder / file.first, input, ignored))
        throw Error(Fault::io, fmt::format("the counterexample was not kept, since it would replace '{}'", input), {},
                    {"give --keep another folder"});
}

std::vector<Diagnostic> faults_of(const check::Counterexample& example, check::Deployments& deployments,
                                  const plan::Plan& plan) {
  if (!example.failure) return show_findings(example.findings, deployments, plan, true);
  const auto& [part, error] = *example.failure;
  const std::string& name = deployments.parts()[part].name;
  print_line(fmt::format("FAILS    {}: the query compiles and runs only without it", name));
  std::vector<Diagnostic> faults = error.diagnostics();
  faults.back().help.push_back(fmt::format("this happens only with {}", name));
  return faults;
}

} // namespace

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char each) {
    return std::isalnum(each) != 0 || std::strchr("/._-=+", each) != nullptr;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  std::string word = "'";
  for (const char each : text) word += each == '\'' ? std::string("'\\''") : std::string(1, each);
  return word + "'";
}

void verify_at_random(check::Deployments& deployments, check::Search wanted, const std::optional<std::string>& keep,
                      const std::string& options, bool is_strict) {
  wanted.on_query = [](const std::string& query) {
    set_crash_circumstances(query.empty() ? "" : "the query was:\n" + query.substr(0, query.size() - 1));
  };
  const check::SearchResult result = check::search(deployments, wanted);
  set_crash_circumstances({});
  show_coverage(result, deployments, wanted.query ? "data set" : "plan");
  if (!result.counterexample) {
    if (result.trials == 0)
      throw Error(
          Fault::run, "nothing was verified, since every try was refused", {},
          {result.first_drop ? "the first gave: " + result.first_drop->message : "--disable the pass that refuses"});
    std::set<std::string> functions;
    for (const auto& [function, trials] : result.calls) functions.insert(function);
    check_laws(deployments.whole(), functions);
    std::vector<Diagnostic> gaps = gaps_in(result, deployments, wanted);
    for (Diagnostic& gap : gaps) is_strict ? void(gap.severity = Severity::error) : report(gap);
    if (is_strict && !gaps.empty()) throw Error(Fault::run, std::move(gaps));
    return show_success(
        std::ranges::any_of(result.parts, [](const check::PartTally& tally) { return tally.deviation.values > 0; }));
  }

  const check::Counterexample& example = *result.counterexample;
  const Files files = files_of(example);
  show_counterexample(example, files, !wanted.query);
  const plan::Plan parsed = syntax::parse(
      example.sketch ? SourceText{"query.rql", files.at("query.rql")} : example.query.source, [](const Diagnostic&) {},
      example.query.overrides);
  std::vector<Diagnostic> faults = faults_of(example, deployments, parsed);
  if (keep && !example.sketch) protect_inputs(*keep, files, parsed);
  if (keep) write_files(*keep, files);
  faults.back().help.push_back(
      keep ? fmt::format("to see it again: cd {} && rql verify query.rql{}", shell_word(*keep), options)
           : "add --keep DIR to have this query and its data as files");
  throw Error(Fault::run, std::move(faults));
}

} // namespace rql::cli
