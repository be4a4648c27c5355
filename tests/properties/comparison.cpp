#include "tests/properties/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>

#include <fmt/format.h>

#include "core/engine/evaluator.hpp"
#include "core/pipeline/column_passes.hpp"
#include "core/pipeline/compile.hpp"
#include "core/plan/streams.hpp"

namespace rql::naive {
namespace {

using engine::Range;
using engine::StreamId;

/// Records in their stored form.
struct Packed {
  Packed(Stream& stream, Range range) : range(range) {
    for (std::int64_t n = range.first; n < range.end; ++n) {
      for (const Value& value : stream.record(n)) {
        bytes += stored_bytes(value);
        valid.push_back(!value.null);
      }
    }
  }

  value::Records view() const {
    return {range.first, static_cast<std::size_t>(range.end - range.first),
            reinterpret_cast<const std::byte*>(bytes.data()),
            std::ranges::count(valid, 0) > 0 ? valid.data() : nullptr};
  }

  Range range;
  std::string bytes;
  std::vector<std::uint8_t> valid;
};

bool is_nan(std::string_view bytes) {
  float narrow = 0;
  double wide = 0;
  std::memcpy(bytes.size() == sizeof narrow ? static_cast<void*>(&narrow) : &wide, bytes.data(), bytes.size());
  return std::isnan(narrow) || std::isnan(wide);
}

class Comparison : public engine::RecordSupplier {
public:
  Comparison(const Model& model, const plan::Plan& plan, Dice dice)
      : model_(model), plan_(plan), dice_(dice), streams_(plan.operands(plan.root()).size()) {
    for (const StreamPtr& source : model.sources) streams_[id(source)] = source;
    for (const StreamPtr& query : model.queries) {
      streams_[id(query)] = query;
      if (query == model.queries.back() || dice_.percent(60)) outputs_.push_back({id(query), true, true});
    }
  }

  std::string run(const pipeline::Deployment& deployment) {
    std::deque<Packed> constant_records;
    std::vector<engine::ConstantSource> constants;
    const auto add_constant = [&](StreamId stream, Stream& source) {
      constants.push_back({stream, constant_records.emplace_back(source, Range{0, 1}).view()});
    };
    for (const StreamPtr& source : model_.constants) add_constant(id(source), *source);
    // A run finds these by going through its input beforehand.
    for (const plan::NodeId stream : plan_.operands(plan_.root()))
      if (plan::is_computed(plan_, stream) && plan_.kind(plan::from(plan_, stream)) == Kind::repeat) {
        const std::string_view whole = plan::name(plan_, plan_.referent(plan::reads(plan_, stream)[0]));
        add_constant(plan_.position(stream), *model_.wholes.at(std::string(whole)));
      }
    const engine::Tuning tuning{dice_.one_of({0, 0, 1, 3, 16, 50}), dice_.one_of(engine::simd_targets())};
    const engine::Program program(plan_, deployment.functions(), pipeline::column_passes(deployment, {}), outputs_,
                                  constants, tuning);
    engine::Evaluator evaluator(program, *this);
    std::vector<std::int64_t> lengths(streams_.size());
    for (const StreamPtr& source : model_.sources) lengths[id(source)] = source->end;
    const std::vector<std::int64_t> ends = program.ends(lengths);
    for (const StreamPtr& query : model_.queries)
      if (ends[id(query)] != query->end)
        return fmt::format("{} should end at {}, not {}", query->text, query->end, ends[id(query)]);
    evaluator.note_ends(ends);

    // Stream time in seconds. It mostly goes on from where it stopped, as in a run, but may jump either way.
    std::int64_t start = 0;
    for (int span = 0; span < 3; ++span) {
      const std::int64_t stop = start + dice_.between(1, 40);
      if (const std::string found = compare_span(program, evaluator, start, stop); !found.empty())
        return fmt::format("with batch {} and {}: {}", tuning.batch, tuning.simd, found);
      start = dice_.percent(70) ? stop
                                : dice_.one_of<std::int64_t>({5, 200, model_.remembers ? 100 : std::int64_t{1} << 40});
    }
    return "";
  }

  value::Columns read(StreamId source, Range range) override {
    if (range.first < needs_[source].first || range.end > needs_[source].end)
      throw std::logic_error("the engine read records that it had not announced");
    if (range.end > streams_[source]->end) throw std::logic_error("the engine read past the end of a source");
    range.end = std::min(range.end, range.first + dice_.between(1, 200));
    return last_read_.emplace(*streams_[source], range).view();
  }

private:
  StreamId id(const StreamPtr& stream) const { return plan_.position(plan_.find(stream->text)); }

  std::string compare_span(const engine::Program& program, engine::Evaluator& evaluator, Fraction start,
                           Fraction stop) {
    std::vector<Range> ranges(streams_.size());
    for (const engine::Output& output : outputs_) {
      const Stream& stream = *streams_[output.stream];
      const auto index = [&](Fraction time) { return stream.origin + std::int64_t((time / stream.interval).floor()); };
      ranges[output.stream] = {std::min(index(start), stream.end), std::min(index(stop), stream.end)};
    }
    needs_ = program.needs(ranges);
    evaluator.evaluate(ranges);
    std::string found;
    for (const engine::Output& output : outputs_) {
      const StreamPtr& stream = streams_[output.stream];
      if (found.empty()) found = compare_values(*stream, ranges[output.stream], evaluator.records(output.stream));
      for (const Model::Rule& rule : model_.rules)
        if (found.empty() && rule.stream == stream)
          found = compare_firings(rule, ranges[output.stream], evaluator.firings(output.stream, 0));
    }
    return found;
  }

  const Model& model_;
  const plan::Plan& plan_;
  Dice dice_;
  /// By StreamId; null for a substrate.
  std::vector<StreamPtr> streams_;
  std::vector<engine::Output> outputs_;
  std::vector<Range> needs_;
  std::optional<Packed> last_read_;
};

} // namespace

std::string compare_values(Stream& stream, Range range, value::Records given) {
  std::vector<std::int64_t> indices;
  for (std::int64_t n = range.first; n < range.end; ++n)
    if (stream.exists(n)) indices.push_back(n);
  if (indices.size() != given.count)
    return fmt::format("{} has {} records from {} to {}", stream.text, given.count, range.first, range.end);
  for (std::size_t record = 0; record < given.count; ++record) {
    const std::int64_t n = indices[record];
    if (given.index(record) != n)
      return fmt::format("{} has record {} in place of {}", stream.text, given.index(record), n);
    for (std::int64_t slot = 0; slot < stream.width(); ++slot) {
      const Value& expected = stream.record(n)[slot];
      const std::string_view bytes(reinterpret_cast<const char*>(given.bytes), expected.shape.bytes());
      const bool null = given.valid != nullptr && given.valid[record * stream.width() + slot] == 0;
      given.bytes += bytes.size();
      if (null == expected.null && (std::isnan(expected.real) ? is_nan(bytes) : bytes == stored_bytes(expected)))
        continue;
      return fmt::format("{}[{}] in record {} should be {}, but is {}with the bytes {:02x}", stream.text, slot, n,
                         describe(expected), null ? "NULL " : "",
                         fmt::join(std::vector<std::uint8_t>(bytes.begin(), bytes.end()), " "));
    }
  }
  return "";
}

std::string compare_firings(const Model::Rule& rule, Range range, std::span<const std::int64_t> given) {
  std::vector<std::int64_t> expected;
  for (std::int64_t n = range.first; n < range.end; ++n)
    if (rule.stream->exists(n) && is_true(rule.condition.at(n))) expected.push_back(n);
  if (std::ranges::equal(given, expected)) return "";
  return fmt::format("rule {} should fire at [{}], not at [{}]", rule.name, fmt::join(expected, " "),
                     fmt::join(given, " "));
}

std::uint64_t seeds(std::uint64_t usual) {
  const char* const factor = std::getenv("RQL_SEED_FACTOR");
  return factor != nullptr ? static_cast<std::uint64_t>(std::ceil(usual * std::stod(factor))) : usual;
}

std::string compare_streams(const Model& model, const plan::Plan& plan, bool exact_tails) {
  for (const StreamPtr& query : model.queries) {
    const plan::NodeId stream = plan.find(query->text);
    const std::int64_t tail = plan.integer(stream, Key::tail);
    const auto shape_in_plan = [&](plan::NodeId field) { return plan::shape(plan, field); };
    if (plan.fraction(stream, Key::interval) != query->interval)
      return fmt::format("{} should have the interval {}", query->text, query->interval.to_string());
    if (plan.integer(stream, Key::origin) != query->origin)
      return fmt::format("{} should have the origin {}", query->text, query->origin);
    if (exact_tails ? tail != query->tail : tail > query->tail)
      return fmt::format("{} should have the tail {}, not {}", query->text, query->tail, tail);
    if (!std::ranges::equal(plan::fields(plan, stream), query->shapes, {}, shape_in_plan))
      return fmt::format("{} has other types than evaluation gives", query->text);
  }
  return "";
}

std::string compare_records(const Model& model, const plan::Plan& plan, const pipeline::Deployment& deployment,
                            Dice dice) {
  return Comparison(model, plan, dice).run(deployment);
}

} // namespace rql::naive
