// How many threads can run at once.
#pragma once

#include <cstdint>
#include <thread>

#include <sched.h>

namespace rql {

inline std::int64_t usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : std::thread::hardware_concurrency();
}

} // namespace rql
