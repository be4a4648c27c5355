#include "tests/properties/naive_stream.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "tests/properties/probes.hpp"

namespace rql::naive {
namespace {

using Reads = std::vector<Stream::Read>;
using Inputs = std::vector<const Record*>;

/// Multiplies by a ratio of intervals.
struct Scale {
  Scale(const Fraction& ratio) : numerator(ratio.numerator()), denominator(ratio.denominator()) {}

  std::int64_t floor(std::int64_t n) const { return n * numerator / denominator - (n * numerator % denominator < 0); }
  std::int64_t ceil(std::int64_t n) const { return -floor(-n); }

  std::int64_t numerator;
  std::int64_t denominator;
};

Shape higher(Shape a, Shape b) { return {std::max(a.type, b.type), std::max(a.length, b.length)}; }

Record first_input(std::int64_t, const Inputs& read) { return *read[0]; }

/// The origin follows the last record that reads one that does not exist. The tail is the longest wait after that,
/// and the end the next such record.
StreamPtr searched(Stream stream) {
  std::map<const Stream*, Scale> own_ticks;
  for (const StreamPtr& operand : stream.operands)
    own_ticks.emplace(operand.get(), operand->interval / stream.interval);
  for (std::int64_t n = 0; n < search_horizon; ++n) {
    for (const auto [operand, index, is_needed] : stream.reads(n)) {
      if (is_needed && index < operand->origin) stream.origin = n + 1;
      stream.tail = std::max(stream.tail, own_ticks.at(operand).ceil(index + 1 + operand->tail) - 1 - n);
    }
  }
  const auto is_missing = [](Stream::Read read) { return read.is_needed && read.index >= read.operand->end; };
  if (std::ranges::any_of(stream.operands, [](const StreamPtr& operand) { return operand->end != no_end; }))
    for (stream.end = stream.origin; std::ranges::none_of(stream.reads(stream.end), is_missing);) ++stream.end;
  return std::make_shared<Stream>(std::move(stream));
}

} // namespace

const Record& Stream::record(std::int64_t n) {
  if (const auto found = known.find(n); found != known.end()) return found->second;
  Inputs inputs;
  for (const auto [operand, index, is_needed] : reads(n))
    if (is_needed) inputs.push_back(&operand->record(index));
  Record made = exists(n) ? make(n, inputs) : Record();
  while (made.size() < shapes.size()) made.push_back({shapes[made.size()]});
  for (std::size_t slot = 0; slot < made.size(); ++slot) made[slot] = stored(made[slot], shapes[slot]);
  return known[n] = std::move(made);
}

StreamPtr source(const std::string& name, Fraction interval, std::vector<Record> records) {
  Stream stream{name, interval, {}};
  for (const Value& value : records.front()) stream.shapes.push_back(value.shape);
  stream.reads = [](std::int64_t) { return Reads(); };
  stream.make = [records = std::move(records)](std::int64_t n, const Inputs&) { return records[n % records.size()]; };
  return searched(std::move(stream));
}

StreamPtr select(const std::string& name, const StreamPtr& from, const std::vector<Expression>& fields,
                 const Blocks& blocks) {
  Stream stream{name, from->interval * blocks.records, fields.empty() ? from->shapes : std::vector<Shape>(), {from}};
  std::int64_t reach = 0;
  std::int64_t ahead = 0;
  for (const Expression& field : fields) {
    Shape& shape = stream.shapes.emplace_back(field.shape);
    if (shape.type == Type::string && shape.length == 0) shape.length = 32;
    reach = std::max(reach, field.reach);
    ahead = std::max(ahead, field.ahead);
  }
  const Scale in_input = blocks.records;
  const auto last_input = [=](std::int64_t n) { return in_input.ceil(n + 1) - 1; };
  const auto last_there = [=](std::int64_t n) { return std::min(last_input(n), from->end - 1); };
  if (blocks.ends_anywhere()) ++ahead;
  if (blocks.condition) stream.operands.push_back(blocks.condition);
  stream.reads = [=](std::int64_t n) {
    Reads reads{{from.get(), last_input(n) + ahead, false}};
    if (blocks.condition)
      reads.insert(reads.end(), {{blocks.condition.get(), n}, {blocks.condition.get(), n + ahead, false}});
    // An unfinished block needs only its first record, but comes no earlier for that.
    const bool is_cut = blocks.is_partial && last_input(n) >= from->end && last_input(n) - reach >= from->origin;
    reads.push_back({from.get(), is_cut ? std::max(in_input.ceil(n), from->origin) : last_input(n)});
    if (!is_cut) reads.push_back({from.get(), last_input(n) - reach});
    return reads;
  };
  stream.make = [=](std::int64_t n, const Inputs&) {
    Record record = fields.empty() ? from->record(last_there(n)) : Record();
    for (const Expression& field : fields)
      record.push_back(!field.is_of_blocks && last_there(n) - field.reach < from->origin ? Value{field.shape}
                                                                                         : field.at(last_there(n)));
    return record;
  };
  stream.is_single = blocks.is_whole;
  if (blocks.ends_anywhere())
    stream.has = [=](std::int64_t n) {
      const auto holds = [&](std::int64_t row) {
        return row < from->end && (blocks.is_whole || is_true(blocks.condition->record(row)[0]));
      };
      return holds(n) && !holds(n + 1);
    };
  return searched(std::move(stream));
}

std::int64_t Blocks::first_of(std::int64_t row) const {
  if (!condition) return is_whole ? 0 : Scale(records).ceil(Scale(1 / records).floor(row));
  while (row > condition->origin && is_true(condition->record(row - 1)[0])) --row;
  return row;
}

StreamPtr where(const StreamPtr& a, const StreamPtr& condition) {
  const auto reads = [=](std::int64_t n) { return Reads{{a.get(), n}, {condition.get(), n}}; };
  Stream stream{a->text + " WHERE", a->interval, a->shapes, {a, condition}, reads, first_input};
  stream.has = [=](std::int64_t n) { return is_true(condition->record(n)[0]); };
  stream.axis = a->axis;
  return searched(std::move(stream));
}

StreamPtr repeated(Stream& whole, Fraction interval) {
  Record nulls;
  for (const Shape shape : whole.shapes) nulls.push_back({shape});
  return source(whole.text, interval, {whole.end > whole.origin ? whole.record(whole.end - 1) : nulls});
}

StreamPtr around(const StreamPtr& a, std::int64_t from, std::int64_t to) {
  Stream stream{fmt::format("around({})", a->text), a->interval, {}, {a}};
  stream.shapes.assign(a->width() * (to - from + 1), {Type::float64});
  // A whole rate gives the nearest DOUBLEs to the exact times.
  const double step = a->interval.to_double();
  for (std::int64_t k = from; k <= to; ++k)
    stream.axis.push_back(a->interval.numerator() == 1 ? (k * a->interval).to_double()
                                                       : from * step + (k - from) * step);
  stream.reads = [=](std::int64_t n) { return Reads{{a.get(), n}, {a.get(), n + to, false}}; };
  stream.make = [=](std::int64_t n, const Inputs&) {
    Record record;
    for (std::int64_t slot = 0; slot < a->width(); ++slot)
      for (std::int64_t at = n + from; at <= n + to; ++at)
        record.push_back(at >= a->origin && at < a->end ? a->record(at)[slot] : Value{{Type::float64}});
    return record;
  };
  return searched(std::move(stream));
}

StreamPtr sum(const StreamPtr& a, const StreamPtr& b) {
  Stream stream{fmt::format("({}+{})", a->text, b->text), std::min(a->interval, b->interval), a->shapes, {a, b}};
  stream.shapes.insert(stream.shapes.end(), b->shapes.begin(), b->shapes.end());
  const Scale in_a = stream.interval / a->interval;
  const Scale in_b = stream.interval / b->interval;
  stream.reads = [=](std::int64_t n) { return Reads{{a.get(), in_a.floor(n)}, {b.get(), in_b.floor(n)}}; };
  stream.make = [](std::int64_t, const Inputs& read) {
    Record record = *read[0];
    record.insert(record.end(), read[1]->begin(), read[1]->end());
    return record;
  };
  return searched(std::move(stream));
}

StreamPtr interleave(const StreamPtr& a, const StreamPtr& b) {
  const Fraction interval = a->interval * b->interval / (a->interval + b->interval);
  Stream stream{fmt::format("({}#{})", a->text, b->text), interval, a->shapes, {a, b}};
  std::ranges::transform(a->shapes, b->shapes, stream.shapes.begin(), higher);
  stream.reads = [a, b, in_a = Scale(interval / a->interval)](std::int64_t n) {
    return in_a.floor(n + 1) > in_a.floor(n) ? Reads{{a.get(), in_a.floor(n)}} : Reads{{b.get(), n - in_a.floor(n)}};
  };
  stream.make = first_input;
  return searched(std::move(stream));
}

StreamPtr shift(const StreamPtr& a, std::int64_t distance) {
  const auto reads = [=](std::int64_t n) { return Reads{{a.get(), n - distance}}; };
  return searched({fmt::format("({}>{})", a->text, distance), a->interval, a->shapes, {a}, reads, first_input});
}

StreamPtr resample(const StreamPtr& a, char sign, Fraction argument) {
  const Fraction interval = sign == '-' ? argument : a->interval * argument / (argument - a->interval);
  const auto reads = [a, sign, in_a = Scale(interval / a->interval)](std::int64_t n) {
    return Reads{{a.get(), sign == '-' ? in_a.ceil(n) : sign == '&' ? in_a.ceil(n + 1) - 1 : in_a.floor(n)}};
  };
  const std::string text = fmt::format("({}{}{})", a->text, sign, argument.to_string());
  return searched({text, interval, a->shapes, {a}, reads, first_input});
}

StreamPtr window(const StreamPtr& a, std::int64_t step, std::int64_t length) {
  Shape highest;
  for (const Shape shape : a->shapes) highest = higher(highest, shape);
  const std::int64_t count = std::abs(length);
  const auto position = [=](std::int64_t n, std::int64_t slot) {
    return n * step - (length > 0 ? slot : count - 1 - slot);
  };
  Stream stream{fmt::format("({}@({},{}))", a->text, step, length), a->interval * step / a->width(), {}, {a}};
  stream.shapes.assign(count, highest);
  stream.reads = [=, in_records = Scale(Fraction(1, a->width()))](std::int64_t n) {
    Reads reads;
    for (std::int64_t slot = 0; slot < count; ++slot) reads.push_back({a.get(), in_records.floor(position(n, slot))});
    return reads;
  };
  stream.make = [=](std::int64_t n, const Inputs& read) {
    Record record;
    for (std::int64_t slot = 0; slot < count; ++slot) record.push_back((*read[slot])[position(n, slot) % a->width()]);
    return record;
  };
  return searched(std::move(stream));
}

StreamPtr reduce(const StreamPtr& a, const std::string& name) {
  Record nulls;
  for (const Shape shape : a->shapes) nulls.push_back({shape});
  const auto folded = [=](std::int64_t n) { return aggregate(name, a->record(n), true); };
  return select(fmt::format("{}({})", name, a->text), a, {{aggregate(name, nulls, true).shape, folded}});
}

std::pair<std::int64_t, std::int64_t> reach_of_probe(const std::string& name) {
  static const std::map<std::string, std::pair<std::int64_t, std::int64_t>> reaches{
      {"behind", {-5, 0}}, {"padded", {-4, 6}}, {"ahead", {0, 3}}, {"edged", {-3, 5}}, {"clipped", {-3, 5}}};
  return reaches.at(name);
}

Value probed(const std::string& name, std::int64_t oldest, std::int64_t newest, std::int64_t first, std::int64_t end,
             const std::function<Value(std::int64_t)>& at) {
  Value null{{Type::float64}};
  std::uint32_t digest = 0;
  for (std::int64_t index = oldest; index <= newest; ++index) {
    const bool exists = index >= first && index < end;
    Value value = exists || name == "edged" ? convert(at(std::clamp(index, first, end - 1)), Type::float64) : null;
    if (name == "padded" && index < first) value = floating(Type::float64, 0);
    if (value.null && name != "clipped") return null;
    digest = digest_with(digest, !value.null ? value.real : exists ? for_null : beyond_ends);
  }
  return name == "clipped" && digest % 8 == 0 ? null : floating(Type::float64, digest);
}

StreamPtr probe(const StreamPtr& a, const std::string& name, Fraction interval) {
  const bool has_edges = name == "edged" || name == "clipped";
  const std::int64_t oldest = reach_of_probe(name).first;
  const std::int64_t newest = reach_of_probe(name).second;
  std::vector<std::int64_t> slots(a->width());
  std::iota(slots.begin(), slots.end(), 0);
  if (name == "ahead") slots = {0, a->width() - 1};
  const Scale stride = interval / a->interval;
  const auto index = [=](std::int64_t n, std::int64_t phase) {
    return Scale(Fraction(1, stride.denominator)).floor(n * stride.numerator + phase);
  };

  Stream stream{fmt::format("{}({})", name, a->text), interval, std::vector<Shape>(slots.size(), {Type::float64}), {a}};
  stream.reads = [=](std::int64_t n) {
    Reads reads;
    for (std::int64_t at = index(n, oldest); at <= index(n, newest); ++at)
      reads.push_back({a.get(), at, has_edges ? at == index(n, 0) : name != "padded" || at >= index(n, 0)});
    return reads;
  };
  stream.make = [=](std::int64_t n, const Inputs& read) {
    const auto has_null = [](const Record* record) { return std::ranges::any_of(*record, &Value::null); };
    if (name == "ahead" && std::ranges::any_of(read, has_null)) return Record(slots.size(), {{Type::float64}});
    Record record;
    for (const std::int64_t slot : slots)
      record.push_back(probed(name, index(n, oldest), index(n, newest), a->origin, a->end,
                              [&](std::int64_t at) { return a->record(at)[slot]; }));
    return record;
  };
  return searched(std::move(stream));
}

} // namespace rql::naive
