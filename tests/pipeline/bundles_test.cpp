// Bundles, libraries that hold several plugins, loading on first use, and the options that choose a deployment.
#include <set>

#include "core/host/functions.hpp"
#include "core/pipeline/deployment.hpp"
#include "core/pipeline/libraries.hpp"
#include "tests/pipeline/support.hpp"

namespace rql::test {
namespace {

struct Bundled : Project {
  Bundled() {
    output("mkdir -p shelf/acme && cp " + plugin("kit") + " shelf/acme");
    write("shelf/acme/acme.yaml", "insert: [{library: libkit.so, options: {value: 7}}]");
    write("shelf/plain.yaml", "extends: default\noptimisations: {RDB_OPT_SIMPLIFY_EXPRESSIONS: false}");
    write("ask.rql", "DECLARE x INTEGER STREAM a, 1 FILE 'a.txt' SELECT answer(x) STREAM q FROM a");
  }

  std::string held(const std::string& options) const {
    return output("set -o pipefail; RQL_PLUGIN_PATH=:nowhere:shelf rql plugins " + options +
                  R"( | awk '/libkit/ { printf "%s ", $2 }')");
  }
};

const std::string whole_kit = "forbidRules inlineAnswers answer void nil dots specks ";

TEST_CASE_FIXTURE(Bundled, "a bundle is found by its name, and never in the working directory") {
  write("m.yaml", "extends: [default, acme]");
  CHECK(held("--pipeline m.yaml") == whole_kit);
  CHECK(held("--pipeline acme") == whole_kit);
  CHECK(held("--pipeline plain --pipeline acme") == whole_kit);
  CHECK_CONTAINS(output("RQL_PLUGIN_PATH=shelf RQL_PIPELINE=acme rql compile ask.rql"), "VAL(7)");
  CHECK_CONTAINS(run("RQL_PLUGIN_PATH=shelf rql plugins --pipeline acne").err, "did you mean 'acme'?");
  CHECK_CONTAINS(run("cd shelf && RQL_PLUGIN_PATH=: rql plugins --pipeline plain").err, "nor is a bundle");
}

TEST_CASE_FIXTURE(Bundled, "an entry loads all that its library holds, and may be given for each kind") {
  const std::string entry = ": [{library: shelf/acme/libkit.so}]\n";
  const std::string in_three_lists = "insert" + entry + "functions" + entry + "writers" + entry;
  for (const std::string& entries :
       {"insert" + entry, "functions" + entry, "sources" + entry, "writers" + entry, in_three_lists}) {
    write("m.yaml", "extends: default\n" + entries);
    CHECK(held("--pipeline m.yaml") == whole_kit);
  }
  CHECK(held("--plugin shelf/acme/libkit.so") == whole_kit);
  CHECK(held("--pipeline acme --plugin " + plugin("kit")) == whole_kit);
}

TEST_CASE_FIXTURE(Bundled, "a pass that follows a removed one goes where that stood") {
  write("m.yaml", "extends: default\nremove: simplifyFieldExpressions\ninsert: [{library: shelf/acme/libkit.so}]");
  CHECK_CONTAINS(order("--pipeline m.yaml"), "checkCallSettings inlineAnswers share");
}

TEST_CASE_FIXTURE(Bundled, "--enable undoes a manifest's switch") {
  const std::string plain = "--pipeline shelf/plain.yaml";
  CHECK(order(plain) != order(""));
  CHECK(order(plain + " --enable simplifyFieldExpressions") == order(""));
  CHECK(order(plain + " --enable RDB_OPT_SIMPLIFY_EXPRESSIONS") == order(""));
  CHECK(run("rql plugins --enable deduplicateSubstrats --disable deduplicateSubstrats").code == 2);
  CHECK_CONTAINS(refusal("extends: default\nremove: deduplicateSubstrats", "--enable RDB_OPT_DEDUP_SUBSTRATES"),
                 "has removed its pass");
}

TEST_CASE_FIXTURE(Bundled, "--Werror stops at a warning, before anything is stored") {
  write("a.txt", "1 2");
  write("w.rql", "DECLARE x INTEGER WITH (site.unit = 'V') STREAM a, 1 FILE 'a.txt' SELECT x STREAM q FROM a");
  const Outcome strict = run("rql run w.rql --Werror");
  CHECK(strict.code == 1);
  CHECK_CONTAINS(strict.err, "error: no loaded pass knows");
  CHECK(!exists("q"));
  CHECK(run("rql run w.rql").code == 0);
  CHECK(run("rql compile q.rql --Werror").code == 0);
}

TEST_CASE_FIXTURE(Bundled, "a function's library is loaded only when a query calls it") {
  write("m.yaml", "extends: default\nfunctions: [{library: q.rql, provides: broken}, "
                  "{library: shelf/acme/libkit.so, provides: [answer, absent]}]");
  const auto calling = [&](const std::string& name) {
    return run("sed s/answer/" + name + "/ ask.rql | rql compile - --pipeline m.yaml");
  };
  CHECK(calling("ANSWER").code == 0);
  CHECK_CONTAINS(calling("broken").err, "cannot load the plugin 'q.rql'");
  CHECK_CONTAINS(calling("absent").err, "holds no function 'absent'");
}

TEST_CASE("the default manifest provides every name of every bundled function") {
  const pipeline::Deployment deployment;
  std::set<std::string> libraries;
  for (const host::Function& function : deployment.functions().all()) libraries.insert(function.library);
  for (const std::string& library : libraries)
    for (const RqlFunction* descriptor : host::load_library(library).functions) {
      std::vector<std::string> names{descriptor->name};
      for (const char* const* alias = descriptor->aliases; alias != nullptr && *alias != nullptr; ++alias)
        names.emplace_back(*alias);
      for (const std::string& name : names) {
        const host::Function* const found = deployment.functions().find(name);
        CHECK_MESSAGE((found != nullptr && found->descriptor == descriptor), "pipeline.yaml does not provide ", name);
      }
    }
}

TEST_CASE_FIXTURE(Bundled, "a deployment is used again until its manifest changes") {
  const pipeline::Choices choices{.manifests = {path("m.yaml")}};
  write("m.yaml", "extends: default\nremove: sin");
  const auto first = pipeline::shared_deployment(choices);
  CHECK(pipeline::shared_deployment(choices) == first);
  write("m.yaml", "extends: default\nremove: cos");
  CHECK(pipeline::shared_deployment(choices)->functions().find("sin") != nullptr);
  CHECK(first->functions().find("sin") == nullptr);
  CHECK(first->functions().find("rql.sin")->name == "rql.sin");
}

} // namespace
} // namespace rql::test
