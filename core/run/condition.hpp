// The condition that printed or exported records must meet. It becomes a small plan of its own, whose source is
// whatever records it is shown.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "core/host/writing.hpp"
#include "core/pipeline/deployment.hpp"
#include "core/plan/plan.hpp"

namespace rql::run {

host::StreamFacts facts_of(const plan::Plan& plan, plan::NodeId stream);

class Condition {
public:
  /// Throws Error if the text is no condition on one record of the stream. The deployment must outlive it.
  Condition(const pipeline::Deployment& deployment, const SourceText& condition, const host::StreamFacts& stream,
            const Report& report);
  ~Condition();

  /// The ranges of the records in which it is true, in order. Any thread may call this.
  std::vector<value::Records> select(const value::Records& records);

private:
  class Tester;

  const pipeline::Deployment& deployment_;
  std::size_t record_bytes_;
  std::size_t slots_;
  std::optional<plan::Plan> plan_;
  plan::NodeId query_ = plan::NodeId::none;
  Type verdict_type_ = Type::none;
  std::mutex mutex_;
  /// Those that no thread is using.
  std::vector<std::unique_ptr<Tester>> idle_;
};

} // namespace rql::run
