// The files for editors, held against the lexer and the manifests that they describe.
#include <filesystem>

#include <fmt/core.h>
#include <rapidjson/document.h>
#include <rapidjson/schema.h>
#include <rql/names.hpp>

#include "core/base/limits.hpp"
#include "core/pipeline/yaml.hpp"
#include "core/syntax/lexer.hpp"
#include "tests/support/sandbox.hpp"

namespace rql::test {
namespace {

TEST_CASE_FIXTURE(Sandbox, "the grammar takes each word, number and string as the lexer does") {
  std::vector<std::string> samples{"x", "selected", "q$1", "on_", "1", "1.", ".5", "2e-3", "'it''s'", "''"};
  for (const char* unit : {"us", "ms", "s", "min", "h", "d"}) samples.push_back(fmt::format("1.5{}", unit));
  using syntax::Symbol;
  for (auto symbol = Symbol::select; symbol <= Symbol::string_type;
       symbol = static_cast<Symbol>(static_cast<int>(symbol) + 1)) {
    const std::string upper(spelling_of(symbol));
    const std::string lower = lower_case(upper);
    samples.insert(samples.end(), {upper, lower, upper.front() + lower.substr(1)});
  }
  std::string text;
  std::string expected;
  for (const std::string& sample : samples) {
    const syntax::Token token = syntax::Lexer(sample).next();
    REQUIRE(token.location.size == sample.size());
    const char* scope = token.symbol == Symbol::name     ? "variable"
                        : token.symbol == Symbol::string ? "string"
                                                         : "constant";
    if (token.symbol >= Symbol::select && token.symbol <= Symbol::string_type)
      scope = token.symbol >= Symbol::byte_type ? "storage" : "keyword";
    text += sample + "\n";
    expected += fmt::format("{} {}\n", sample, scope);
  }
  write("samples", text);
  write("scopes.py", R"(import json, re, sys
rules = [rule for rule in json.load(open(sys.argv[1]))["patterns"] if "match" in rule]
for line in open("samples").read().splitlines():
    found, name = next((m[0], rule["name"]) for rule in rules if (m := re.match(rule["match"], line)))
    print(found, name.split(".")[0])
)");
  CHECK(output("python3 scopes.py " + source_path("packaging/rql.tmLanguage.json")) == expected);
}

TEST_CASE_FIXTURE(Sandbox, "the grammar has the words that the parser knows and does not reserve") {
  const std::string words =
      output(R"(grep -rhoP '(accept|is)_word\("\K[A-Z]+' )" + source_path("core/syntax") + " | sort -u | tee words");
  CHECK_CONTAINS(words, "WHERE\n");
  CHECK(output("for word in $(cat words); do grep -q \"[(|]$word[|)]\" " +
               source_path("packaging/rql.tmLanguage.json") + " || echo $word; done") == "");
}

rapidjson::Value as_json(const pipeline::yaml::Node& node, rapidjson::Document::AllocatorType& memory) {
  using Form = pipeline::yaml::Node::Form;
  rapidjson::Value value;
  if (node.form == Form::scalar) {
    const bool is_flag = node.text == "true" || node.text == "false";
    is_flag ? value.SetBool(node.flag()) : value.SetString(node.text.c_str(), memory);
  } else if (node.form == Form::list) {
    value.SetArray();
    for (const pipeline::yaml::Node& item : node.items()) value.PushBack(as_json(item, memory), memory);
  } else if (node.form == Form::mapping) {
    value.SetObject();
    for (const auto& [key, item] : node.entries()) value.AddMember(as_json(key, memory), as_json(item, memory), memory);
  }
  return value;
}

TEST_CASE("the schema accepts the project's manifests, and refuses mistakes") {
  const auto read = [](const std::string& path) { return SourceText::read(path, limits::manifest_bytes); };
  rapidjson::Document document;
  document.Parse(read(source_path("packaging/manifest.schema.json")).text.c_str());
  const rapidjson::SchemaDocument schema(document);
  const auto is_valid = [&](const SourceText& manifest) {
    rapidjson::SchemaValidator validator(schema);
    return as_json(pipeline::yaml::parse(manifest), document.GetAllocator()).Accept(validator);
  };
  CHECK(is_valid(read(source_path("pipeline.yaml"))));
  for (const char* folder : {"plugins/bundles", "examples/plugins", "tests/released/next"})
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(source_path(folder)))
      if (file.extension() == ".yaml") CHECK_MESSAGE(is_valid(read(file)), file.string());
  for (const char* wrong : {"optimizations: {}", "insert: {library: a}", "insert: [{name: a, library: b}]",
                            "sources: [{library: a, switch: b}]", "optimisations: {A: perhaps}"})
    CHECK_MESSAGE(!is_valid({"m.yaml", wrong}), wrong);
}

TEST_CASE_FIXTURE(Sandbox, "the schema has the very keys that a manifest may have, in each place") {
  write("keys.py", R"py(import json, re, subprocess, sys
schema = json.load(open(sys.argv[1]))
def keys(node):
    if "$ref" in node:
        return keys(schema["definitions"][node["$ref"].rpartition("/")[2]])
    inner = [*node.get("anyOf", []), *node.get("oneOf", []), *([node["items"]] if "items" in node else [])]
    return set(node.get("properties", [])).union(*map(keys, inner))
lists = "passes", "column_passes", "remove", "insert", "functions", "sources", "writers", "libraries"
for text, node in [("zzz: 1", schema), *((key + ": [{zzz: 1}]", schema["properties"][key]) for key in lists)]:
    open("m.yaml", "w").write(text)
    said = subprocess.run(["rql", "plugins", "--pipeline", "m.yaml"], capture_output=True, text=True).stderr
    print(*keys(node) ^ set(re.search("the keys here are: (.*)", said)[1].split(", ")), end="")
)py");
  CHECK(output("python3 keys.py " + source_path("packaging/manifest.schema.json")) == "");
}

} // namespace
} // namespace rql::test
