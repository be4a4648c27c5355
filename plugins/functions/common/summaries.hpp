// An aggregate that merges summaries as the SDK does, but four at a time and without branches. A Summary is a struct of
// Lanes that is empty when they are all 0, and whose merges commute:
//
//   using Row = Entry<arguments>;
//   static Summary of(Row);
//   Summary with(Row) const;             A cheaper way to merge with one row.
//   Summary merge(Summary) const;
//   Outcome result(Statistic) const;     Statistic is an enum of its own, so that several functions share the code.
//
// The lanes are times for one signal, and slots for a wide column. A slot's rows are merged in the same order either
// way, so its bits do not depend on whether a column is wide.
#pragma once

#include <algorithm>
#include <optional>

#include "block_summaries.hpp"
#include "sliding_summaries.hpp"

/// All the functions of one Summary.
template <class Summary>
class Summarising {
public:
  Summarising(rql::Settings settings, typename Summary::Statistic statistic)
      : statistic_(statistic), width_(static_cast<std::size_t>(settings.width())),
        covers_blocks_(settings.covers_blocks()), blocks_(settings) {
    const std::size_t bytes =
        covers_blocks_ ? BlockLanes<Summary>::bytes_for_a_slot : SlidingLanes<Summary>::bytes_for_a_slot(width_);
    settings.will_hold(bytes);
    if (Summary::Row::arity == 1) settings.takes_all_slots(bytes);
  }

  [[gnu::noinline]] void start(std::size_t slots) {
    if (covers_blocks_) {
      of_blocks_.emplace(statistic_, blocks_, width_, slots);
    } else {
      sliding_.emplace(statistic_, width_, slots);
    }
  }

protected:
  [[gnu::noinline]] void summarise(Results out, rql::Windows windows, const Operands<Summary::Row::arity>& in) {
    in_four_lanes([&] { of_blocks_ ? of_blocks_->take(out, windows, in) : sliding_->take(out, windows, in); });
  }

private:
  typename Summary::Statistic statistic_;
  std::size_t width_;
  bool covers_blocks_;
  BlockCutter blocks_;
  std::optional<BlockLanes<Summary>> of_blocks_;
  std::optional<SlidingLanes<Summary>> sliding_;
};

/// One of those functions, with a `double` for each of its arguments.
template <class Summary, typename Summary::Statistic statistic, class... Double>
struct InLanes : Summarising<Summary> {
  explicit InLanes(rql::Settings settings) : Summarising<Summary>(settings, statistic) {}

  void take(Results out, rql::Windows windows, rql::Input<std::optional<Double>>... in) {
    this->summarise(out, windows, {{in.data()...}, {in.valid()...}, std::min({in.size()...})});
  }
};
