// Running a compiled plan from start to end.
#pragma once

#include "core/pipeline/deployment.hpp"
#include "core/run/interrupts.hpp"
#include "core/run/options.hpp"

namespace rql::run {

struct Summary {
  struct Stored {
    std::string stream;
    std::int64_t records;
    std::int64_t nulls;
    std::string location;
  };
  struct Count {
    std::string name;
    std::int64_t count;
  };

  std::vector<Stored> stored;
  /// By source, leaving out those that had none.
  std::vector<Count> bad_values;
  /// By rule, as "RULE on STREAM".
  std::vector<Count> firings;
  /// The streams in which arithmetic overflowed to NULL.
  std::vector<std::string> overflowed;
  /// Whether an interruption ended the run.
  bool cut_short = false;
};

/// Throws Error. By default nothing interrupts the run, and the process's signals are left alone.
Summary run(const plan::Plan& plan, const pipeline::Deployment& deployment, const Options& options,
            const Report& report, Interrupts&& interrupts = Interrupts());

} // namespace rql::run
