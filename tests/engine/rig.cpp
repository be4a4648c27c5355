#include "tests/engine/rig.hpp"

#include <cmath>
#include <cstring>
#include <utility>

#include <rql/format.hpp>

#include "core/engine/lowered.hpp"
#include "core/pipeline/column_passes.hpp"
#include "core/plan/streams.hpp"

namespace rql::test {
namespace {

const pipeline::Deployment& deployment() {
  static const pipeline::Deployment bundled;
  return bundled;
}

template <class T>
void put(std::byte* slot, double number) {
  const auto value = static_cast<T>(number);
  std::memcpy(slot, &value, sizeof value);
}

void put(std::byte* slot, Type type, double number) {
  switch (type) {
  case Type::byte: return put<std::uint8_t>(slot, number);
  case Type::integer: return put<std::int32_t>(slot, number);
  case Type::uint: return put<std::uint32_t>(slot, number);
  case Type::float32: return put<float>(slot, number);
  default: return put<double>(slot, number);
  }
}

bool same(const Scalar& a, const Scalar& b) {
  const bool is_floating = value::type_of(a) == Type::float32 || value::type_of(a) == Type::float64;
  if (const auto* const ratio = std::get_if<Rational>(&a); ratio != nullptr && a == b)
    return ratio->denominator == ratio->reduced().denominator;
  return is_floating && !(a == b && value::is_true(a)) ? shown(a) == shown(b) : a == b;
}

} // namespace

Rig::Rig(const std::string& query, Signal signal, const engine::Tuning& tuning)
    : plan_(pipeline::compile(
          deployment(), {"test.rql", query}, [](const Diagnostic&) {}, {}, pipeline::LikeFields::kept)),
      signal_(std::move(signal)), may_go_back_(tuning.longest_warm_up > 0) {
  std::vector<engine::Output> outputs;
  std::vector<engine::ConstantSource> constants;
  for (const plan::NodeId node : plan_.operands(plan_.root())) {
    const engine::StreamId stream = plan_.position(node);
    if (plan::name(plan_, node) == "taps") constants.push_back({stream, generate(stream, {0, 1})});
    if (plan_.kind(node) == Kind::query && static_cast<Profile>(plan_.integer(node, Key::profile)) != Profile::memory)
      outputs.push_back({stream, true, true});
  }
  program_.emplace(plan_, deployment().functions(), pipeline::column_passes(deployment(), {}), outputs, constants,
                   tuning);
  evaluator_.emplace(*program_, static_cast<RecordSupplier&>(*this));
}

engine::StreamId Rig::id(std::string_view stream) const { return plan_.position(plan_.find(stream)); }

std::size_t Rig::column_count() const { return program_->lowered().schedule.columns.size(); }

void Rig::evaluate(const std::map<std::string, Range>& ranges) {
  std::vector<Range> by_stream(plan_.operands(plan_.root()).size());
  for (const auto& [stream, range] : ranges) by_stream[id(stream)] = range;
  announced_ = program_->needs(by_stream);
  evaluator_->evaluate(by_stream);
}

std::vector<std::int64_t> Rig::catch_up(std::span<const std::int64_t> next, std::span<const std::int64_t> available) {
  announced_.clear();
  for (const std::int64_t end : available) announced_.push_back({0, end});
  return evaluator_->catch_up(next, available);
}

std::vector<Scalar> Rig::slots(std::string_view stream) const {
  const value::Records records = evaluator_->records(id(stream));
  const value::Schema schema = plan::schema(plan_, plan_.find(stream));
  std::vector<Scalar> values;
  const std::byte* slot = records.bytes;
  for (std::size_t record = 0; record < records.count; ++record)
    for (const value::Field& field : schema) {
      const bool has_value = records.valid == nullptr || records.valid[values.size()] != 0;
      values.push_back(value::load(slot, field.shape));
      slot += field.shape.bytes();
      if (!has_value && value::is_true(std::exchange(values.back(), {}))) FAIL("a NULL is not stored as zero");
    }
  return values;
}

std::vector<Scalar> Rig::out(Range range, std::int64_t piece) {
  std::vector<Scalar> values;
  while (!range.empty()) {
    const std::int64_t end = range.first + std::min(piece, range.size());
    evaluate({{"out", {std::exchange(range.first, end), end}}});
    for (Scalar& value : slots("out")) values.push_back(std::move(value));
  }
  return values;
}

std::vector<std::string> Rig::overflowed() const {
  std::vector<std::string> names;
  for (const engine::StreamId stream : evaluator_->overflowed())
    names.emplace_back(plan::name(plan_, plan_.operands(plan_.root())[stream]));
  return names;
}

value::Columns Rig::read(engine::StreamId source, Range range) {
  if (!may_go_back_ && hull(range, announced_[source]) != announced_[source])
    FAIL("the engine read records that it had not announced");
  // Like a reader with a small buffer, it gives less than it is asked for.
  range.end = range.first + std::min<std::int64_t>(range.size(), 1500);
  records_read += range.size();
  return generate(source, range);
}

value::Records Rig::generate(engine::StreamId source, Range range) {
  const value::Schema schema = plan::schema(plan_, plan_.operands(plan_.root())[source]);
  bytes_.assign(range.size() * value::record_bytes(schema), {});
  valid_.assign(range.size() * value::slot_count(schema), 1);
  std::byte* bytes = bytes_.data();
  std::uint8_t* valid = valid_.data();
  bool has_nulls = false;
  for (std::int64_t index = range.first; index < range.end; ++index) {
    std::size_t slot = 0;
    for (const value::Field& field : schema)
      for (std::int64_t element = 0; element < field.count; ++element, ++valid, bytes += field.shape.bytes()) {
        // The slots of the taps are numbered on from 100, so that one signal can serve both.
        const std::optional<double> number = signal_(index, slot++ + (program_ ? 0 : 100));
        put(bytes, field.shape.type, number.value_or(0));
        *valid = number ? 1 : 0;
        has_nulls |= !number;
      }
  }
  return {range.first, static_cast<std::size_t>(range.size()), bytes_.data(), has_nulls ? valid_.data() : nullptr};
}

std::string shown(const Scalar& value) {
  const Type type = value::type_of(value);
  if (type == Type::none) return "NULL";
  if (type != Type::float32 && type != Type::float64)
    return format("{} {}", type, std::get<std::string>(value::convert(value, {Type::string})));
  const double number = std::get<double>(value::convert(value, {Type::float64}));
  return format("{} {}", type, std::isnan(number) ? std::abs(number) : number);
}

void check_everywhere(const std::string& query, const Signal& signal, Range range, std::size_t width,
                      const std::function<Scalar(std::int64_t, std::size_t)>& expected) {
  std::vector<Scalar> wanted;
  for (std::int64_t index = range.first; index < range.end; ++index)
    for (std::size_t slot = 0; slot < width; ++slot) wanted.push_back(expected(index, slot));

  using Way = std::tuple<std::int64_t, std::int64_t, int>;
  for (const std::string& simd : engine::simd_targets())
    for (const auto& [batch, piece, helpers] :
         {Way{0, engine::endless, 0}, Way{157, 1000, 0}, Way{0, 7, 0}, Way{13, 500, 2}}) {
      Rig rig(query, signal, {batch, simd});
      const std::vector<Scalar> got = rig.with_helpers(helpers, [&] { return rig.out(range, piece); });
      REQUIRE(got.size() == wanted.size());
      const std::size_t at = std::mismatch(got.begin(), got.end(), wanted.begin(), same).first - got.begin();
      CHECK_MESSAGE(at == got.size(), format("{}\non {}, batch {}, piece {}: slot {} of record {} is {}, not {}", query,
                                             simd, batch, piece, at % width, range.first + at / width,
                                             shown(got[at % got.size()]), shown(wanted[at % got.size()])));
    }
}

} // namespace rql::test
