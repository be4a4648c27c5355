/* decibels(amplitude): 20 log10 of its magnitude; NULL for zero. A function in plain C, straight on the C interface. */
#include <math.h>

#include <rql/abi/function.h>
#include <rql/abi/plugin.h>

/* The host has promoted the argument to DOUBLE, and makes the result NULL wherever the argument is. */
static RqlStatus kernel(const RqlOverload* overload, RqlBatch* batch) {
  (void)overload;
  const double* amplitudes = batch->arguments[0].values;
  double* results = batch->values;
  for (size_t row = 0; row < batch->rows; ++row) {
    batch->valid[row] = amplitudes[row] != 0;
    results[row] = batch->valid[row] ? 20 * log10(fabs(amplitudes[row])) : 0;
  }
  batch->wrote_valid = 1;
  return RQL_OK;
}

static const RqlType parameters[] = {RQL_DOUBLE};
static const RqlOverload overload = {
    .size = sizeof(RqlOverload), .arity = 1, .parameters = parameters, .result = RQL_DOUBLE, .kernel = kernel};
static const RqlOverload* const overloads[] = {&overload, NULL};

static const RqlFunction function = {
    .size = sizeof(RqlFunction), .name = "decibels", .summary = "An amplitude in decibels.", .overloads = overloads};
static const RqlFunction* const functions[] = {&function, NULL};

RQL_EXPORT const RqlPlugin* rql_plugin(void) {
  static const RqlPlugin plugin = {RQL_PLUGIN_HEADER, .functions = functions};
  return &plugin;
}
