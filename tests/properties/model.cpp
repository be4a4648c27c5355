#include "tests/properties/model.hpp"

#include <algorithm>

#include "apps/verify/random/random_plan.hpp"
#include "apps/verify/random/trial.hpp"
#include "tests/properties/naive_expression.hpp"
#include "tests/properties/wide_forms.hpp"
#include "tests/support/sandbox.hpp"

namespace rql::naive {
namespace {

using check::Term;

Fraction fraction_in(const std::string& text) {
  const std::size_t slash = text.find('/');
  return {std::stoll(text), slash == std::string::npos ? 1 : std::stoll(text.substr(slash + 1))};
}

Value value_of(const value::Scalar& scalar, Shape shape) {
  const auto make = [&]<class Held>(const Held& held) {
    if constexpr (std::is_integral_v<Held>) {
      return exact(shape.type, held);
    } else if constexpr (std::is_floating_point_v<Held>) {
      return floating(shape.type, held);
    } else if constexpr (std::is_same_v<Held, std::string>) {
      return text(held, shape.length);
    } else {
      return Value{shape};
    }
  };
  return std::visit(make, scalar);
}

class Modeller {
public:
  explicit Modeller(bool sources_end) : sources_end_(sources_end) {}

  /// Nothing if the plan starts too late for the oracle's searches, or has a form that it does not know. With dice, the
  /// plan goes on with some SELECTs of wide_forms.hpp.
  std::optional<Model> model(check::Sketch sketch, const check::SourceData& data, check::Dice* dice) {
    for (const check::Declaration& each : sketch.declarations) add_source(each, data.at(each.name));
    for (check::Select& each : sketch.selects) add_select(each);
    if (dice != nullptr && !is_beyond_it_) add_wide_selects(sketch, *dice);
    if (is_beyond_it_) return std::nullopt;
    model_.files = check::files_of({sketch, {}, data});
    model_.text = model_.files.at("query.rql");
    return std::move(model_);
  }

private:
  void add_source(const check::Declaration& declaration, const check::Table& table) {
    std::vector<Record> records(table.records());
    for (std::size_t at = 0; at < table.values.size(); ++at)
      records[at / table.width()].push_back(value_of(table.values[at], table.schema[at % table.width()].shape));
    named_[declaration.name] = model_.sources.emplace_back(source(declaration.name, declaration.interval, records));
    if (declaration.is_constant) model_.constants.push_back(model_.sources.back());
    if (!declaration.is_constant && sources_end_) model_.sources.back()->end = std::ssize(records);
  }

  /// Each reads the one before it: alone, folded, or joined to the stream from which they all come.
  void add_wide_selects(check::Sketch& sketch, check::Dice& dice) {
    StreamPtr last = dice.percent(50) ? model_.sources[0] : dice.one_of(model_.queries);
    if (std::ranges::count(last->shapes, Type::string, &Shape::type) != 0) return;
    const Term start{Term::Form::stream, last->text};
    Term from = start;
    if (dice.percent(50)) from = {Term::Form::postfix, "@", {start}, {std::to_string(last->width()), "17"}};
    if (last->width() <= 3 && dice.percent(40)) from = {Term::Form::call, "around", {start}, {"-5", "3"}};
    for (auto count = dice.between(1, 3); count > 0 && !is_beyond_it_; --count) {
      if (last->is_single && (!sources_end_ || last->text == start.name)) return;
      if (last->is_single) from = {Term::Form::infix, "+", {start, {Term::Form::stream, last->text}}};
      const StreamPtr input = flow(from);
      add_select(sketch.selects.emplace_back(
          random_wide_select(dice, "w" + std::to_string(count), from, input->width() > input->length())));
      last = model_.queries.back();
      from = {Term::Form::stream, last->text};
      if (last->width() > 60) return;
      if (dice.percent(25))
        from = dice.percent(70) ? Term{Term::Form::infix, "+", {from, start}} : Term{Term::Form::call, "MAX", {from}};
    }
  }

  void add_select(check::Select& query) {
    // Some clauses would keep a run from being split into parts.
    query.storage.clear();
    for (check::Select::Rule& rule : query.rules) rule.action = "DUMP 0 TO 1";
    StreamPtr from = flow(query.from);
    Context context{from.get(), {{query.name, 0}}, query.every};
    context.streams[query.name] = from.get();
    std::int64_t offset = 0;
    for_each_term(query.from, [&](const Term& part) {
      if (part.form != Term::Form::stream) return;
      context.offsets.emplace(part.name, offset);
      context.streams.emplace(part.name, named_.at(part.name).get());
      offset += named_.at(part.name)->width();
    });
    const auto stream_of = [&](const Term& condition, bool hides_gaps) {
      const Context over_all{
          .input = from.get(), .offsets = context.offsets, .hides_gaps = hides_gaps, .streams = context.streams};
      const StreamPtr made = checked(select("condition", from, {interpret(condition, over_all)}));
      if (hides_gaps) made->has = from->has;
      return made;
    };
    if (query.every > 0) {
      context.blocks = query.runs       ? Blocks{.condition = stream_of(*query.runs, false)}
                       : query.is_whole ? Blocks{.is_whole = true}
                                        : Blocks{query.duration > 0 ? query.duration / from->interval : query.every,
                                                 query.is_partial};
    }
    if (query.where) from = checked(where(from, stream_of(*query.where, from->has != nullptr)));
    context.input = from.get();
    context.hides_gaps = query.where || (from->has && query.every == 0);
    context.is_unknown = &is_beyond_it_;
    is_beyond_it_ |= context.blocks.is_partial && from->end == from->origin;
    model_.remembers |= context.blocks.ends_anywhere();
    std::vector<Expression> fields;
    for (const Term& field : query.fields)
      for (const Term& result : one_for_each_result(field))
        for (const Term& each : spelt_out(result, context)) fields.push_back(interpret(each, context));
    const StreamPtr made = checked(select(query.name, from, fields, context.blocks));
    if (query.every == 0) made->has = from->has;
    made->axis = query.fields.empty() ? from->axis : axis_of(query.fields, context);
    named_[query.name] = model_.queries.emplace_back(made);
    for (const check::Select::Rule& rule : query.rules)
      model_.rules.push_back(
          {made, query.name + ".r0",
           interpret(rule.condition,
                     {.input = made.get(), .offsets = {{query.name, 0}}, .hides_gaps = made->has != nullptr})});
    for (const Term* top : query.terms())
      for_each_term(*top, [&](const Term& part) {
        model_.remembers |=
            part.form == Term::Form::call && (is_recurrence(part.name) || part.name == "two_remembered");
      });
  }

  /// Visits each `[_]` that belongs to no ACROSS.
  static void for_each_wildcard(Term& term, const std::function<void(Term&)>& visit) {
    if (term.form == Term::Form::slot && term.number < 0) visit(term);
    if (term.is_across) return;
    for (Term& operand : term.operands) for_each_wildcard(operand, visit);
  }

  /// The stream that an item's own `[_]` stands for, if it has one.
  static const Stream* repeater_of(Term item, const Context& context) {
    const Stream* found = nullptr;
    for_each_wildcard(item, [&](const Term& part) { found = context.streams.at(part.name); });
    return found;
  }

  /// Items over `x[_]` keep the axis of x, if the list has no others.
  static std::vector<double> axis_of(const std::vector<Term>& items, const Context& context) {
    const Stream* const first = repeater_of(items[0], context);
    const auto is_like_first = [&](const Term& item) { return repeater_of(item, context) == first; };
    return first != nullptr && std::ranges::all_of(items, is_like_first) ? first->axis : std::vector<double>();
  }

  /// A field with `a[_]` stands for one with each slot of `a`, and one with only an ACROSS for one with each channel.
  static std::vector<Term> spelt_out(const Term& field, const Context& context) {
    std::int64_t channels = 1;
    for_each_term(field, [&](const Term& part) {
      if (part.form != Term::Form::slot || part.number >= 0) return;
      const Stream& named = *context.streams.at(part.name);
      channels = std::max(channels, named.width() / named.length());
    });
    const Stream* const repeater = repeater_of(field, context);
    const std::int64_t count = repeater != nullptr ? repeater->width() : channels;
    std::vector<Term> fields(count, field);
    for (std::int64_t slot = 0; slot < count; ++slot) {
      for_each_wildcard(fields[slot], [&](Term& part) { part.number = slot; });
      for_each_term(fields[slot], [&](Term& part) {
        if (part.is_across) part.number = slot / (count / channels);
      });
    }
    return fields;
  }

  /// In a join, the record of EVERY ALL is a constant.
  StreamPtr join(StreamPtr a, StreamPtr b) {
    if (a->is_single || b->is_single) {
      StreamPtr& whole = b->is_single ? b : a;
      const StreamPtr& other = b->is_single ? a : b;
      is_beyond_it_ |= whole->end == no_end || other->is_single;
      if (is_beyond_it_) return sum(a, b);
      whole = repeated(*whole, other->interval);
      model_.wholes[whole->text] = whole;
    }
    return checked(sum(a, b));
  }

  StreamPtr flow(const Term& term) {
    if (term.form == Term::Form::stream) return named_.at(term.name);
    const StreamPtr a = flow(term.operands[0]);
    const std::string& name = term.name;
    if (name == "+") return join(a, flow(term.operands[1]));
    if (name == "around") return checked(around(a, std::stoll(term.settings[0]), std::stoll(term.settings[1])));
    if (name == "#") return checked(interleave(a, flow(term.operands[1])));
    if (term.settings.empty()) return checked(reduce(a, name));
    if (name == ">") return checked(shift(a, std::stoll(term.settings[0])));
    if (name == "@") return checked(window(a, std::stoll(term.settings[0]), std::stoll(term.settings[1])));
    const Fraction interval = fraction_in(term.settings[0]);
    return checked(term.form == Term::Form::postfix ? resample(a, name[0], interval) : probe(a, name, interval));
  }

  StreamPtr checked(StreamPtr stream) {
    is_beyond_it_ |= stream->origin + stream->tail > search_horizon / 4;
    for (const StreamPtr& operand : stream->operands) {
      const Fraction ratio = stream->interval / operand->interval;
      is_beyond_it_ |= ratio.numerator() > 100 || ratio.denominator() > 100;
    }
    return stream;
  }

  bool sources_end_;
  Model model_;
  std::map<std::string, StreamPtr> named_;
  bool is_beyond_it_ = false;
};

} // namespace

pipeline::Choices with_probes(pipeline::Choices choices) {
  choices.plugins.push_back(test::build_path("tests/properties/libprobes.so"));
  // The model asks for the very bits of pow(), which this pass may change.
  choices.disabled.emplace_back("expandWholePowers");
  return choices;
}

plan::Plan compile(const pipeline::Deployment& deployment, const std::string& text) {
  return pipeline::compile(deployment, {"random.rql", text}, [](const Diagnostic&) {});
}

Model random_model(std::uint64_t seed, bool sources_end) {
  static const pipeline::Deployment deployment(with_probes());
  static const check::Repertoire repertoire(
      deployment, [](const host::Function& each) { return modelled_functions().contains(each.name); });
  for (check::Dice dice(seed);;) {
    const check::Sketch sketch = check::random_plan(dice, repertoire, seed % 3 != 0);
    check::SourceData data;
    for (const check::Declaration& each : sketch.declarations)
      data.emplace(each.name, check::random_table(dice, each.columns, each.is_constant ? 1 : dice.between(2, 90)));
    if (std::optional<Model> model = Modeller(sources_end).model(sketch, data, seed % 3 == 1 ? &dice : nullptr))
      return *std::move(model);
  }
}

} // namespace rql::naive
