// The functions of the C interface that work on a run.
#include <span>
#include <vector>

#include "apps/librql/array_run.hpp"
#include "apps/librql/boundary.hpp"

struct RqlRun : rql::api::ArrayRun {
  using ArrayRun::ArrayRun;
};

namespace rql::api {
namespace {

input::Arrays given_arrays(std::int64_t records, const RqlMatrix* given, std::size_t count) {
  return arrays_of(records, std::span(required(given, "the arrays"), count));
}

input::Arrays given_arrays(std::int64_t records, const RqlArray* given, std::size_t count) {
  std::vector<RqlMatrix> matrices;
  for (const RqlArray& slot : std::span(required(given, "the arrays"), count))
    matrices.push_back({1, slot.values, slot.stride, 0, slot.nulls, slot.nulls_stride, 0});
  return arrays_of(records, matrices);
}

Time time_of(const RqlTime& given) {
  const std::optional<Time> time = detail::time_from_abi(given);
  if (!time || given.kind > RQL_TIME_ZONED)
    throw Error(Fault::usage, "the time's 'kind' is not set to one that exists");
  return *time;
}

template <class Work>
RqlStatus with_run(RqlRun* run, RqlMessages* messages, Work work) {
  return attempt<RqlStatus>(messages, RQL_STOP, [&] {
    work(*required(run, "the run"));
    return RQL_OK;
  });
}

} // namespace
} // namespace rql::api

using rql::api::attempt;
using rql::api::given_arrays;
using rql::api::required;
using rql::api::with_run;

RqlRun* rql_run_new(const RqlQuery* query, const RqlRunOptions* options, RqlMessages* messages) {
  return attempt<RqlRun*>(
      messages, nullptr, [&] { return new RqlRun(required(query, "the query")->query, rql::api::completed(options)); });
}

void rql_run_free(RqlRun* run) { delete run; }

RqlStatus rql_run_feed(RqlRun* run, const char* stream, std::int64_t count, const RqlArray* slots,
                       std::size_t slot_count, RqlMessages* messages) {
  return with_run(run, messages, [&](RqlRun& self) {
    self.feed(required(stream, "the stream"), given_arrays(count, slots, slot_count));
  });
}

RqlStatus rql_run_push(RqlRun* run, const char* stream, std::int64_t count, const RqlArray* slots,
                       std::size_t slot_count, RqlMessages* messages) {
  return with_run(run, messages, [&](RqlRun& self) {
    self.push(required(stream, "the stream"), given_arrays(count, slots, slot_count));
  });
}

RqlStatus rql_run_feed_matrices(RqlRun* run, const char* stream, std::int64_t count, const RqlMatrix* matrices,
                                std::size_t matrix_count, RqlMessages* messages) {
  return with_run(run, messages, [&](RqlRun& self) {
    self.feed(required(stream, "the stream"), given_arrays(count, matrices, matrix_count));
  });
}

RqlStatus rql_run_push_matrices(RqlRun* run, const char* stream, std::int64_t count, const RqlMatrix* matrices,
                                std::size_t matrix_count, RqlMessages* messages) {
  return with_run(run, messages, [&](RqlRun& self) {
    self.push(required(stream, "the stream"), given_arrays(count, matrices, matrix_count));
  });
}

RqlStatus rql_run_set_start(RqlRun* run, const char* stream, const RqlTime* start, RqlMessages* messages) {
  return with_run(run, messages, [&](RqlRun& self) {
    self.set_start(required(stream, "the stream"), rql::api::time_of(*required(start, "the start")));
  });
}

RqlStatus rql_run_want(RqlRun* run, const char* stream, RqlMessages* messages) {
  return with_run(run, messages, [&](RqlRun& self) { self.want(required(stream, "the stream")); });
}

const RqlReport* rql_run_explain(RqlRun* run, RqlMessages* messages) {
  return attempt<const RqlReport*>(messages, nullptr, [&] { return required(run, "the run")->explain(messages); });
}

const RqlReport* rql_run_profile(RqlRun* run, RqlMessages* messages) {
  return attempt<const RqlReport*>(messages, nullptr, [&] { return required(run, "the run")->profile(); });
}

RqlStatus rql_run_advance(RqlRun* run, RqlMessages* messages) {
  return with_run(run, messages, [&](RqlRun& self) { self.advance(messages); });
}

RqlStatus rql_run_finish(RqlRun* run, RqlMessages* messages) {
  return with_run(run, messages, [&](RqlRun& self) { self.finish(messages); });
}

void rql_run_stop(RqlRun* run) {
  if (run != nullptr) run->stop();
}

RqlTable* rql_run_take(RqlRun* run, const char* stream, RqlMessages* messages) {
  return attempt<RqlTable*>(messages, nullptr,
                            [&] { return required(run, "the run")->take(required(stream, "the stream")).release(); });
}
