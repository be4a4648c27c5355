// `rql verify`: runs a query, or many random ones, with and without each optional pass, and names the one at fault.
#include <algorithm>
#include <filesystem>
#include <limits>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include "apps/common/compiler_options.hpp"
#include "apps/common/process.hpp"
#include "apps/common/query_options.hpp"
#include "apps/rql/commands.hpp"
#include "apps/rql/input_options.hpp"
#include "apps/rql/query_file.hpp"
#include "apps/rql/seconds.hpp"
#include "apps/rql/verify_random.hpp"
#include "apps/rql/verify_report.hpp"
#include "apps/verify/cases.hpp"
#include "core/pipeline/manifest.hpp"
#include "core/plan/streams.hpp"
#include "core/run/sources.hpp"

namespace rql::cli {
namespace {

struct VerifyArguments {
  std::optional<std::string> query;
  std::optional<std::int64_t> random;
  std::optional<std::string> seconds;
  std::vector<std::string> from;
  std::optional<std::int64_t> seed;
  std::optional<std::string> keep;
  QueryOptions changes;
  CompilerOptions compiler;
  InputOptions input;

  bool searches() const { return random || seconds || !from.empty(); }
};

check::Query query_to_verify(const VerifyArguments& arguments, const pipeline::Deployment& deployment) {
  check::Query query{read_query(*arguments.query), arguments.changes.overrides()};
  if (is_saved_plan(query.source.text))
    throw Error(Fault::plan, "a saved plan cannot be verified, since that means compiling it in several ways",
                {query.source.name}, {"give the query itself"});
  query.source = syntax::with_imports(std::move(query.source), deployment.importable());
  return query;
}

void verify_on_its_data(check::Deployments& deployments, const check::Query& query, const run::Options& options) {
  check::Variants variants(deployments, query, report);
  const plan::Plan& plan = variants.with(deployments.all()).plan;
  if (const plan::NodeId live = run::first_live_source(plan); live != plan::NodeId::none)
    throw Error(Fault::plan,
                fmt::format("'{}' is a live source, and verifying reads its input many times",
                            abridged(plan::name(plan, live))),
                plan.source().place(plan.location(live)),
                {"record some of it in a file and declare that, or add --random N for generated data"});
  allow_open_files_for(plan);
  const check::Findings findings = check::Examination(variants, options, report).findings(true);
  if (std::vector<Diagnostic> faults = show_findings(findings, deployments, plan, false); !faults.empty())
    throw Error(Fault::run, std::move(faults));
  check_laws(deployments.whole(), check::third_party_calls(plan, deployments.whole()));
  show_success(std::ranges::any_of(
      findings.verdicts, [](const check::Verdict& verdict) { return verdict.comparison.deviation.values > 0; }));
}

/// A file of cases gives the query of each. Those that expect an error are left out.
std::vector<check::Query> queries_in(const std::vector<std::string>& paths, const pipeline::Deployment& deployment) {
  std::vector<check::Query> queries;
  for (const std::string& path : paths) {
    SourceText file = read_query(path);
    if (!path.ends_with(".cases")) {
      pipeline::compile(deployment, file, report);
      queries.push_back({syntax::with_imports(std::move(file), deployment.importable())});
      continue;
    }
    for (const check::Case& each : check::read_cases(std::move(file)))
      if (std::ranges::count(each.lines, "error", &check::CaseLine::word) == 0)
        queries.push_back(
            {syntax::with_imports({path, each.shared_statements + each.statements}, deployment.importable())});
  }
  return queries;
}

check::Search search_for(const VerifyArguments& arguments, const pipeline::Deployment& deployment) {
  constexpr std::int64_t usual_trials = 1000;
  check::Search search{
      .trials = arguments.random.value_or(arguments.seconds ? std::numeric_limits<std::int32_t>::max() : usual_trials),
      .seed = static_cast<std::uint64_t>(arguments.seed.value_or(1)),
      .query = arguments.query ? std::optional(query_to_verify(arguments, deployment)) : std::nullopt,
      .starts = queries_in(arguments.from, deployment)};
  if (!arguments.seconds) return search;
  const std::optional<Fraction> seconds = parse_seconds(*arguments.seconds);
  if (!seconds || *seconds <= 0)
    throw Error(Fault::usage, fmt::format("--seconds takes a length of time, not '{}'", abridged(*arguments.seconds)));
  search.time.emplace(seconds->to_double());
  return search;
}

/// Those that load the same plugins and give the same constants in any folder.
std::string options_to_reproduce(const VerifyArguments& arguments) {
  std::string options;
  const auto add = [&](std::string_view option, const std::string& value) {
    options += fmt::format(" {} {}", option, shell_word(value));
  };
  const pipeline::Choices& choices = arguments.compiler.choices();
  for (const std::string& name : choices.manifests)
    add("--pipeline", std::filesystem::absolute(pipeline::manifest_path(name)).lexically_normal());
  for (const std::string& path : choices.plugins) add("--plugin", std::filesystem::absolute(path).lexically_normal());
  for (const std::string& name : choices.enabled) add("--enable", name);
  for (const std::string& name : choices.disabled) add("--disable", name);
  for (const auto& [name, value] : arguments.changes.overrides().constants)
    add("--set", fmt::format("{}={}", name, value));
  return options;
}

void verify(const VerifyArguments& arguments) {
  if (!arguments.query && !arguments.searches())
    throw Error(Fault::usage, "give a query, or --random N, or both", {}, {"see 'rql verify --help'"});
  if (!arguments.searches() && (arguments.seed || arguments.keep))
    throw Error(Fault::usage, "--seed and --keep need --random, --seconds or --from");
  if (arguments.query && !arguments.from.empty())
    throw Error(Fault::usage, "--from does not go with a query, of which only the data varies", {},
                {"list the query after --from too"});
  const run::Options options = arguments.input.to_run_options();
  if (arguments.searches() && options.duration)
    throw Error(Fault::usage, "--duration does not go with --random, which chooses the length of its data itself");
  const syntax::Overrides overrides = arguments.changes.overrides();
  if (!arguments.query && !(overrides.constants.empty() && overrides.sources.empty()))
    throw Error(Fault::usage, "--set and --source need a query");

  // Random plans earn many warnings, so in a search it is the search's own that become errors.
  pipeline::Choices choices = arguments.compiler.choices();
  const bool is_strict = arguments.searches() && std::exchange(choices.warnings_are_errors, false);
  const pipeline::Deployment deployment(choices);
  const check::Search search = search_for(arguments, deployment);
  std::set<std::string> calls = search.query ? check::calls_in(*search.query) : std::set<std::string>();
  for (const check::Query& start : search.starts) calls.merge(check::calls_in(start));
  check::Deployments deployments(
      deployment, calls, arguments.searches() ? check::Deployments::Input::generated : check::Deployments::Input::own);
  if (!arguments.searches()) return verify_on_its_data(deployments, *search.query, options);
  verify_at_random(deployments, search, arguments.keep, options_to_reproduce(arguments), is_strict);
}

} // namespace

void add_verify_command(Command program) {
  const auto arguments = std::make_shared<VerifyArguments>();
  const Command command = program.subcommand("verify", "Check that no optional pass changes a value");
  command.option("query", arguments->query, "The query; - for standard input").value_name("FILE");
  command.option("--random", arguments->random, "Try N random plans; with a query, N random sets of data")
      .value_name("N")
      .between(1, std::numeric_limits<std::int32_t>::max());
  command.option("--seconds", arguments->seconds, "Search for this long at most").value_name("S");
  command.list("--from", arguments->from, "Also try these queries or files of cases, and mutations of them")
      .value_name("FILE");
  command.option("--seed", arguments->seed, "Where the random choices start; 1 by default").value_name("S");
  command.option("--keep", arguments->keep, "Write a counterexample here, as query.rql and its data").value_name("DIR");
  arguments->input.add_to(command);
  arguments->changes.add_to(command);
  arguments->compiler.add_to(command);
  command.on_run([arguments] { verify(*arguments); });
}

} // namespace rql::cli
