// Aggregates over blocks of unlike length: runs of WHILE, EVERY ALL, PARTIAL, and durations that are not whole.
//
// The rows of the open block are held until there are more than a piece, and from then on handed to a Tally for each
// slot as they come, or to one for all if the aggregate takes whole rows. So whether a block goes in one call depends
// on its length, and not on how the engine cuts up time.
//
// A plugin's aggregate is prepared for one width. So a block that is handed over at once goes to a call that was
// prepared for just its length, and that serves for every aggregate. Only one that may end early can take a block in
// pieces. For any other the whole block is held, up to a limit.
#include <map>

#include <fmt/core.h>

#include "core/engine/operations/gate.hpp"
#include "core/engine/operations/grid.hpp"
#include "core/engine/operations/scalars.hpp"
#include "core/engine/operations/tally.hpp"
#include "core/host/kernel.hpp"

namespace rql::engine {
namespace {

/// 512 MiB of DOUBLEs. The aggregate's own copy, and the room in which the rows grow, come on top.
constexpr std::int64_t most_held_values = std::int64_t{1} << 26;

[[noreturn]] void refuse_long_block(const host::PreparedCall& call, std::int64_t records, const std::string& reason) {
  throw Error(Fault::run,
              fmt::format("'{}' cannot take a block of {} records or more: {}", call.function().name, records, reason),
              {},
              {"it needs all the values of a block at once; give it shorter blocks with EVERY, and sum up its results "
               "in another SELECT"});
}

class LastRow final : public Tally {
public:
  explicit LastRow(Type type) : type_(type) {}

  void add(std::span<const Slice> /*arguments*/, std::size_t /*rows*/) override {}
  void finish(std::span<const Slice> arguments, std::size_t rows, std::span<value::Scalar> results) override {
    results[0] = scalar_at(arguments[0], type_, rows - 1);
  }

private:
  Type type_;
};

/// The calls of one aggregate for blocks of each length. All slots share them.
class CallsByLength {
public:
  struct Call {
    /// Null if the block is too short for the function, as a spectrum does that would have no frequency in its band.
    Prepared prepared;
    std::optional<host::Kernel> kernel;
    std::int64_t next_row = 0;
  };

  CallsByLength(Prepared model, std::size_t slots) : model_(std::move(model)), slots_(slots) {}

  const RqlOverload& overload() const { return model_->overload(); }
  /// The values in each row that a call is given.
  std::size_t slots() const { return slots_; }

  Call& of(std::int64_t length) {
    if (const auto known = calls_.find(length); known != calls_.end()) return known->second;
    // An uneven EVERY has two lengths, and may have a third at either end.
    if (const auto long_ones = calls_.upper_bound(recipe::Gather::piece); std::distance(long_ones, calls_.end()) > 3)
      calls_.erase(long_ones, calls_.end());
    Call& call = calls_[length];
    try {
      call.prepared = prepare(length);
    } catch (const host::PreparedCall::Refusal& refusal) {
      if (length > model_->site().width) refuse_long_block(*model_, length, refusal.reason);
      return call;
    }
    require_within_limit(call.prepared->instance_bytes());
    call.kernel.emplace(*call.prepared);
    return call;
  }

  /// For a block that is longer than any can be, and so must end early.
  const host::PreparedCall& endless_block() {
    try {
      if (!endless_) endless_ = prepare(std::int64_t{1} << 48);
    } catch (const host::PreparedCall::Refusal& refusal) {
      throw Error(Fault::run, "function '" + std::string(model_->function().name) + "' failed: " + refusal.reason);
    }
    return *endless_;
  }

private:
  Prepared prepare(std::int64_t length) const {
    host::CallSite site = model_->site();
    site.width = length;
    auto call = std::make_shared<const host::PreparedCall>(model_->function(), model_->overload(), std::move(site));
    if (slots_ > 1 && !call->slots().takes_all)
      throw Error(
          Fault::run,
          fmt::format("function '{}' may end a block early, so it must take all slots at every width or at none",
                      model_->function().name));
    return call;
  }

  Prepared model_;
  std::size_t slots_;
  Prepared endless_;
  std::map<std::int64_t, Call> calls_;
};

class PluginTally final : public Tally {
public:
  explicit PluginTally(std::shared_ptr<CallsByLength> calls) : calls_(std::move(calls)) {}

  void add(std::span<const Slice> arguments, std::size_t rows) override {
    if (!kernel_) kernel_.emplace(calls_->endless_block());
    call(*kernel_, next_row_, arguments, rows, {});
  }

  void finish(std::span<const Slice> arguments, std::size_t rows, std::span<value::Scalar> results) override {
    std::ranges::fill(results, value::Scalar());
    if (next_row_ == 0) {
      CallsByLength::Call& whole = calls_->of(static_cast<std::int64_t>(rows));
      if (whole.kernel) call(*whole.kernel, whole.next_row, arguments, rows, results);
      return;
    }
    call(*kernel_, next_row_, arguments, rows, results);
    kernel_->reset();
    next_row_ = 0;
  }

private:
  /// Results are asked for only where the block ends. Those that are NULL are left as they were.
  void call(host::Kernel& kernel, std::int64_t& next_row, std::span<const Slice> slices, std::size_t rows,
            std::span<value::Scalar> results) {
    const RqlOverload& overload = calls_->overload();
    const std::size_t slots = calls_->slots();
    arguments_.assign(slices.begin(), slices.end());
    texts_.resize(slices.size());
    for (std::size_t at = 0; at < slices.size(); ++at) {
      if (overload.parameters[at] != RQL_STRING) continue;
      texts_[at].clear();
      for (const std::string& text : std::span(slices[at].as<std::string>(), rows * slots))
        texts_[at].push_back({text.data(), text.size()});
      arguments_[at].values = texts_[at].data();
    }
    room_.resize(results.size() + 1);
    valid_.assign(room_.size(), 1);
    denominators_.assign(room_.size(), 1);
    const auto length = static_cast<std::int64_t>(rows);
    const std::int64_t first = std::exchange(next_row, next_row + length);
    const bool has_nulls =
        kernel.call({results.size(), first, rows * slots, next_row - (results.empty() ? 0 : 1), length, slots},
                    arguments_, {room_.data(), valid_.data(), denominators_.data()});
    for (std::size_t each = 0; each < results.size(); ++each)
      if (!has_nulls || valid_[each] != 0) results[each] = result_in_room(each, Type{overload.result});
  }

  value::Scalar result_in_room(std::size_t each, Type type) const {
    if (type == Type::string) return std::string(room_[each].data, room_[each].size);
    const value::Scalar result =
        value::load(reinterpret_cast<const std::byte*>(room_.data()) + each * lane_bytes(type), {lane_type(type)});
    return type == Type::rational ? Rational{std::get<std::int32_t>(result), denominators_[each]} : result;
  }

  std::shared_ptr<CallsByLength> calls_;
  /// Of a block that comes in pieces.
  std::optional<host::Kernel> kernel_;
  std::int64_t next_row_ = 0;
  std::vector<RqlColumn> arguments_;
  std::vector<std::vector<RqlText>> texts_;
  /// For each result. A text is wide enough for a value of any type.
  std::vector<RqlText> room_;
  std::vector<std::uint8_t> valid_;
  std::vector<std::int32_t> denominators_;
};

class Gathering final : public Operation {
public:
  Gathering(const recipe::Gather& recipe, const Column& column)
      : recipe_(recipe), arguments_(std::span(column.operands).first(column.operands.size() - 2)),
        width_(arguments_[0].width), apart_(column.taken_slots() != nullptr ? 1 : width_),
        piece_(std::clamp<std::size_t>(most_waiting_values * apart_ / width_, 1, recipe::Gather::piece)),
        slices_(arguments_.size()), results_(column.width / apart_) {
    for (const View& argument : arguments_) {
      held_.emplace_back(argument.shape.type, argument.width, 0, budget_);
      transposed_.emplace_back(argument.shape.type, 1, 0, budget_);
    }
  }

  void run(Batch& batch) override {
    if (batch.range.first != std::exchange(next_, batch.range.end)) start(batch);
    // MIN, MAX, AVG and SUMC of a UINT go on to arithmetic, which works on every row.
    if (batch.out.type() == Type::rational) {
      std::fill_n(batch.out.values<std::int32_t>(), batch.count, 0);
      std::fill_n(batch.out.denominators(), batch.count, 1);
    }
    const std::size_t rows = batch.range.size();
    // The last block of PARTIAL reaches beyond the end of the operands.
    const std::size_t existing = batch.existing(batch.range, recipe_.bounds).size();
    std::size_t taken = 0;
    // Gives the last run of members, which it leaves where it lies: it may be all that its block has.
    const auto take_up_to = [&](std::size_t end) {
      Run last;
      for_each_run(batch.operands[arguments_.size()], std::exchange(taken, end), std::min(end, existing),
                   [&](std::size_t row, std::size_t count) { hold(batch, std::exchange(last, {row, count})); });
      return last;
    };
    const auto end_block_at = [&](std::size_t row) { finish(batch, take_up_to(row + 1), row); };
    if (recipe_.blocks) {
      for (std::int64_t last = recipe_.last_of(batch.range.first); last < batch.range.end;
           last = recipe_.last_of(last + 1))
        end_block_at(last - batch.range.first);
    } else {
      for_each_run(batch.operands.back(), 0, existing, [&](std::size_t first, std::size_t count) {
        for (std::size_t row = first; row < first + count; ++row) end_block_at(row);
      });
    }
    hold(batch, take_up_to(rows));
  }

private:
  /// Consecutive rows of the batch.
  struct Run {
    std::size_t row = 0, count = 0;
  };

  static constexpr std::size_t slots_at_once = 16;
  /// For one tally. So few stay in the cache until they are handed over.
  static constexpr std::size_t most_waiting_values = 4096;

  void start(const Batch& batch) {
    const Type type = batch.out.type();
    for (Buffer& each : held_) each.restart(0);
    const auto calls = recipe_.prepared ? std::make_shared<CallsByLength>(recipe_.prepared, width_ / apart_) : nullptr;
    tallies_.resize(apart_);
    for (std::unique_ptr<Tally>& tally : tallies_)
      if (calls)
        tally = std::make_unique<PluginTally>(calls);
      else
        tally = recipe_.aggregate ? make_built_in_tally(*recipe_.aggregate, type) : std::make_unique<LastRow>(type);
    if (recipe_.blocks || recipe_.takes_pieces() || batch.end == endless || batch.end <= batch.range.first) return;
    // This is EVERY ALL over an input of known length, so what cannot fit is refused before that is read.
    check_length(batch.end - batch.range.first);
    calls->of(batch.end - batch.range.first);
  }

  void check_length(std::int64_t rows) const {
    if (rows > most_held_values / static_cast<std::int64_t>(width_ * held_.size()))
      refuse_long_block(
          *recipe_.prepared, rows,
          fmt::format("the limit for an open block is {} values, in all slots together", most_held_values));
  }

  std::size_t held_rows() const { return held_[0].held().size(); }

  void show_rows(const Batch& batch, std::size_t row) {
    for (std::size_t at = 0; at < slices_.size(); ++at)
      slices_[at] = rows_from(batch.operands[at], arguments_[at], static_cast<std::int64_t>(row));
  }

  void hold(const Batch& batch, Run run) {
    auto [row, count] = run;
    const std::size_t most = recipe_.takes_pieces() ? piece_ : SIZE_MAX;
    // A lone tally needs no copy. Only the last row waits, since it may be the block's.
    if (apart_ == 1 && count > 1 && held_rows() + count > most) {
      if (const std::size_t held = held_rows(); held > 0)
        hand_over([&](std::size_t) { tallies_[0]->add(slices_, held); });
      show_rows(batch, row);
      tallies_[0]->add(slices_, count - 1);
      row += std::exchange(count, 1) - 1;
    }
    for (std::size_t rows = 0; count > 0; row += rows, count -= rows) {
      if (held_rows() == most) hand_over([&](std::size_t slot) { tallies_[slot]->add(slices_, most); });
      rows = std::min(count, most - held_rows());
      if (!recipe_.takes_pieces() && !recipe_.blocks) check_length(static_cast<std::int64_t>(held_rows() + rows));
      for (std::size_t at = 0; at < held_.size(); ++at)
        held_[at].append(rows_from(batch.operands[at], arguments_[at], static_cast<std::int64_t>(row)), rows, 0);
    }
  }

  /// A block without members is given one row of NULLs, so that `count` finds 0.
  void hold_nulls(Batch& batch) {
    for (Buffer& each : held_) {
      each.open(1, 0);
      std::memset(each.valid(), 0, width_);
      Batch{{0, 1}, width_, {}, each, batch.workspace}.commit();
    }
  }

  void finish(Batch& batch, Run last, std::size_t row) {
    const auto finish_slot = [&](std::size_t slot, std::size_t rows) {
      tallies_[slot]->finish(slices_, rows, results_);
      for (std::size_t each = 0; each < results_.size(); ++each)
        put(batch, (row * results_.size() + each) * apart_ + slot, results_[each]);
      overflowed |= tallies_[slot]->overflowed;
    };
    if (apart_ == 1 && held_rows() == 0 && last.count > 0 && last.count <= piece_) {
      show_rows(batch, last.row);
      return finish_slot(0, last.count);
    }
    hold(batch, last);
    if (held_rows() == 0) hold_nulls(batch);
    hand_over([&, rows = held_rows()](std::size_t slot) { finish_slot(slot, rows); });
  }

  /// Calls `take` for each tally, with its rows in `slices_`, and lets go of them.
  void hand_over(auto take) {
    for (std::size_t slot = 0; slot < apart_; ++slot) {
      for (std::size_t at = 0; at < held_.size(); ++at) slices_[at] = rows_of_slot(at, slot);
      take(slot);
    }
    for (Buffer& each : held_) each.restart(0);
  }

  /// The slots must be asked for in order, because a few neighbours are transposed together.
  Slice rows_of_slot(std::size_t argument, std::size_t slot) {
    const Slice all = held_[argument].slice(held_[argument].held());
    if (apart_ == 1) return all;
    const std::size_t rows = held_rows();
    const std::size_t together = rows <= recipe::Gather::piece ? slots_at_once : 1;
    Buffer& some = transposed_[argument];
    if (slot % together == 0) transpose(all, width_, slot, rows, std::min(together, width_ - slot), some);
    const auto first = static_cast<std::int64_t>(slot % together * rows);
    return some.slice({first, first + static_cast<std::int64_t>(rows)});
  }

  void put(Batch& batch, std::size_t place, const value::Scalar& result) {
    std::visit(
        [&]<class T>(const T& held) {
          if constexpr (std::is_same_v<T, std::monostate>) {
            batch.mask()[place] = 0;
          } else if constexpr (std::is_same_v<T, Rational>) {
            batch.out.values<std::int32_t>()[place] = held.numerator;
            batch.out.denominators()[place] = held.denominator;
          } else {
            batch.out.values<T>()[place] = held;
          }
        },
        result);
  }

  const recipe::Gather& recipe_;
  std::span<const View> arguments_;
  /// The slots of each argument.
  std::size_t width_;
  /// The tallies: one for each slot, or one in all if the aggregate takes whole rows.
  std::size_t apart_;
  std::size_t piece_;
  /// Threads take turns at an operation, so what it keeps cannot count against the budget of any one of them.
  Budget budget_;
  /// For each argument: the rows that the tallies have not had yet, and room for a few slots of those.
  std::vector<Buffer> held_;
  std::vector<Buffer> transposed_;
  std::vector<Slice> slices_;
  /// Those of one tally. A row of the column has the first result of every slot, then the second, and so on.
  std::vector<value::Scalar> results_;
  std::vector<std::unique_ptr<Tally>> tallies_;
  std::int64_t next_ = -endless;
};

} // namespace

OperationPointer make_operation(const recipe::Gather& recipe, const Column& column) {
  return std::make_unique<Gathering>(recipe, column);
}

} // namespace rql::engine
