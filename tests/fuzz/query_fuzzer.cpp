// A query, through the parser, every pass and every view. The compiled plan must also survive being saved.
// A first line such as "# x / c => x * c" is a rewrite, which is applied to its streams and to its columns.
// The query may import a second file of the input, as `more`, and take its fields from a.csv.
#include <cstdint>
#include <cstdlib>

#include "apps/retractordb/xretractor/show.hpp"
#include "core/host/abi_text.hpp"
#include "core/host/columns.hpp"
#include "core/input/arrays.hpp"
#include "core/pipeline/compile.hpp"
#include "core/pipeline/fragments.hpp"
#include "core/plan/json.hpp"
#include "core/present/diagnostics.hpp"
#include "core/present/dot.hpp"
#include "core/present/listing.hpp"
#include "core/run/preview.hpp"
#include "core/syntax/parser.hpp"
#include "tests/fuzz/folder.hpp"
#include "tests/fuzz/plan_size.hpp"

namespace {

using namespace rql;

void show(const Diagnostic& diagnostic) {
  present::render(diagnostic, true);
  present::render_json(diagnostic);
}

void require_round_trip(const plan::Plan& plan) {
  const std::string json = plan::plan_json(plan, {});
  try {
    if (plan::plan_json(plan::read_plan_json({"plan.json", json}).plan, {}) != json) std::abort();
  } catch (const Error&) {
    std::abort();
  }
}

RqlStatus rewrite_all(const RqlHost* table, RqlPlan* plan) {
  RqlValue pattern{};
  RqlValue replacement{};
  table->option(plan, host::to_abi("pattern"), &pattern);
  table->option(plan, host::to_abi("replacement"), &replacement);
  const RqlNode* nodes = nullptr;
  std::size_t count = 0;
  if (table->candidates(plan, pattern.as.text, &nodes, &count) != RQL_OK) return RQL_STOP;
  // A replacement that repeats a name may double the plan at each match.
  for (RqlNode node : std::vector(nodes, nodes + std::min<std::size_t>(count, 6))) {
    const RqlBinding* found = nullptr;
    std::uint32_t matched = 0;
    if (table->match(plan, node, pattern.as.text, &found, &count, &matched) != RQL_OK ||
        (matched != 0 && table->rewrite(plan, node, replacement.as.text, found, count, &node) != RQL_OK))
      return RQL_STOP;
  }
  return RQL_OK;
}

void apply_first_line(std::string_view text, plan::Plan& streams, const pipeline::Deployment& deployment) {
  const std::string_view line = text.substr(0, std::min<std::size_t>(text.find('\n'), 80));
  const std::size_t arrow = line.find("=>");
  if (!line.starts_with('#') || arrow == std::string_view::npos) return;
  const host::Options options{{"pattern", std::string(line.substr(1, arrow - 1))},
                              {"replacement", std::string(line.substr(arrow + 2))}};
  RqlPass pass{};
  pass.name = "rewrite";
  pass.run = rewrite_all;
  host::Extensions extensions{pipeline::parse_expression, pipeline::parse_pattern};
  host::PassEnvironment environment{deployment.functions(), "", options, deployment.switches(), show, extensions};

  run::Preview preview{run::every_query(streams), {}};
  preview.options.supply = [](const host::Declaration& declared) {
    return std::make_unique<input::PushedSource>(declared.schema);
  };
  plan::Plan columns = run::preview_columns(streams, deployment, preview, {.end = 1}, show);
  host::run_pass(pass, streams, environment);
  host::ColumnCalls calls(deployment.functions());
  environment.column_calls = &calls;
  host::run_pass(pass, columns, environment);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const pipeline::Deployment deployment;
  static const fuzz::Folder folder;
  static const std::string table = folder.write("a.csv", "time,x,y\n2024-03-01T09:00,1,2\n2024-03-01T09:01,3,4\n");
  std::string_view input(reinterpret_cast<const char*>(data), size);
  std::string query(fuzz::take_file(input));
  if (const std::size_t at = query.find("a.csv"); at != std::string::npos) query.replace(at, 5, table);
  syntax::Importable importable = deployment.importable();
  importable.libraries["more"] = folder.write("more.rql", input);
  try {
    plan::Plan plan = syntax::parse({folder.path() + "/query.rql", query}, show, {}, importable);
    present::listing(plan);
    if (test::asks_for_much(plan)) return 0;
    pipeline::run_passes(deployment, plan, {}, show);
    present::listing(plan);
    cli::tables(plan);
    present::dot(plan, {.fields = true, .field_programs = true, .stream_programs = true, .rules = true});
    cli::diagram(plan, {.grid = true});
    require_round_trip(plan);
    apply_first_line(query, plan, deployment);
  } catch (const Error& error) {
    for (const Diagnostic& diagnostic : error.diagnostics()) show(diagnostic);
  }
  return 0;
}
