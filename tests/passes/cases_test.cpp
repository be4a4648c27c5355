// Runs cases/PASS.cases for each bundled pass. A case is a "== title" line, some statements, and expectations about the
// plan just after that pass:
//
//   has: TEXT       the listing, with all white space as single blanks, holds TEXT after what the last "has" matched
//   lacks: TEXT     the listing does not hold it
//   same: STATEMENTS    these give the same listing
//   value: STREAM KEY N     an integer attribute that the listing does not show
//   error: TEXT     this pass, and no earlier one, refuses the plan; one line for each error
//   warning: TEXT   one line for each warning that this pass gives
//   off: SWITCH     compile with the switch off
#include <map>
#include <sstream>

#include "core/pipeline/compile.hpp"
#include "core/present/listing.hpp"
#include "core/syntax/parser.hpp"
#include "tests/support/sandbox.hpp"

namespace {

using namespace rql;
using Lines = std::vector<std::string>;

struct Case {
  std::string title;
  std::string statements = {};
  std::map<std::string, Lines> expected = {};
};

std::string read_beside(const std::string& name) {
  return SourceText::read(test::source_path("tests/passes/" + name), 1 << 20).text;
}

std::vector<Case> cases_of(const std::string& pass) {
  std::vector<Case> cases;
  std::istringstream file(read_beside("cases/" + pass + ".cases"));
  for (std::string line; std::getline(file, line);) {
    const std::size_t word_end = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
    if (line.starts_with("== ")) {
      cases.push_back({pass + ": " + line.substr(3)});
    } else if (word_end != std::string::npos && line[word_end] == ':') {
      cases.back().expected[line.substr(0, word_end)].push_back(line.substr(word_end + 2));
    } else {
      cases.back().statements += line + "\n";
    }
  }
  return cases;
}

struct Compilation {
  plan::Plan plan;
  std::map<Severity, Lines> messages = {};

  Compilation(const pipeline::Deployment& deployment, std::size_t pass, const std::string& statements)
      : plan(syntax::parse({"case.rql", statements + "\n" + read_beside("sources.rql")}, [](const Diagnostic&) {})) {
    const Report keep = [this](const Diagnostic& each) {
      std::string& text = messages[each.severity].emplace_back(each.message);
      for (const std::string& help : each.help) text += " = " + help;
    };
    const pipeline::Properties held = pipeline::run_passes(deployment, plan, {.end = pass}, [](const Diagnostic&) {});
    try {
      pipeline::run_passes(deployment, plan, {.begin = pass, .end = pass + 1, .claimed = held}, keep);
    } catch (const Error& error) {
      for (const Diagnostic& each : error.diagnostics()) keep(each);
    }
  }

  std::string listing() const {
    std::istringstream words(present::listing(plan));
    std::string flat = " ";
    for (std::string word; words >> word;) flat += word + " ";
    return flat;
  }
};

void check_messages(const Lines& given, const Lines& expected) {
  for (std::size_t i = 0; i < std::max(given.size(), expected.size()); ++i)
    CHECK_CONTAINS(i < given.size() ? given[i] : "(none given)", i < expected.size() ? expected[i] : "(none expected)");
}

void check_value(const plan::Plan& plan, const std::string& expectation) {
  std::string stream;
  std::string key;
  std::int64_t value = 0;
  std::istringstream(expectation) >> stream >> key >> value;
  CHECK_MESSAGE(plan.integer(plan.find(stream), plan.keys().named(key).value(), -1) == value, expectation);
}

void run(Case each, const pipeline::Deployment& everything, std::size_t pass) {
  INFO(each.title);
  REQUIRE(!each.expected.empty());
  const auto take = [&each](const std::string& word) {
    auto entry = each.expected.extract(word);
    return entry ? std::move(entry.mapped()) : Lines();
  };
  const pipeline::Deployment deployment = everything.without(take("off"));
  Compilation result(deployment, pass, each.statements);
  check_messages(result.messages[Severity::error], take("error"));
  check_messages(result.messages[Severity::warning], take("warning"));

  const std::string listing = result.messages[Severity::error].empty() ? result.listing() : "";
  INFO(listing);
  std::size_t matched = 0;
  for (const std::string& text : take("has")) {
    matched = listing.find(" " + text + " ", matched);
    CHECK_MESSAGE(matched != std::string::npos, "missing: ", text);
    matched = matched == std::string::npos ? 0 : matched + text.size() + 1;
  }
  for (const std::string& text : take("lacks")) CHECK_MESSAGE(!test::contains(listing, text), "present: ", text);
  for (const std::string& other : take("same")) CHECK(Compilation(deployment, pass, other).listing() == listing);
  for (const std::string& expectation : take("value")) check_value(result.plan, expectation);
  CHECK_MESSAGE(each.expected.empty(), "the case has an expectation of an unknown kind");
}

} // namespace

TEST_CASE("each pass does what its cases expect") {
  const pipeline::Deployment deployment;
  for (std::size_t pass = 0; pass < deployment.passes().size(); ++pass) {
    const std::string name = deployment.passes()[pass].name;
    SUBCASE(name.c_str()) {
      const std::vector<Case> cases = cases_of(name);
      CHECK(!cases.empty());
      for (const Case& each : cases) run(each, deployment, pass);
    }
  }
}
