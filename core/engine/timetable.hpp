// How the indices of a plan's streams depend on one another.
#pragma once

#include <span>
#include <vector>

#include "core/engine/program.hpp"
#include "core/engine/reach.hpp"
#include "core/plan/operators.hpp"

namespace rql::engine {

/// Here a record depends on the whole of each record that its FROM names, whichever slots it uses.
class Timetable {
public:
  struct Operand {
    StreamId stream;
    Reach reach;
    /// The part of that without which a record does not exist, once the operand has ended for good.
    Reach needed;
  };

  struct Stream {
    /// A source, unless it is constant.
    bool is_read = false;
    Fraction interval;
    std::int64_t first = 0;
    std::int64_t tail = 0;
    std::vector<Operand> operands;
  };

  Timetable(const plan::Plan& plan, std::span<const StreamId> constants);

  std::size_t size() const { return streams_.size(); }
  const Stream& operator[](StreamId stream) const { return streams_[stream]; }

  /// Widens each stream's range to hold what its readers' ranges need.
  void add_needs(std::span<Range> ranges) const;

  /// See Program::ends(). Without `final_ends`, every end is final.
  std::vector<std::int64_t> ends(std::span<const std::int64_t> lengths, std::span<const std::int64_t> final_ends) const;

private:
  void add_operand(const plan::Plan& plan, plan::NodeId read, const plan::Dependence& dependence);

  std::vector<Stream> streams_;
};

} // namespace rql::engine
