// Says how much memory one batch of all columns together may take. The engine works through time a batch at a time, so
// small batches save memory and large ones save calls. No result depends on it.
#include <rql/column_pass.hpp>

namespace {

using namespace rql;

constexpr std::int64_t least_bytes = 1 << 10;
constexpr std::int64_t most_bytes = 1 << 26;

void run(Plan plan) {
  const auto bytes = plan.option<std::int64_t>("bytes");
  if (bytes < least_bytes || bytes > most_bytes) {
    error(Node(), "the option 'bytes' of sizeBatches is {}, but must be from {} to {}", bytes, least_bytes, most_bytes);
    return;
  }
  run_of(plan).set(Key::batch_bytes, bytes);
  remark(Node(), "a batch of all columns takes about {} bytes", bytes);
}

} // namespace

RQL_PASS(.name = "sizeBatches", .summary = "Sets the size of the engine's batches.", .needs = {rql::property::columns},
         .options = {rql::option<std::int64_t>("bytes", "the memory for one batch of all columns", "262144")},
         .run = run, .level = 3)
