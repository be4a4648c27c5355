// What is done with a gate: making a column NULL where the gate is shut, and computing one only where it is open.
#include "core/engine/operations/gate.hpp"

#include <utility>

#include "core/engine/operations/grid.hpp"

namespace rql::engine {
namespace {

class Mask final : public Operation {
public:
  explicit Mask(std::size_t width) : width_(width) {}

  void run(Batch& batch) override {
    const Slice& in = batch.operands[0];
    const auto* const gate = batch.operands[1].as<std::uint8_t>();
    with_lane_type(batch.out.type(),
                   [&]<class T>(T* /*tag*/) { std::copy_n(in.as<T>(), batch.count, batch.out.values<T>()); });
    if (in.denominators != nullptr)
      std::copy_n(in.denominators, batch.count, batch.out.denominators());
    else
      batch.out.share_denominator(in.denominator);

    std::uint8_t* const mask = batch.out.valid();
    if (width_ == 1)
      std::memcpy(mask, gate, batch.count);
    else
      for (std::size_t row = 0; row < batch.count / width_; ++row) std::memset(mask + row * width_, gate[row], width_);
    if (in.valid == nullptr) return;
    // Where the gate is shut, the operand's mask may never have been written. Nothing but a 0 can come of that.
    batch.kernels().intersect(mask, in.valid, batch.count);
  }

private:
  std::size_t width_;
};

/// Computes a column with its own operation, in the rows where its gate is open. The other rows are not touched.
class Gated : public Operation {
public:
  explicit Gated(const Column& column)
      : inner_(without_gate(column)), operation_(make_operation(inner_)),
        results_(column.shape.type, column.width, 0, budget_), slices_(inner_.operands.size()) {
    for (const View& operand : inner_.operands) copies_.emplace_back(operand.shape.type, operand.width, 0, budget_);
  }

  void run(Batch& batch) final {
    // An operation with state takes the rows that it is not shown for NULLs, so it cannot notice a jump by itself.
    const std::int64_t expected = std::exchange(next_, batch.range.end);
    if (inner_.has_state() && expected != -endless && expected != batch.range.first)
      operation_ = make_operation(inner_);
    fill(batch, batch.operands.back());
    overflowed |= operation_->overflowed;
    products_overflowed |= operation_->products_overflowed;
  }

protected:
  virtual void fill(Batch& batch, const Slice& gate) = 0;

  /// From the operands in `slices_`, as a batch by itself. The values go straight to their place, if they have one.
  Slice compute(const Batch& whole, Range range, const std::byte* place = nullptr) {
    Batch part{range,    static_cast<std::size_t>(range.size() * inner_.width), slices_, results_, whole.workspace,
               whole.end};
    results_.restart(0);
    results_.open(range.size(), 0);
    if (place != nullptr) results_.borrow(place);
    part.workspace.release_scratch();
    operation_->run(part);
    part.commit();
    return results_.slice(results_.held());
  }

  std::size_t row_bytes() const { return lane_bytes(results_.type()) * results_.width(); }

  /// Copies the mask of so many rows of the results, from the row `from` on, to the batch's from the row `to` on.
  void put_nulls(Batch& batch, std::size_t to, const Slice& results, std::size_t from, std::size_t rows) const {
    const std::size_t width = results_.width();
    if (results.valid != nullptr) std::memcpy(batch.mask() + to * width, results.valid + from * width, rows * width);
  }

  Column inner_;
  OperationPointer operation_;
  /// Threads take turns at an operation, so what it keeps cannot count against the budget of any one of them.
  Budget budget_;
  Buffer results_;
  /// For each operand: what the operation is shown of it, and room for that if it has to be a copy.
  std::vector<Slice> slices_;
  std::vector<Buffer> copies_;

private:
  static Column without_gate(Column column) {
    column.operands.pop_back();
    column.is_gated = false;
    return column;
  }

  std::int64_t next_ = -endless;
};

/// Each run of open rows is a batch by itself.
class RunByRun : public Gated {
public:
  using Gated::Gated;

protected:
  void fill(Batch& batch, const Slice& gate) override {
    for_each_run(gate, 0, batch.range.size(), [&](std::size_t row, std::size_t rows) {
      const std::int64_t first = batch.range.first + static_cast<std::int64_t>(row);
      const Range run{first, first + static_cast<std::int64_t>(rows)};
      for (std::size_t at = 0; at < slices_.size(); ++at) {
        const std::int64_t skipped =
            inner_.reads(at, run, batch.end).first - inner_.reads(at, batch.range, batch.end).first;
        slices_[at] = rows_from(batch.operands[at], inner_.operands[at], skipped);
      }
      put_nulls(batch, row, compute(batch, run, batch.out.values<std::byte>() + row * row_bytes()), 0, rows);
    });
  }
};

/// A sliding window takes longer to start a run than to slide over a short gap, so a batch of many runs goes whole.
class GatedWindow final : public RunByRun {
public:
  explicit GatedWindow(const Column& column)
      : RunByRun(column), rows_for_a_run_(column.taken_slots() != nullptr && column.operands[0].width > 1 ? 16 : 128) {}

private:
  void fill(Batch& batch, const Slice& gate) override {
    if (!is_crowded(gate, batch.range.size())) return RunByRun::fill(batch, gate);
    // The operands of a built-in window are whole. Those of a plugin's may be gated too, and then lack their NULLs.
    for (std::size_t at = 0; at < slices_.size(); ++at)
      slices_[at] = inner_.is<recipe::Window>() ? batch.operands[at] : masked(batch, at, gate);
    Batch whole{batch.range, batch.count, slices_, batch.out, batch.workspace, batch.end};
    operation_->run(whole);
  }

  bool is_crowded(const Slice& gate, std::size_t rows) const {
    std::size_t end = 0;
    for (std::size_t runs = 0; runs <= rows / rows_for_a_run_ + 1; ++runs) {
      const std::size_t first = next_row_with(1, gate, end, rows);
      if (first == rows) return false;
      end = next_row_with(0, gate, first, rows);
    }
    return true;
  }

  Slice masked(const Batch& batch, std::size_t operand, const Slice& gate) {
    Buffer& copy = copies_[operand];
    const Slice operands[] = {batch.operands[operand], gate};
    copy.restart(0);
    copy.open(batch.range.size(), 0);
    Batch part{batch.range, batch.range.size() * copy.width(), operands, copy, batch.workspace};
    Mask(copy.width()).run(part);
    part.commit();
    return copy.slice(copy.held());
  }

  std::size_t rows_for_a_run_;
};

/// A recurrence that skips NULLs is given all the open rows of a batch at once, as if no others lay between them.
class ClosedUp final : public Gated {
public:
  using Gated::Gated;

private:
  void fill(Batch& batch, const Slice& gate) override {
    const std::size_t size = batch.range.size();
    const std::span rows = open_rows(gate, size, batch.workspace.scratch<std::uint32_t>(size));
    if (rows.empty()) return;
    for (std::size_t at = 0; at < slices_.size(); ++at) slices_[at] = gathered(batch.operands[at], rows, copies_[at]);
    const std::int64_t first = std::exchange(rows_seen_, rows_seen_ + std::ssize(rows));
    const Slice results = compute(batch, {first, rows_seen_});
    std::size_t done = 0;
    for_each_run(gate, 0, size, [&](std::size_t row, std::size_t count) {
      std::memcpy(batch.out.values<std::byte>() + row * row_bytes(), results.as<std::byte>() + done * row_bytes(),
                  count * row_bytes());
      put_nulls(batch, row, results, std::exchange(done, done + count), count);
    });
  }

  std::int64_t rows_seen_ = 0;
};

} // namespace

OperationPointer make_operation(const recipe::Mask& /*recipe*/, const Column& column) {
  return std::make_unique<Mask>(column.width);
}

OperationPointer make_gated(const Column& column) {
  if (column.is<recipe::Recur>()) return std::make_unique<ClosedUp>(column);
  if (column.is<recipe::Summarise, recipe::Window>()) return std::make_unique<GatedWindow>(column);
  return std::make_unique<RunByRun>(column);
}

Slice gathered(const Slice& slice, std::span<const std::uint32_t> rows, Buffer& buffer) {
  const auto gather = [rows, width = buffer.width()](const auto* from, auto* to) {
    if (width == 1)
      for (const std::uint32_t row : rows) *to++ = from[row];
    else
      for (const std::uint32_t row : rows) to = std::copy_n(from + row * width, width, to);
  };
  buffer.restart(0);
  buffer.open(rows.size(), 0);
  with_lane_type(buffer.type(), [&]<class T>(T* /*tag*/) { gather(slice.as<T>(), buffer.values<T>()); });
  if (slice.valid != nullptr) gather(slice.valid, buffer.valid());
  if (slice.denominators != nullptr)
    gather(slice.denominators, buffer.denominators());
  else
    buffer.share_denominator(slice.denominator);
  buffer.commit();
  return buffer.slice(buffer.held());
}

} // namespace rql::engine
