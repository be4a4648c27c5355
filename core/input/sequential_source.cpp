#include "core/input/sequential_source.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/base/limits.hpp"

namespace rql::input {
namespace {

constexpr std::size_t fetch_bytes = 128 << 10;
/// A queue may take twice the memory of its records, and has their NULL marks besides.
constexpr std::int64_t most_kept_bytes = limits::run_bytes / 4;

} // namespace

Supply SequentialSource::reach(std::int64_t wanted) {
  const std::size_t most = std::max<std::size_t>(1, fetch_bytes / fetched_.record_bytes());
  for (Flow flow = Flow::flowing; flow == Flow::flowing && !supply_.ended && supply_.count < wanted;) {
    fetched_.clear();
    flow = fetch(std::min<std::size_t>(most, wanted - supply_.count), fetched_);
    if (kept_.bytes() > most_kept_bytes)
      throw Error(Fault::run,
                  fmt::format("the plan looks back over more than the limit of {} MiB of this source, which can be "
                              "read only in order",
                              most_kept_bytes >> 20),
                  {path_}, {"a binary or text file has no such limit"});
    kept_.take(fetched_);
    supply_ = {kept_.end(), flow == Flow::ended};
  }
  return supply_;
}

} // namespace rql::input
