// Checks that the condition of each WHERE and WHILE gives one number, and warns where the sparse stream that results is
// taken for an evenly sampled one. Changes nothing.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include <rql/pass.hpp>

namespace {

using namespace rql;

void check(From clause) {
  const Stream condition = clause.input(1);
  const std::string_view word = clause.is(Kind::where) ? "WHERE" : "WHILE";
  const Field field = condition.fields().front();
  if (condition.width() != 1)
    error(field, "The condition of {} gives {} values for each record instead of one", word, condition.width())
        .help("name one slot, or fold them into one value first");
  else if (field.shape().type == Type::string)
    error(field, "The condition of {} is a STRING, which is neither true nor false", word)
        .help("compare it with something, as in label = 'N'");
}

constexpr const char* how_to_fill = "for a value at every index, write SELECT fill(x : 3s) ... FROM {} EVERY 1";

bool calls_bundled(Plan plan, Node call, std::string_view name) {
  const auto called = call.find<std::string_view>(Key::name);
  return called && called->ends_with(name) && called == plan.callee(format("rql.{}", name)).name;
}

/// The query reads one sparse stream and nothing else, so it is sparse at the same indices.
void warn_of_calls(Plan plan, Stream query) {
  const std::string_view input = query.from().input().name();
  for (const Expr call : query.field_list().walk<Expr>(Kind::recurrence_call)) {
    // To replace some events by their neighbours' values, as in fill(if(rr < 2, rr) : 5s), is no mistake.
    if (calls_bundled(plan, call, "fill") && call.operand(0).is(Kind::stream_slot)) {
      warning(call, "'fill' adds no records: '{}' has records only where '{}' has", query.name(), input)
          .help(how_to_fill, input);
      return;
    }
    const bool has_time_constant = calls_bundled(plan, call, "ema") && call.operand(1).has(Key::in_seconds);
    if (calls_bundled(plan, call, "filtfilt") || has_time_constant || call.facts().band) {
      warning(call, "this filter needs a value at every index, but '{}' has records only at some", input)
          .help(how_to_fill, input);
      return;
    }
  }
}

/// The condition of a WHILE over a sparse stream is NULL between the records, unless something carries a value over.
void warn_of_broken_runs(Plan plan, Stream condition) {
  const Field field = condition.fields().front();
  const auto bridges_gaps = [&](Node node) {
    return node.is(Kind::recurrence_call) || node.is(Kind::aggregate_call) || node.is(Kind::window_result) ||
           calls_bundled(plan, node, "isnull") || calls_bundled(plan, node, "coalesce");
  };
  if (field.walk(Kind::stream_slot).empty() || std::ranges::any_of(field.walk(), bridges_gaps)) return;
  warning(field, "'{}' has records only at some indices, and each index between them ends a run",
          condition.from().input().name())
      .help("to go on until the next record, write ffill around the condition");
}

void warn_of_readers(Plan plan, std::vector<Stream> sparse) {
  std::unordered_set<Stream> conditions_of_runs;
  for (const Stream stream : sparse)
    if (stream.from().has(Key::runs)) conditions_of_runs.insert(stream.from().input(1));
  std::unordered_multimap<Stream, Stream> readers;
  for (const Stream stream : plan.streams())
    if (const From from = stream.from(); from && (from.is(Kind::read) || from.is(Kind::operator_call)))
      readers.emplace(from.input(), stream);
  for (std::size_t next = 0; next < sparse.size(); ++next)
    for (auto [each, end] = readers.equal_range(sparse[next]); each != end; ++each) {
      const auto [input, reader] = *each;
      const From from = reader.from();
      if (from.is(Kind::read) && conditions_of_runs.contains(reader)) {
        warn_of_broken_runs(plan, reader);
        continue;
      }
      if (from.is(Kind::read)) sparse.push_back(reader);
      if (!input.is(Kind::query)) continue;
      if (from.is(Kind::read))
        warn_of_calls(plan, reader);
      else if (calls_bundled(plan, from, "interpolate") || calls_bundled(plan, from, "resample"))
        warning(from, "'{}' has records only at some indices, and '{}' gives NULL between those", input.name(),
                from.get<std::string_view>(Key::name))
            .help(how_to_fill, input.name());
    }
}

void check_conditions(Plan plan) {
  std::vector<Stream> sparse;
  for (const Stream stream : plan.streams())
    if (const From from = stream.from(); from && (from.is(Kind::where) || from.has(Key::runs)))
      sparse.push_back(stream);
  for (const Stream stream : sparse) check(stream.from());
  if (!sparse.empty()) warn_of_readers(plan, std::move(sparse));
}

} // namespace

RQL_PASS(.name = "checkConditions",
         .summary = "Checks the conditions of WHERE and WHILE, and what reads their results.",
         .needs = {property::shapes}, .run = check_conditions, .level = 3, .takes_like_fields = true)
