// A library with several of each kind. Its passes state no level, and so are of level 1.
#include <rql/function.hpp>
#include <rql/pass.hpp>
#include <rql/source.hpp>
#include <rql/writer.hpp>

namespace {

using namespace rql;

/// Turns each call of answer() into the option's value.
void inline_answers(Plan plan) {
  for (const Expr call : plan.expressions(Kind::call))
    if (call.name() == "answer") call.replace_with(Expr::parse("{}", plan.option<std::int64_t>("value")));
}

void forbid_rules(Plan plan) {
  for (const Node rule : plan.root().walk(Kind::rule)) error(rule, "the site allows no rules");
}

struct Nothing {
  explicit Nothing(const SourceFile&) {}
  static SourceHeader header() { return {.slots = {{"value", {Type::float64}}}}; }
  static std::size_t read(RecordBuffer&) { return 0; }
};

struct Dots {
  Dots(const ExportFile&, ExportOutput&) {}
  static void write(const RecordBatch& records, ExportOutput& out) { out.append(std::string(records.size(), '.')); }
};

} // namespace

RQL_FUNCTION(answer, [](std::int32_t x) { return x; })
RQL_PASS(.name = "inlineAnswers", .after = "simplifyFieldExpressions",
         .options = {option<std::int64_t>("value", "", "42")}, .run = inline_answers)
RQL_PASS(.name = "forbidRules", .run = forbid_rules)
RQL_SOURCE(Nothing, .name = "void", .extensions = {".void"})
RQL_SOURCE(Nothing, .name = "nil", .extensions = {".nil"})
RQL_WRITER(Dots, .name = "dots", .extensions = {".dots"})
RQL_WRITER(Dots, .name = "specks", .extensions = {".specks"})
