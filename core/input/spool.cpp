#include "core/input/spool.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/base/limits.hpp"

namespace rql::input {
namespace {

constexpr std::size_t fetch_bytes = 128 << 10;
/// A growing buffer briefly takes up to three times what it holds.
constexpr std::int64_t most_kept_bytes = limits::run_bytes / 4;

} // namespace

class Spool::SpoolCursor final : public Cursor {
public:
  explicit SpoolCursor(Spool& spool) : spool_(spool), copy_(spool.schema_) {}

  value::Records read(std::int64_t first, std::size_t count) override {
    const std::lock_guard lock(spool_.mutex_);
    if (first < spool_.first_kept_ || first - spool_.first_kept_ + count > spool_.kept_.size())
      throw std::logic_error("a record was read outside the stretch that its source keeps");
    copy_.clear();
    copy_.append(spool_.kept_.view(first, first - spool_.first_kept_, count));
    return copy_.view(first);
  }

private:
  Spool& spool_;
  Batch copy_;
};

Spool::Spool(const value::Schema& schema, std::string path)
    : schema_(schema), path_(std::move(path)), fetched_(schema), kept_(schema), spare_(schema) {}

std::unique_ptr<Cursor> Spool::cursor() { return std::make_unique<SpoolCursor>(*this); }

Supply Spool::reach(std::int64_t wanted) {
  const std::size_t most = std::max<std::size_t>(1, fetch_bytes / fetched_.record_bytes());
  for (Flow flow = Flow::flowing; flow == Flow::flowing && !supply_.ended && supply_.count < wanted;) {
    fetched_.clear();
    flow = fetch(std::min<std::size_t>(most, wanted - supply_.count), fetched_);
    keep(fetched_.view(supply_.count));
    supply_ = {supply_.count + static_cast<std::int64_t>(fetched_.size()), flow == Flow::ended};
  }
  return supply_;
}

void Spool::release(std::int64_t before) {
  const std::lock_guard lock(mutex_);
  released_ = std::max(released_, before);
}

void Spool::keep(const value::Records& records) {
  const std::lock_guard lock(mutex_);
  // Copying only when half is dead takes constant time for each record.
  const std::size_t dead = std::min<std::size_t>(released_ - first_kept_, kept_.size());
  if (2 * dead >= kept_.size()) {
    spare_.clear();
    spare_.append(kept_.view(0, dead, kept_.size() - dead));
    std::swap(kept_, spare_);
    first_kept_ += static_cast<std::int64_t>(dead);
  }
  if (std::cmp_greater(kept_.size() * kept_.record_bytes(), most_kept_bytes))
    throw Error(
        Fault::run,
        fmt::format("the plan looks back over more than the limit of {} MiB of this source, which can be read only "
                    "in order",
                    most_kept_bytes >> 20),
        {path_}, {"a binary or text file has no such limit"});
  kept_.append(records);
}

} // namespace rql::input
