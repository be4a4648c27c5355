// Runs the engine alone, on sources whose records are a function of their index.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "core/engine/evaluator.hpp"
#include "core/value/scalar.hpp"
#include "tests/support/sandbox.hpp"

namespace rql::test {

using engine::Range;
using value::Scalar;

/// The number in a slot of a source's record, or nothing for NULL.
using Signal = std::function<std::optional<double>(std::int64_t index, std::size_t slot)>;

/// A number that looks random, below `bound`.
inline std::int64_t scrambled(std::int64_t index, std::int64_t bound) {
  const std::uint64_t mixed = (static_cast<std::uint64_t>(index) + 1) * 0x9e3779b97f4a7c15;
  return static_cast<std::int64_t>((((mixed ^ (mixed >> 31)) * 0xbf58476d1ce4e5b9) >> 20) % bound);
}

/// Every SELECT that is not VOLATILE is an output. A source named `taps` is constant.
class Rig : engine::RecordSupplier {
public:
  Rig(const std::string& query, Signal signal, const engine::Tuning& tuning = {});

  engine::StreamId id(std::string_view stream) const;
  const engine::Program& program() const { return *program_; }
  /// The engine's own columns.
  std::size_t column_count() const;
  engine::Evaluator& evaluator() { return *evaluator_; }

  /// One call of the evaluator. It fails the test if the engine reads what Program::needs() did not announce.
  void evaluate(const std::map<std::string, Range>& ranges);
  /// As Evaluator::catch_up(). It may read whatever is available.
  std::vector<std::int64_t> catch_up(std::span<const std::int64_t> next, std::span<const std::int64_t> available);
  /// The slots of the last call's records, one record after another.
  std::vector<Scalar> slots(std::string_view stream) const;
  /// The slots of stream `out`, from calls of so many records each.
  std::vector<Scalar> out(Range range, std::int64_t piece = engine::endless);
  std::vector<std::string> overflowed() const;

  /// Does the work while so many other threads help the evaluator.
  auto with_helpers(int count, auto work) {
    std::vector<std::jthread> helpers;
    while (std::ssize(helpers) < count)
      helpers.emplace_back([sibling = evaluator_->sibling()](const std::stop_token& stop) mutable {
        sibling.help_until([&] { return stop.stop_requested(); });
      });
    return work();
  }

  /// How many records the engine has read, from all sources.
  std::int64_t records_read = 0;
  std::function<void()> on_poll = [] {};

private:
  value::Columns read(engine::StreamId source, Range range) override;
  void poll() override { on_poll(); }
  value::Records generate(engine::StreamId source, Range range);

  plan::Plan plan_;
  Signal signal_;
  /// A warm-up may read what was not announced.
  bool may_go_back_;
  std::optional<engine::Program> program_;
  std::optional<engine::Evaluator> evaluator_;
  std::vector<Range> announced_;
  std::vector<std::byte> bytes_;
  std::vector<std::uint8_t> valid_;
};

/// Text that tells any two values apart, 0 and -0 included, as in "INTEGER 5" or "NULL".
std::string shown(const Scalar& value);

/// Checks the slots of `out` against `expected(index, slot)` on each instruction set, in short and long batches and
/// calls, alone and with helpers.
void check_everywhere(const std::string& query, const Signal& signal, Range range, std::size_t width,
                      const std::function<Scalar(std::int64_t, std::size_t)>& expected);

} // namespace rql::test
