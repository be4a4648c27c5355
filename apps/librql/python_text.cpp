// What the Python package asks for as text, so that it need not know how that is made. It is no part of <rql/librql.h>.
#include <set>
#include <span>

#include <fmt/core.h>
#include <rql/names.hpp>

#include "apps/librql/boundary.hpp"
#include "apps/librql/query.hpp"
#include "apps/librql/table.hpp"
#include "core/plan/streams.hpp"
#include "core/run/output.hpp"

namespace rql::api {
namespace {

using ReceiveText = void (*)(const char* text, std::size_t size);

template <class Make>
RqlStatus give_text(ReceiveText receive, RqlMessages* messages, Make make) {
  return attempt<RqlStatus>(messages, RQL_STOP, [&] {
    const std::string text = make();
    receive(text.data(), text.size());
    return RQL_OK;
  });
}

host::StreamFacts described(const RqlStream& stream) {
  host::StreamFacts facts{stream.name, {}, Fraction(stream.interval.numerator, stream.interval.denominator)};
  for (const RqlField* field : std::span(stream.fields, stream.field_count)) {
    const auto length = static_cast<std::int64_t>(field->type == RQL_STRING ? field->bytes : 0);
    facts.schema.push_back({field->name, {Type{field->type}, length}, static_cast<std::int64_t>(field->slots)});
  }
  if (stream.axis_unit == nullptr) return facts;
  const std::size_t listed =
      stream.axis_positions != nullptr ? value::slot_count(facts.schema) / stream.channel_count : 0;
  const RqlAxis axis{
      sizeof(RqlAxis),      stream.axis_unit,    stream.axis_start, stream.axis_step, {stream.axis_positions, listed},
      stream.channel_count, stream.channel_names};
  facts.axis = detail::axis_from_abi(&axis);
  return facts;
}

std::string picture_of(const RqlTable& table) {
  host::StreamFacts facts = described(*table.stream);
  Clock clock{facts.interval};
  for (const RqlStretch& stretch : std::span(table.stretches, table.stretch_count))
    clock.stretches.push_back({stretch.index, detail::time_from_abi(stretch.time).value()});
  facts.clock = &clock;
  facts.first = table.indices != nullptr ? table.indices[0] : table.first;
  facts.end = table.indices != nullptr ? table.indices[table.count - 1] + 1 : table.first + table.count;

  std::string picture;
  run::Output output(run::bundled_writer("svg"), facts, {}, nullptr, [](const Diagnostic&) {});
  output.print_to([&](std::string_view text) { picture += text; });
  output.open();

  const input::Arrays arrays = arrays_of(table.count, std::span(table.matrices, table.matrix_count));
  input::Batch rows(facts.schema);
  run::Output::Draft draft(facts.schema);
  const auto at_once = static_cast<std::int64_t>((std::size_t{256} << 10) / rows.record_bytes() + 1);
  for (std::int64_t row = 0; row < table.count; row += at_once) {
    rows.clear();
    rows.pack(arrays.view().part(row, std::min(at_once, table.count - row)));
    value::Records records = rows.view(table.indices != nullptr ? 0 : table.first + row);
    if (table.indices != nullptr) records.offsets = table.indices + row;
    output.prepare(records, draft);
    output.take(records, draft);
  }
  output.finish();
  return picture;
}

/// A line for each stream of the user's and each that it reads, directly or through those that the compiler made.
std::string edges_of(const plan::Plan& plan) {
  std::string text;
  std::map<plan::NodeId, std::set<std::string_view>> behind;
  for (const plan::NodeId stream : plan.operands(plan.root())) {
    if (!is_stream(plan.kind(stream))) continue;
    std::set<std::string_view>& inputs = behind[stream];
    if (plan.kind(stream) != Kind::source)
      plan.for_each(plan::from(plan, stream), [&](plan::NodeId read) {
        if (plan.kind(read) != Kind::read) return;
        const std::set<std::string_view>& more = behind[plan.referent(read)];
        inputs.insert(more.begin(), more.end());
      });
    if (plan.kind(stream) == Kind::substrate) continue;
    for (const std::string_view input : inputs) text += fmt::format("{}\t{}\n", plan::name(plan, stream), input);
    inputs = {plan::name(plan, stream)};
  }
  return text;
}

} // namespace
} // namespace rql::api

using rql::api::give_text;
using rql::api::ReceiveText;

/// As `rql plot` draws it. Of the table, which has records, only the matrices are read.
RQL_FOR_PYTHON RqlStatus rql_python_picture(const RqlTable* table, ReceiveText receive, RqlMessages* messages) {
  return give_text(receive, messages, [&] { return rql::api::picture_of(*table); });
}

RQL_FOR_PYTHON RqlStatus rql_python_edges(const RqlQuery* query, ReceiveText receive, RqlMessages* messages) {
  return give_text(receive, messages, [&] { return rql::api::edges_of(query->query->plan()); });
}

/// The names that a declaration gives to columns with these labels, each on a line. The list ends with a null pointer.
RQL_FOR_PYTHON RqlStatus rql_python_field_names(const char* const* labels, ReceiveText receive, RqlMessages* messages) {
  return give_text(receive, messages, [&] {
    std::vector<std::string> all;
    for (; *labels != nullptr; ++labels) all.emplace_back(*labels);
    std::string text;
    for (const std::string& name : rql::field_names(all)) text += name + '\n';
    return text;
  });
}
