#include "tests/properties/random_plan.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "tests/properties/random_expression.hpp"

namespace rql::naive {
namespace {

bool is_text(Shape shape) { return shape.type == Type::string; }
bool is_named(const StreamPtr& stream) { return stream->text.find('(') == std::string::npos; }
bool is_sum(const StreamPtr& stream) {
  return stream->operands.size() == 2 && stream->width() > stream->operands[0]->width();
}

/// Keeps plans quick to run, and within the reach of the oracle's searches.
bool is_modest(const Stream& stream) {
  const auto has_short_period = [&](const StreamPtr& operand) {
    const Fraction ratio = stream.interval / operand->interval;
    return ratio.numerator() <= 40 && ratio.denominator() <= 40;
  };
  return stream.width() <= 40 && stream.origin + stream.tail <= search_horizon / 4 &&
         stream.interval >= Fraction(1, 40) && stream.interval <= 4 &&
         std::ranges::all_of(stream.operands, has_short_period);
}

std::string token(const Value& value) {
  if (value.null) return "NULL ";
  if (is_text(value.shape)) return fmt::format("\"{}\" ", value.text);
  return is_whole(value.type()) ? fmt::format("{} ", value.numerator) : fmt::format("{} ", value.real);
}

class Generator {
public:
  explicit Generator(std::uint64_t seed) : dice_(seed) {}

  RandomPlan generate() {
    for (auto count = dice_.between(1, 3); count > 0; --count) add_source(dice_.between(1, 3), dice_.between(2, 90));
    for (auto count = dice_.between(1, 6); count > 0; --count) dice_.percent(15) ? add_filter() : add_query();
    return std::move(plan_);
  }

private:
  StreamPtr add_source(std::int64_t width, std::int64_t length) {
    const std::string name = fmt::format("s{}", plan_.sources.size());
    const bool as_text = dice_.percent(50);
    const int null_chance = as_text ? dice_.one_of({0, 2, 30}) : 0;
    const Spread spread = dice_.one_of({Spread::small, Spread::small, Spread::large, Spread::extreme});
    std::vector<Record> records(length);
    std::string columns;
    for (std::int64_t slot = 0; slot < width; ++slot) {
      const Shape shape = random_shape(length > 1);
      columns +=
          fmt::format("{}f{} {}{}", slot > 0 ? ", " : "", slot, name_of(shape.type), is_text(shape) ? "[5]" : "");
      for (Record& record : records) {
        const Value value = random_value(dice_, shape, spread);
        record.push_back(dice_.percent(null_chance) || (as_text && !std::isfinite(value.real)) ? Value{shape} : value);
      }
    }
    const std::string file = name + (as_text ? ".txt" : ".bin");
    for (const Record& record : records)
      for (const Value& value : record) plan_.files[file] += as_text ? token(value) : stored_bytes(value);

    const Fraction interval = dice_.one_of<Fraction>({1, 1, {1, 2}, {1, 2}, {1, 3}, {2, 3}, {2, 5}, {1, 7}});
    plan_.text += fmt::format("DECLARE {} STREAM {}, {} FILE '{}'\n", columns, name, interval.to_string(), file);
    return named_.emplace_back(plan_.sources.emplace_back(source(name, interval, std::move(records))));
  }

  Shape random_shape(bool allows_text) {
    if (allows_text && dice_.percent(6)) return {Type::string, 5};
    return {dice_.percent(50) ? Type::integer : dice_.one_of({Type::byte, Type::uint, Type::float32, Type::float64})};
  }

  StreamPtr random_from(int depth) {
    if (depth == 0 || dice_.percent(20)) return dice_.one_of(named_);
    // Repeats give deduplication and sharing something to do.
    if (!parts_.empty() && dice_.percent(15)) return dice_.one_of(parts_);
    const StreamPtr operand = random_from(depth - 1);
    const StreamPtr made = random_operator(operand, depth);
    return made && is_modest(*made) ? parts_.emplace_back(made) : operand;
  }

  /// Null if the operator that came up does not suit the operand.
  StreamPtr random_operator(const StreamPtr& a, int depth) {
    const bool numeric = std::ranges::none_of(a->shapes, is_text);
    switch (const char sign = dice_.one_of({'+', '+', '+', '#', '#', '>', '-', '&', '%', '@', '@', 'r'})) {
    case '+': return sum(a, random_from(depth - 1));
    case '#': return random_interleave(a, random_from(depth - 1));
    case '>': return shift(a, dice_.between(0, 5));
    case 'r': return numeric ? reduce(a, dice_.one_of({"MIN", "MAX", "AVG", "SUMC"})) : nullptr;
    case '@': {
      const std::int64_t step = dice_.between(1, 4);
      const std::int64_t length = dice_.between(1, 7);
      return numeric ? window(a, step, dice_.percent(50) ? length : -length) : nullptr;
    }
    default: return resample(a, sign, a->interval * dice_.one_of<Fraction>({2, 3, {3, 2}, {5, 3}, {7, 2}}));
    }
  }

  StreamPtr random_interleave(const StreamPtr& a, StreamPtr b) {
    if (!std::ranges::equal(a->shapes, b->shapes, {}, is_text, is_text)) b = resample(a, '-', a->interval * 2);
    const Fraction ratio = a->interval / b->interval;
    if (!is_modest(*b) || ratio.numerator() + ratio.denominator() > 40) return nullptr;
    if (dice_.percent(60)) return interleave(a, b);
    return interleave(shift(a, ratio.denominator()), shift(b, ratio.numerator() + (dice_.percent(20) ? 1 : 0)));
  }

  /// Refers to slots through the streams of a plain sum of distinct names, and otherwise through the query's own name.
  static Scope scope_of(const std::string& name, const StreamPtr& from) {
    Scope scope{from->shapes, {}, is_named(from)};
    for (std::vector<StreamPtr> pending{from}; !pending.empty();) {
      const StreamPtr part = pending.back();
      pending.pop_back();
      if (is_sum(part)) pending.insert(pending.end(), part->operands.rbegin(), part->operands.rend());
      if (!is_named(part) || from->text.find(part->text) != from->text.rfind(part->text)) continue;
      for (std::int64_t slot = 0; slot < part->width(); ++slot)
        scope.references.push_back(fmt::format("{}[{}]", part->text, slot));
    }
    return scope.references.size() == scope.shapes.size() ? scope : own_scope(name, from->shapes, is_named(from));
  }

  static Scope own_scope(const std::string& name, const std::vector<Shape>& shapes, bool allows_windows = false) {
    Scope scope{shapes, {}, allows_windows};
    for (std::size_t slot = 0; slot < shapes.size(); ++slot)
      scope.references.push_back(fmt::format("{}[{}]", name, slot));
    return scope;
  }

  std::string next_name() const { return fmt::format("q{}_", plan_.queries.size()); }

  StreamPtr add_select(const StreamPtr& from, const std::vector<Expression>& fields) {
    std::string list;
    for (const Expression& field : fields) list += (list.empty() ? "" : ", ") + field.text;
    plan_.text += fmt::format("SELECT {} STREAM {} FROM {}\n", list.empty() ? "*" : list, next_name(), from->text);
    StreamPtr query = plan_.queries.emplace_back(select(next_name(), from, fields));
    if (is_modest(*query)) named_.push_back(query);
    return query;
  }

  void add_query() {
    const StreamPtr from = random_from(dice_.one_of({0, 1, 1, 2, 3}));
    const Scope scope = scope_of(next_name(), from);
    std::vector<Expression> fields;
    for (auto count = dice_.between(0, 3); count > 0; --count) fields.push_back(random_expression(dice_, scope, 3));
    const StreamPtr query = add_select(from, fields);
    if (dice_.percent(25)) add_rule(query);
    if (is_sum(from) && scope_of(next_name(), from).references == scope.references) add_mirror(from, fields);
  }

  /// The same computation over the swapped sum.
  void add_mirror(const StreamPtr& from, std::vector<Expression> fields) {
    for (Expression& field : fields) {
      field.evaluate = [evaluate = field.evaluate, swapped = from->operands[1]->width()](const History& input) {
        Record record = input(0);
        std::ranges::rotate(record, record.begin() + swapped);
        return evaluate([&](std::int64_t) -> const Record& { return record; });
      };
    }
    add_select(sum(from->operands[1], from->operands[0]), fields);
  }

  /// A window times constant taps, summed, which the engine has a kernel for.
  void add_filter() {
    const StreamPtr signal = dice_.one_of(named_);
    const std::int64_t length = dice_.between(1, 12);
    const StreamPtr windowed = window(signal, dice_.one_of({1, 1, 2, 3}), dice_.percent(70) ? length : -length);
    const StreamPtr from = sum(windowed, plan_.constants.emplace_back(add_source(length, 1)));
    if (std::ranges::any_of(signal->shapes, is_text) || !is_modest(*windowed) || !is_modest(*from)) return add_query();
    const Scope scope = own_scope(next_name(), from->shapes);
    std::vector<Expression> terms(length);
    for (std::int64_t tap = 0; tap < length; ++tap)
      terms[tap] = operation("*", slot_reference(scope, tap), slot_reference(scope, length + tap));
    add_select(reduce(add_select(from, terms), dice_.one_of({"SUMC", "SUMC", "AVG"})), {});
  }

  void add_rule(const StreamPtr& query) {
    const std::string name = fmt::format("r{}", plan_.rules.size());
    const Expression condition = random_condition(dice_, own_scope(query->text, query->shapes), 2);
    plan_.text += fmt::format("RULE {} ON {} WHEN {} DO DUMP 0 TO 1\n", name, query->text, condition.text);
    plan_.rules.push_back({query, name, condition});
  }

  Dice dice_;
  RandomPlan plan_;
  std::vector<StreamPtr> named_;
  std::vector<StreamPtr> parts_;
};

} // namespace

RandomPlan random_plan(std::uint64_t seed) { return Generator(seed).generate(); }

} // namespace rql::naive
