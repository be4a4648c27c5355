// Functions that are wrong in the same way however a run is divided.
#include <rql/aggregate.hpp>

namespace {

struct Halves {
  double mean = 0;

  static Halves of(double x) { return {x}; }
  Halves merge(Halves newer) const { return {(mean + newer.mean) / 2}; }
  double result() const { return mean; }
};

/// A running sum on the C interface, whose kernel does not look at `valid`.
RqlStatus add_rows(const RqlOverload*, RqlBatch* batch) {
  double& sum = *static_cast<double*>(batch->instance);
  for (std::size_t row = 0; row < batch->rows; ++row)
    static_cast<double*>(batch->values)[row] = sum += static_cast<const double*>(batch->arguments[0].values)[row];
  return RQL_OK;
}

void describe_total(rql::detail::Library& library) {
  static const RqlType parameter = RQL_DOUBLE;
  static RqlOverload overload{};
  overload.size = sizeof overload;
  overload.arity = 1;
  overload.parameters = &parameter;
  overload.result = RQL_DOUBLE;
  overload.kernel = add_rows;
  overload.prepare = [](const RqlOverload*, RqlCall*, void**) -> RqlStatus { return RQL_OK; };
  overload.start = [](const void*) -> void* { return new double(0); };
  overload.finish = [](void* sum) { delete static_cast<double*>(sum); };
  overload.discard = [](void*) {};
  static const RqlOverload* const overloads[] = {&overload, nullptr};
  static RqlFunction function{};
  function.size = sizeof function;
  function.name = "total";
  function.overloads = overloads;
  function.form = RQL_FORM_RECURRENCE;
  library.functions.add(&function);
}

} // namespace

// It takes the name of a bundled function, and is not the mean.
RQL_AGGREGATE(mean, Halves)
RQL_DETAIL_CONTRIBUTE(describe_total)
