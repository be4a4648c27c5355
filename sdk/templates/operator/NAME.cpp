// FROM @NAME@(a, n): one record for every n of a, with the mean of those n in each slot.
#include <numeric>

#include <rql/operator.hpp>

namespace {

struct Operator {
  explicit Operator(rql::Settings settings) : count(settings.whole(0)) {
    if (count < 1) settings.refuse(0, "the number of records must be at least 1");
  }

  // Record n reads the operand's records from n * stride + oldest to n * stride + newest.
  rql::Operation operation() const { return {.stride = count, .oldest = 0, .newest = count - 1}; }

  // Those values, of one slot and oldest first. If one of them is NULL, rql makes the result NULL.
  double record(rql::Excerpt x) const { return std::accumulate(x.begin(), x.end(), 0.0) / static_cast<double>(count); }

  std::int64_t count;
};

} // namespace

RQL_OPERATOR(@NAME@, Operator, rql::arguments("a, n"), rql::summary("The mean of every n records."))
