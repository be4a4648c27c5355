// Whole runs of random plans, from files, however the work is divided.
#include <filesystem>
#include <mutex>

#include "core/run/run.hpp"
#include "tests/properties/comparison.hpp"
#include "tests/support/observer.hpp"
#include "tests/support/sandbox.hpp"

namespace {

using namespace rql;
using namespace rql::naive;

/// Follows a run, or its parts one after another, and holds each record against the oracle's.
class Follower {
public:
  explicit Follower(const Model& model) : model_(model) {
    for (const StreamPtr& query : model.queries) progress_[query->text] = {query.get(), query->origin};
  }

  test::Observer observer(const plan::Plan& plan) {
    const auto on_records = [this](std::string_view name, const value::Records& records) {
      const std::scoped_lock lock(mutex_);
      auto& [stream, next] = progress_.at(name);
      value::Records placed = records;
      placed.first += shift_of(*stream);
      const engine::Range range{next, placed.index(placed.count - 1) + 1};
      if (found_.empty()) found_ = compare_values(*stream, range, placed);
      next = range.end;
    };
    const auto on_firing = [this](std::string_view stream, std::string_view rule, std::int64_t index) {
      const std::scoped_lock lock(mutex_);
      firings_[std::string(stream) + "." + std::string(rule)].push_back(index + shift_of(*progress_.at(stream).stream));
    };
    return {plan, on_records, on_firing};
  }

  /// The first difference, in a run of an unoptimised plan that lasted so long, or to the end of its input.
  std::string difference(const std::optional<Fraction>& duration) {
    for (auto& [name, reached] : progress_) {
      const Stream& stream = *reached.stream;
      const std::int64_t end =
          duration ? std::max<std::int64_t>(stream.origin, (*duration / stream.interval).floor() - stream.tail)
                   : stream.end;
      while (end != no_end && reached.next < end && !stream.exists(reached.next)) ++reached.next;
      // One that is made of constants goes on for as long as the others.
      if (end != no_end && reached.next != end) found_ += " " + stream.text + " ends at the wrong record";
    }
    for (const Model::Rule& rule : model_.rules)
      found_ += compare_firings(rule, {rule.stream->origin, progress_.at(rule.stream->text).next}, firings_[rule.name]);
    return found_;
  }

private:
  static std::int64_t shift_of(const Stream& stream) { return stream.is_single ? stream.end - 1 : 0; }

  struct Progress {
    Stream* stream;
    std::int64_t next;
  };

  const Model& model_;
  std::mutex mutex_;
  std::map<std::string_view, Progress> progress_;
  std::map<std::string, std::vector<std::int64_t>> firings_;
  std::string found_;
};

} // namespace

TEST_CASE("a run gives the oracle's bytes for every thread count, part count, batch size and instruction set") {
  const pipeline::Deployment deployment(with_probes({.disabled = {"factorMatchedHashTimeMoves"}}));
  const test::Sandbox sandbox;
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(sandbox.path());

  for (std::uint64_t seed = 2'000'000; seed < 2'000'000 + seeds(140); ++seed) {
    const bool sources_end = seed % 2 != 0;
    const Model model = random_model(seed, sources_end);
    for (const auto& [name, content] : model.files) sandbox.write(name, content);
    const plan::Plan plan = compile(deployment, model.text);
    Dice dice(seed);
    const auto duration = sources_end ? std::nullopt : std::optional(Fraction(dice.between(1, 600), 3));
    for (const std::int64_t parts : {std::int64_t{1}, dice.between(2, 5)}) {
      Follower follower(model);
      for (std::int64_t part = 1; part <= parts; ++part) {
        test::Observer observer = follower.observer(plan);
        run::run(plan, deployment,
                 {.ending = sources_end ? run::Ending::input : run::Ending::limit,
                  .duration = duration,
                  .threads = dice.between(1, 4),
                  .part = parts > 1 ? std::optional<run::Part>({part, parts}) : std::nullopt,
                  .tuning = {dice.one_of({0, 1, 5, 64}), dice.one_of(engine::simd_targets())},
                  .share_unit = dice.one_of({0, 1, 7, 40}),
                  .sinks = {&observer}},
                 [](const Diagnostic&) {});
      }
      const std::string found = follower.difference(duration);
      CHECK_MESSAGE(found.empty(), "seed ", seed, " in ", parts, " parts: ", found, "\n", model.text);
    }
  }
  std::filesystem::current_path(before);
}
