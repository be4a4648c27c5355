// `DECLARE *` means the statement that a reader suggests for the file, so that statement is spelt out and parsed.
#include "core/pipeline/declarations.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>
#include <rql/names.hpp>

#include "core/host/recording.hpp"
#include "core/plan/streams.hpp"
#include "core/syntax/overrides.hpp"

namespace rql::pipeline {
namespace {

using plan::NodeId;

/// One for each of the file's rates.
std::vector<host::Declaration> suggestions_for(const host::Readers& readers, const host::Declaration& declared,
                                               const Place& place, const Report& report) {
  const std::string name = abridged(declared.stream);
  const auto refusal = [&](std::string_view reason) {
    return Error(Fault::plan,
                 fmt::format("'{}' leaves its {} to its file, but {}", name,
                             declared.schema.empty() ? "fields" : "interval", reason),
                 place,
                 {fmt::format("declare {}, as in DECLARE {}STREAM {}, 1/360 for 360 records a second",
                              declared.schema.empty() ? "the fields and the interval" : "it",
                              declared.schema.empty() ? "x DOUBLE " : "... ", name)});
  };
  if (declared.path.empty()) throw refusal("it has none");
  if (std::error_code ignored; declared.path == "/dev/stdin" || std::filesystem::is_other(declared.path, ignored))
    throw refusal("a live source cannot be read before the run");
  const host::Reader* const reader = readers.choose(declared);
  if (reader == nullptr) throw refusal("no loaded reader takes its extension, and plain text or binary has no header");
  try {
    // The run opens the file again and repeats the warnings. The notes tell how the file was understood.
    return host::describe(*reader, declared.path, declared.with, [&](const Diagnostic& remark) {
      if (remark.severity == Severity::note && declared.schema.empty()) report(remark);
    });
  } catch (const Error& error) {
    std::vector<Diagnostic> problems = error.diagnostics();
    if (problems[0].place.file.empty()) problems[0].place = place;
    throw Error(error.fault(), std::move(problems));
  }
}

void complete(const host::Readers& readers, plan::Plan& plan, NodeId source, const Report& report) {
  const host::Declaration declared = host::declaration_of(plan, source);
  const Place place = plan.source().place(plan.location(source));
  const std::vector<host::Declaration> all = suggestions_for(readers, declared, place, report);
  const auto has_first_field = [&](const host::Declaration& each) {
    return !declared.schema.empty() && std::ranges::any_of(each.schema, [&](const value::Field& field) {
      return lower_case(field.name) == lower_case(declared.schema[0].name);
    });
  };
  const auto has_interval = [&](const host::Declaration& each) { return each.interval == declared.interval; };
  auto found = std::ranges::find_if(all, [&](const auto& each) { return has_first_field(each) || has_interval(each); });
  const bool is_chosen = found != all.end();
  host::Declaration model = is_chosen ? *found : all.front();

  if (declared.interval != 0) model.interval = declared.interval;
  if (model.interval == 0)
    throw Error(Fault::plan,
                fmt::format("'{}' leaves its interval to its file, but {} does not give one", abridged(declared.stream),
                            declared.path),
                place, {fmt::format("for 360 records a second, write STREAM {}, 1/360", abridged(declared.stream))});
  if (!is_chosen && all.size() > 1)
    report(
        {Severity::note,
         place,
         fmt::format("the file has signals at {} rates, and '{}' takes those with the interval {}", all.size(),
                     abridged(declared.stream), model.interval.to_string()),
         {fmt::format("for others, declare a stream with their interval, such as {}", all[1].interval.to_string())}});
  if (!declared.schema.empty()) return plan.set(source, Key::interval, model.interval);
  // A path may hold what no query can spell.
  model.path = "file";
  syntax::complete_from(plan, source, {declared.path, model.to_string()});
}

} // namespace

void complete_declarations(const host::Readers& readers, plan::Plan& plan, const Report& report) {
  for (std::size_t position = 0; position < plan.operands(plan.root()).size(); ++position)
    if (const NodeId node = plan.operands(plan.root())[position];
        plan.kind(node) == Kind::source && (!plan.has(node, Key::interval) || plan::fields(plan, node).empty()))
      complete(readers, plan, node, report);
}

} // namespace rql::pipeline
