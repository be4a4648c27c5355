// Leaves at most one operator in each FROM, by moving the others into `SELECT *` substrates. A substrate that another
// query has already made is reused, unless its name has come to stand for a different program.
#include <unordered_set>

#include <rql/order.hpp>
#include <rql/pass.hpp>
#include <rql/spelling.hpp>
#include <rql/substrates.hpp>

namespace {

using namespace rql;

void report_unknown(Plan plan, From read) {
  const Message message = error(read, "Stream '{}' reads '{}', which is not defined in the plan",
                                Stream::holding(read).name(), read.name());
  if (plan.find(format("{}$0", read.name()))) {
    message.help("'{}' is a stream generator; read one of its instances, as in {}[0]", read.name(), read.name());
    return;
  }
  NearestName nearest(read.name());
  for (const Stream stream : plan.streams())
    if (stream != Stream::holding(read)) nearest.consider(stream.name());
  message.suggest(nearest.best());
}

bool all_streams_exist(Plan plan) {
  std::unordered_set<std::string_view> unknown;
  for (const From read : plan.root().walk<From>(Kind::read))
    if (!read.stream() && unknown.insert(read.name()).second) report_unknown(plan, read);
  return unknown.empty();
}

/// An aggregate or an operator in the list reads other records of one stream, so the FROM beneath it moves out whole.
/// MIN, MAX, AVG and SUMC with a width are refused there instead, unless it is a WHERE, or a sum that some pass has
/// made by joining a helper.
bool moves_out_whole(Plan plan, Stream query) {
  const From from = query.from();
  if (from.is(Kind::read) || from.is(Kind::every)) return false;
  const auto has = [&](Kind kind) { return !query.field_list().walk(kind).empty(); };
  const auto is_operator = [&](Expr call) { return plan.form(call.name()).kind == Kind::operator_call; };
  if (!has(Kind::aggregate))
    return has(Kind::aggregate_call) || has(Kind::window_result) ||
           std::ranges::any_of(query.field_list().walk<Expr>(Kind::recurrence_call), is_operator);
  const auto is_helper = [](From read) { return read.stream().is(Kind::substrate) && !is_anonymous(read.stream()); };
  return from.is(Kind::where) || (from.is(Kind::join) && std::ranges::any_of(from.reads(), is_helper));
}

void extract_intermediates(Plan plan) {
  if (!all_streams_exist(plan)) return;
  sort_by_interval(plan);
  const SubstrateMaker substrates(plan);
  for (const Stream query : plan.streams()) {
    if (query.is(Kind::source)) continue;
    const From outermost = query.from();
    const bool keeps_one = !moves_out_whole(plan, query);
    for (const From part : outermost.walk<From>()) {
      if ((part == outermost && keeps_one) || part.is(Kind::read) || part.is(Kind::setting)) continue;
      const std::string name = substrate_name(part);
      const Stream existing = plan.find(name);
      if (!existing || !existing.is(Kind::substrate) || !existing.from().same_as(part))
        substrates.add(name, part, {Node::create(Kind::field, {Node::create(Kind::star)}).as<Field>()});
      part.replace_with(From::read(name));
    }
  }
}

} // namespace

RQL_PASS(.name = "extractIntermediateStreams", .summary = "Splits compound FROM expressions into substrates.",
         .needs = {property::from_recorded}, .establishes = {property::from_split},
         .invalidates = {property::whole_from}, .run = extract_intermediates, .level = 3)
