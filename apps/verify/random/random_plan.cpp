#include "apps/verify/random/random_plan.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "apps/verify/random/random_expression.hpp"

namespace rql::check {
namespace {

/// A FROM clause, with as much of its meaning as it takes to go on from it.
struct Flow {
  Term term;
  Fraction interval;
  std::vector<Shape> slots;

  bool is_named() const { return term.form == Term::Form::stream; }
  bool is_numeric() const { return std::ranges::count(slots, Type::string, &Shape::type) == 0; }
  Shape highest() const { return std::accumulate(slots.begin(), slots.end(), Shape{}, value::higher); }
};

/// Keeps plans quick to run, and the periods of their index maps short.
bool is_modest(const Flow& flow, const Flow& operand) {
  const Fraction ratio = flow.interval / operand.interval;
  return flow.slots.size() <= 40 && flow.interval >= Fraction(1, 40) && flow.interval <= 8 && ratio.numerator() <= 40 &&
         ratio.denominator() <= 40;
}

Flow joined(const Flow& a, const Flow& b) {
  Flow sum{{Term::Form::infix, "+", {a.term, b.term}}, std::min(a.interval, b.interval), a.slots};
  sum.slots.insert(sum.slots.end(), b.slots.begin(), b.slots.end());
  return sum;
}

Flow shifted(const Flow& a, Fraction::Term distance) {
  return {{Term::Form::postfix, ">", {a.term}, {spelled(distance)}}, a.interval, a.slots};
}

/// `sign` is one of - & %.
Flow thinned(const Flow& a, const std::string& sign, const Fraction& argument) {
  const Fraction interval = sign == "-" ? argument : a.interval * argument / (argument - a.interval);
  return {{Term::Form::postfix, sign, {a.term}, {spelled(argument)}}, interval, a.slots};
}

Flow slid(const Flow& a, std::int64_t step, std::int64_t length) {
  return {{Term::Form::postfix, "@", {a.term}, {spelled(step), spelled(length)}},
          a.interval * step / std::ssize(a.slots),
          std::vector<Shape>(std::abs(length), a.highest())};
}

Flow reduced(const Flow& a, const std::string& name) {
  return {{Term::Form::call, name, {a.term}}, a.interval, {value::aggregate_shape(Aggregate::sum, a.highest()).shape}};
}

std::vector<Expression> slots_named(const std::string& name, const std::vector<Shape>& shapes) {
  std::vector<Expression> slots;
  for (const Shape shape : shapes) slots.push_back({{Term::Form::slot, name, {}, {}, std::ssize(slots)}, shape});
  return slots;
}

bool is_join(const Term& term) { return term.form == Term::Form::infix && term.name == "+"; }

Expression each_slot(const Flow& flow) { return {{Term::Form::slot, flow.term.name, {}, {}, -1}, flow.highest()}; }

/// Whether it has a [_] that repeats its item, which one under ACROSS does not.
bool has_wildcard(const Term& term) {
  return (term.form == Term::Form::slot && term.number < 0) ||
         (!term.is_across && std::ranges::any_of(term.operands, has_wildcard));
}

class PlanMaker {
public:
  PlanMaker(Dice& dice, const Repertoire& repertoire, bool has_new_forms)
      : dice_(dice), repertoire_(repertoire), palette_(repertoire.palette(dice, has_new_forms)) {}

  Sketch make() {
    if (dice_.percent(20)) return make_catalogue();
    if (dice_.percent(12)) return make_wide();
    if (palette_.has_new_forms && dice_.percent(20)) return make_family();
    for (auto count = dice_.between(1, 3); count > 0; --count) named_.push_back(declare(dice_.between(1, 3), false));
    for (auto count = dice_.between(1, 5); count > 0; --count) dice_.percent(8) ? add_filter() : add_query();
    if (dice_.percent(10)) add_query_over_sum();
    if (palette_.has_new_forms && !repertoire_.with_several_results().empty() && dice_.percent(50)) add_results();
    if (palette_.has_new_forms && dice_.percent(15)) add_join_with_whole();
    if (palette_.has_new_forms && repertoire_.has_bundled("around") && dice_.percent(15)) add_epochs();
    return std::move(sketch_);
  }

private:
  /// Many short expressions over every numeric type. Most of a plan's cost is fixed, so this is the cheap way to reach
  /// the rewrites that want one function over one shape.
  Sketch make_catalogue() {
    Declaration& source = sketch_.declarations.emplace_back(Declaration{"a", {}});
    Flow from{{Term::Form::stream, "a"}, 1, {}};
    for (const Type type : {Type::integer, Type::float32, Type::float64, Type::integer, Type::float32, Type::float64,
                            Type::uint, Type::byte}) {
      source.columns.push_back({column_name(from.slots.size()), {type}});
      from.slots.push_back({type});
    }
    std::vector<Expression> fields;
    while (fields.size() < 36) {
      // Two slots at a time, so that operands are often equal and of one type.
      const std::vector<Expression> slots = slots_named("a", from.slots);
      const std::int64_t first = dice_.one_of({0, 0, 1, 1, 2, 2, 6, 7});
      const std::int64_t second = first < 3 && dice_.percent(70) ? first + 3 : dice_.between(0, 7);
      ExpressionMaker maker(dice_, repertoire_, repertoire_.palette(dice_, palette_.has_new_forms),
                            {{slots[first], slots[second]}, from.interval, true});
      fields.push_back(maker.some_call(2));
      fields.push_back(maker.some_call(2));
      fields.push_back(maker.chain(1));
      fields.push_back(maker.chain(1));
      fields.push_back(maker.any(1));
      fields.push_back(maker.any(2));
    }
    add_select(from, fields);
    return std::move(sketch_);
  }

  /// Like work on each of many slots, which lowering makes wide columns of, and then whatever reads the results.
  Sketch make_wide() {
    const Shape shape = random_shape(true);
    const std::int64_t width = dice_.one_of({16, 16, 17, 19, 24, 33});
    const auto declare_wide = [&](bool is_constant) {
      Flow flow = declare(width, is_constant);
      std::ranges::fill(flow.slots, shape);
      for (auto& column : sketch_.declarations.back().columns) column.shape = shape;
      return flow;
    };
    Flow wide = declare_wide(false);
    for (auto count = dice_.between(1, 3); count > 0; --count) {
      Flow from = wide;
      std::vector<Expression> slots{each_slot(wide), each_slot(wide),
                                    dice_.one_of(slots_named(wide.term.name, wide.slots))};
      if (dice_.percent(25)) {
        const Flow other = declare_wide(dice_.percent(50));
        from = joined(wide, other);
        slots.push_back(each_slot(other));
      }
      if (palette_.has_new_forms && from.is_named() && dice_.percent(40)) slots.push_back(across(wide));
      const std::int64_t every =
          palette_.has_new_forms && from.is_named() && dice_.percent(25) ? dice_.one_of({2, 3}) : 0;
      ExpressionMaker maker(dice_, repertoire_, palette_, {slots, from.interval, from.is_named(), every, false});
      const Expression field = dice_.percent(50) ? maker.chain(1) : maker.any(2);
      if (!has_wildcard(field.term) || field.shape.type == Type::string) continue;
      Select& select = sketch_.selects.emplace_back(Select{next_name(), from.term, {field.term}, every});
      wide = {{Term::Form::stream, select.name},
              from.interval * std::max<std::int64_t>(every, 1),
              std::vector(width, field.shape)};
    }
    named_ = {wide};
    for (auto count = dice_.between(1, 2); count > 0; --count) add_query();
    return std::move(sketch_);
  }

  /// Calls that state one kind of fact, side by side and one upon another, over the same values and windows.
  Sketch make_family() {
    const Flow source = declare(dice_.one_of({1, 1, 1, 2, 4}), false);
    for (auto& column : sketch_.declarations.back().columns) column.shape = {Type::float64};
    const std::vector<Expression> slots = slots_named("a", std::vector<Shape>(source.slots.size(), {Type::float64}));
    const Palette family = repertoire_.family(dice_);
    const std::int64_t every = dice_.percent(40) ? 0 : dice_.one_of({3, 8, 16, 16, 40});
    const std::int64_t width = every > 0 && dice_.percent(60) ? 0 : dice_.one_of({4, 8, 16, 21, 32});
    ExpressionMaker maker(dice_, repertoire_, family, {slots, source.interval, true, every});

    std::vector<Expression> fields;
    for (auto count = family.functions.empty() ? 0 : dice_.between(2, 8); count > 0; --count) {
      const host::Function& function = *dice_.one_of(family.functions);
      const bool is_filter = function.form == host::Form::recurrence;
      const bool extends = is_filter && !fields.empty() && dice_.percent(30);
      const Expression argument = extends ? fields.back() : dice_.percent(70) ? slots[0] : dice_.one_of(slots);
      const std::optional<Expression> call = maker.applied(function, {argument}, width);
      if (call && extends) fields.pop_back();
      if (call) fields.push_back(*call);
    }
    for (Expression& field : fields)
      if (const char* wrapper = dice_.one_of({"filtfilt", "steady"});
          family.functions[0]->form == host::Form::recurrence && repertoire_.find(wrapper) != nullptr &&
          dice_.percent(8))
        field.term = {Term::Form::call, wrapper, {field.term}};
    named_.clear();
    add_select({source.term, source.interval, std::vector<Shape>(slots.size(), {Type::float64})}, fields, every);
    if (!named_.empty() && dice_.percent(40)) add_query();
    return std::move(sketch_);
  }

  /// A last SELECT, whose one item gives a field for each result of its function.
  void add_results() {
    const Flow from = dice_.one_of(named_);
    const std::int64_t every = dice_.percent(30) ? 3 : 0;
    ExpressionMaker maker(dice_, repertoire_, palette_,
                          {slots_named(from.term.name, from.slots), from.interval, true, every});
    if (const auto call = maker.call(*dice_.one_of(repertoire_.with_several_results()), 1))
      sketch_.selects.push_back({next_name(), from.term, {call->term}, every});
  }

  Expression across(const Flow& flow, std::int64_t channels = 1) {
    return ExpressionMaker(dice_, repertoire_, palette_, {{}, flow.interval})
        .across(each_slot(flow), std::ssize(flow.slots) / channels);
  }

  /// What a whole stream comes to, joined as a constant to that stream or to another.
  void add_join_with_whole() {
    const Flow from = dice_.one_of(named_);
    const Flow other = dice_.percent(60) ? from : dice_.one_of(named_);
    ExpressionMaker maker(dice_, repertoire_, palette_, {slots_named(from.term.name, from.slots), from.interval});
    const Expression folded = maker.any(1);
    if (folded.shape.type == Type::string) return;
    Select& select = sketch_.selects.emplace_back(Select{.name = next_name(), .from = from.term, .every = 1});
    select.is_whole = true;
    select.fields = {{Term::Form::call, dice_.one_of({"MIN", "MAX", "AVG", "SUMC"}), {folded.term}}};
    const Flow whole{{Term::Form::stream, select.name},
                     other.interval,
                     {value::aggregate_shape(Aggregate::sum, folded.shape).shape}};
    add_query(dice_.percent(70) ? joined(other, whole) : joined(whole, other));
  }

  /// A channel along an axis for each slot of a stream, perhaps only at events; then work that keeps the axis, and a
  /// fold along it.
  void add_epochs() {
    const Flow source = dice_.one_of(named_);
    const std::int64_t channels = std::ssize(source.slots);
    if (!source.is_numeric() || channels > 4) return;
    const std::int64_t first = dice_.between(-12, 2);
    const std::int64_t length = dice_.one_of({1, 3, 6, 9, 17});
    Flow epochs{{Term::Form::call, "around", {source.term}, {spelled(first), spelled(first + length - 1)}},
                source.interval,
                std::vector<Shape>(channels * length, {Type::float64})};
    const auto go_on = [&](const Term& from, std::vector<Term> fields) -> Select& {
      Select& select = sketch_.selects.emplace_back(Select{next_name(), from, std::move(fields)});
      epochs.term = {Term::Form::stream, select.name};
      return select;
    };
    Select& all = go_on(Term(epochs.term), {});
    if (dice_.percent(60))
      all.where = ExpressionMaker(dice_, repertoire_, palette_, {slots_named(all.name, epochs.slots), epochs.interval})
                      .condition(1)
                      .term;

    std::vector<Expression> slots{each_slot(epochs), each_slot(epochs), across(epochs, channels)};
    Term from = epochs.term;
    if (dice_.percent(25)) {
      const Flow average{{Term::Form::stream, next_name()}, epochs.interval, epochs.slots};
      sketch_.selects.push_back({next_name(), from, {{Term::Form::call, "AVG", {each_slot(epochs).term}}}, 1});
      sketch_.selects.back().is_whole = true;
      from = joined(epochs, average).term;
      slots.push_back(each_slot(average));
    }
    const Expression field =
        ExpressionMaker(dice_, repertoire_, palette_, {slots, epochs.interval, true, 0, false, !is_join(from)}).any(2);
    if (has_wildcard(field.term) && field.shape.type != Type::string) {
      go_on(from, {field.term});
      std::ranges::fill(epochs.slots, field.shape);
    }
    go_on(Term(epochs.term), {across(epochs, channels).term});
  }

  Flow declare(std::int64_t width, bool is_constant) {
    const std::string name(1, static_cast<char>('a' + sketch_.declarations.size()));
    const bool keeps_rate = !named_.empty() && dice_.percent(40);
    Flow flow{{Term::Form::stream, name},
              keeps_rate ? named_[0].interval : dice_.one_of<Fraction>({1, 1, {1, 2}, {1, 3}, {2, 3}, {2, 5}, {1, 7}}),
              {}};
    value::Schema columns;
    for (std::int64_t slot = 0; slot < width; ++slot) {
      flow.slots.push_back(slot > 0 && dice_.percent(50) ? flow.slots.back() : random_shape(is_constant));
      columns.push_back({column_name(slot), flow.slots.back()});
    }
    sketch_.declarations.push_back({name, columns, flow.interval, is_constant});
    return flow;
  }

  Shape random_shape(bool must_be_numeric) {
    if (!must_be_numeric && dice_.percent(5)) return {Type::string, 5};
    return {dice_.one_of({Type::integer, Type::integer, Type::integer, Type::float32, Type::float32, Type::float64,
                          Type::float64, Type::byte, Type::uint})};
  }

  Flow random_from(int depth) {
    if (depth == 0 || dice_.percent(15)) return dice_.one_of(named_);
    // Repeats give deduplication and sharing something to do.
    if (!parts_.empty() && dice_.percent(10)) return dice_.one_of(parts_);
    const Flow operand = !parts_.empty() && dice_.percent(35) ? dice_.one_of(parts_) : random_from(depth - 1);
    const std::optional<Flow> made = random_operator(operand, depth);
    return made && is_modest(*made, operand) ? parts_.emplace_back(*made) : operand;
  }

  /// Nothing if the operator that came up does not suit the operand.
  std::optional<Flow> random_operator(const Flow& a, int depth) {
    if (const host::Function* const function = palette_.functions.empty() ? nullptr : dice_.one_of(palette_.functions);
        function != nullptr && function->form == host::Form::stream_operator)
      return operated(a, *function);
    const bool repeats = a.term.form == Term::Form::postfix && dice_.percent(30);
    const char sign =
        repeats ? a.term.name[0] : dice_.one_of({'+', '+', '+', '#', '#', '>', '>', '-', '&', '%', '@', '@', 'r'});
    if ((sign == '@' || sign == 'r') && !a.is_numeric()) return std::nullopt;
    switch (sign) {
    case '+':
    case '#': return random_pair(sign, a, dice_.percent(10) ? a : random_from(depth - 1));
    case '>': return shifted(a, dice_.between(0, 5));
    case 'r': return reduced(a, dice_.one_of({"MIN", "MAX", "AVG", "SUMC"}));
    case '@': {
      const std::int64_t step = dice_.one_of({1, 1, 2, 3, 4});
      const std::int64_t length = dice_.between(1, 7);
      return slid(a, step, dice_.percent(50) ? length : -length);
    }
    case '-': return thinned(a, "-", a.interval * dice_.one_of<Fraction>({1, 2, 2, 3, {3, 2}, {5, 3}, {7, 2}}));
    default: return thinned(a, {sign}, a.interval * dice_.one_of<Fraction>({2, 3, {3, 2}, {5, 3}, {7, 2}}));
    }
  }

  /// A join or an interleave. Often both sides are delayed, by the same time or nearly.
  std::optional<Flow> random_pair(char sign, Flow a, Flow b) {
    const auto is_string = [](Shape shape) { return shape.type == Type::string; };
    if (sign == '#' && !std::ranges::equal(a.slots, b.slots, {}, is_string, is_string))
      b = thinned(a, "-", a.interval * 2);
    const Fraction ratio = a.interval / b.interval;
    if (!is_modest(b, a) || ratio.numerator() + ratio.denominator() > 40) return std::nullopt;
    if (dice_.percent(sign == '#' ? 40 : 15)) {
      const bool in_step = dice_.percent(75);
      a = shifted(a, in_step ? ratio.denominator() : 1);
      b = shifted(b, in_step ? ratio.numerator() : dice_.between(1, 2));
    }
    if (sign == '+') return joined(a, b);
    Flow woven{
        {Term::Form::infix, "#", {a.term, b.term}}, a.interval * b.interval / (a.interval + b.interval), a.slots};
    std::ranges::transform(a.slots, b.slots, woven.slots.begin(), value::higher);
    if (!is_modest(woven, a) || dice_.percent(85)) return woven;
    return dice_.percent(50) ? thinned(woven, "&", b.interval) : thinned(woven, "%", a.interval);
  }

  std::optional<Flow> operated(const Flow& a, const host::Function& function) {
    if (!a.is_numeric() || function.takes_width) return std::nullopt;
    const auto accepted = repertoire_.find_settings(dice_, function, *function.descriptor->overloads[0],
                                                    {{}, a.interval, std::ssize(a.slots)});
    if (!accepted) return a.slots.size() > 1 ? operated(reduced(a, "MAX"), function) : std::nullopt;
    const host::PreparedCall::Operation& operation = accepted->operation;
    if (operation.slots > 40 || !has_modest_reach(operation)) return std::nullopt;
    return Flow{{Term::Form::call, function.name, {a.term}, accepted->settings},
                operation.interval,
                std::vector<Shape>(operation.slots > 0 ? operation.slots : a.slots.size(), {Type::float64})};
  }

  /// The slots of a plain sum of distinct streams go by those streams' names. Empty for any other FROM.
  std::vector<Expression> slots_by_stream(const Term& from) const {
    std::vector<Expression> slots;
    std::set<std::string> seen;
    bool is_plain = true;
    for_each_term(from, [&](const Term& part) {
      if (is_join(part)) return;
      const auto stream = std::ranges::find(named_, part, &Flow::term);
      is_plain = is_plain && stream != named_.end() && seen.insert(part.name).second;
      if (is_plain) std::ranges::copy(slots_named(part.name, stream->slots), std::back_inserter(slots));
    });
    return is_plain ? slots : std::vector<Expression>();
  }

  std::string next_name() const { return fmt::format("q{}", sketch_.selects.size() + 1); }

  Flow add_select(const Flow& from, const std::vector<Expression>& fields, std::int64_t every = 0) {
    Select select{.name = next_name(), .from = from.term, .every = every};
    Flow output{{Term::Form::stream, select.name}, from.interval * std::max<std::int64_t>(every, 1), {}};
    for (const Expression& field : fields) {
      select.fields.push_back(field.term);
      output.slots.push_back(field.shape);
    }
    if (fields.empty()) output.slots = from.slots;
    if (dice_.percent(15))
      select.storage = dice_.one_of({" VOLATILE", " VOLATILE", " RETENTION 8 2", " STORAGE POSIX"});
    if (dice_.percent(20)) {
      ExpressionMaker maker(dice_, repertoire_, palette_, {slots_named(select.name, output.slots), output.interval});
      select.rules.push_back({maker.condition(2).term, dice_.one_of({"DUMP 0 TO 1", "DUMP -2 TO 3",
                                                                     "DUMP -1 TO 0 RETENTION 2", "SYSTEM 'true'"})});
    }
    sketch_.selects.push_back(std::move(select));
    if (is_modest(output, from)) named_.push_back(output);
    return output;
  }

  void add_query() { add_query(random_from(dice_.one_of({0, 0, 1, 1, 2, 3}))); }

  /// Only sums of distinct streams can be shared, and few of the random ones are such.
  void add_query_over_sum() {
    const Flow a = dice_.one_of(named_);
    const Flow b = declare(dice_.between(1, 2), false);
    if (is_modest(b, a)) add_query(joined(a, b));
  }

  /// Gives the newest SELECT a WHERE, or blocks of unlike length, or both. `conditions` makes those over its input.
  void add_clauses(const Flow& from, ExpressionMaker conditions) {
    Select& select = sketch_.selects.back();
    Flow* const output = named_.back().term.name == select.name ? &named_.back() : nullptr;
    // A call with settings may be a filter, which cannot stand under WHERE.
    bool has_settings = false;
    for (const Term* top : select.terms())
      if (top != &select.from) for_each_term(*top, [&](const Term& term) { has_settings |= !term.settings.empty(); });
    if (!has_settings && dice_.percent(select.every > 0 ? 30 : 50)) select.where = conditions.condition(2).term;
    if (select.every == 0 || (has_settings && !dice_.percent(20))) return;

    select.is_partial = dice_.percent(40);
    const char form = has_settings ? 'k' : dice_.one_of({'k', 'd', 'd', 'r', 'r', 'a'});
    if (form == 'd')
      select.duration = from.interval * (select.every + dice_.one_of<Fraction>({{1, 2}, {1, 3}, {3, 5}}));
    if (form == 'r') select.runs = conditions.condition(2).term;
    select.is_whole = form == 'a';
    if (output != nullptr && form != 'k') output->interval = form == 'd' ? select.duration : from.interval;
    // Few operators can take its one record.
    if (output != nullptr && select.is_whole) named_.pop_back();
  }

  void add_query(const Flow& from) {
    const std::int64_t every =
        palette_.has_new_forms && dice_.percent(from.is_named() ? 35 : 15) ? dice_.one_of({1, 2, 2, 3, 4, 7}) : 0;
    std::vector<Expression> by_stream = slots_by_stream(from.term);
    if (palette_.has_new_forms && from.is_named() && from.is_numeric() && !by_stream.empty() && dice_.percent(20))
      by_stream.push_back(across(from));
    ExpressionMaker maker(dice_, repertoire_, palette_,
                          {by_stream.empty() ? slots_named(next_name(), from.slots) : by_stream, from.interval,
                           from.is_named() || (palette_.has_new_forms && dice_.percent(40)), every, true,
                           from.is_named()});
    std::vector<Expression> fields;
    for (auto count = dice_.between(0, 5); count > 0; --count)
      fields.push_back(maker.any(dice_.one_of({0, 1, 1, 2, 2, 2, 3})));
    add_select(from, fields, every);
    if (palette_.has_new_forms && dice_.percent(every > 0 ? 60 : 25))
      add_clauses(from, {dice_,
                         repertoire_,
                         palette_,
                         {by_stream.empty() ? slots_named(sketch_.selects.back().name, from.slots) : by_stream,
                          from.interval, from.is_named()}});
    if (!from.is_named() && dice_.percent(15)) add_select(shifted(from, 1), {});
    if (!by_stream.empty() && !fields.empty() && dice_.percent(from.is_named() ? 10 : 50))
      add_twin(from, fields, every);
  }

  /// The same computation again, perhaps over the swapped sum or with one small difference, as bait for sharing.
  void add_twin(Flow from, std::vector<Expression> fields, std::int64_t every) {
    if (is_join(from.term) && dice_.percent(70)) std::swap(from.term.operands[0], from.term.operands[1]);
    bool differs = dice_.percent(60);
    for_each_term(fields.front().term, [&](Term& term) {
      const bool has_width = term.form == Term::Form::call && term.number > 0;
      if ((!has_width && term.form != Term::Form::infix) || std::exchange(differs, true)) return;
      if (has_width) ++term.number;
      if (!has_width) std::swap(term.operands[0], term.operands[1]);
    });
    add_select(from, fields, every);
  }

  /// A window times constant taps, summed, which the engine has a kernel for.
  void add_filter() {
    const Flow signal = dice_.one_of(named_);
    const std::int64_t length = dice_.between(1, 12);
    const std::int64_t step = dice_.one_of({1, 1, 2, 3});
    const Flow window = slid(signal, step, dice_.percent(70) ? length : -length);
    if (!signal.is_numeric() || !is_modest(window, signal)) return add_query();
    const Flow from = joined(window, declare(length, true));
    const std::vector<Expression> slots = slots_named(next_name(), from.slots);
    std::vector<Expression> products;
    for (std::int64_t tap = 0; tap < length; ++tap)
      products.push_back(ExpressionMaker::infix("*", slots[tap], slots[length + tap]));
    const Flow terms = add_select(from, products);
    add_select(reduced(terms, dice_.one_of({"SUMC", "SUMC", "AVG"})), {});
  }

  Dice& dice_;
  const Repertoire& repertoire_;
  Palette palette_;
  Sketch sketch_;
  /// What later statements may read.
  std::vector<Flow> named_;
  std::vector<Flow> parts_;
};

} // namespace

Sketch random_plan(Dice& dice, const Repertoire& repertoire, bool has_new_forms) {
  return PlanMaker(dice, repertoire, has_new_forms).make();
}

} // namespace rql::check
