// How many threads can run at once.
#pragma once

#include <cstdint>
#include <thread>

#include <sched.h>

namespace rql {

/// The threads that a run may use. If it has asked for 0, that is one for each core.
inline std::int64_t threads_for(std::int64_t asked) {
  if (asked > 0) return asked;
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : std::thread::hardware_concurrency();
}

} // namespace rql
