/* Smooths samples as they come in, with librql. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <rql/librql.h>

static const char text[] = "DECLARE volts DOUBLE STREAM probe, 1/100\n"
                           "SELECT AVG(volts : 3) AS mean STREAM smooth FROM probe\n";

static RqlMessages* messages;

/* Shows what the last call had to say, and ends the program if it failed. */
static void check(int succeeded) {
  for (const RqlMessage* each; (each = rql_messages_next(messages));) fputs(each->text, stderr);
  if (!succeeded) exit(EXIT_FAILURE);
}

static void add_samples(RqlRun* run, const double* samples, int64_t count) {
  const RqlArray volts = {.values = samples, .stride = sizeof *samples};
  check(rql_run_push(run, "probe", count, &volts, 1, messages) == RQL_OK);
  check(rql_run_advance(run, messages) == RQL_OK);

  RqlTable* table = rql_run_take(run, "smooth", messages);
  check(table != NULL);
  const double* mean = table->values[0];
  for (int64_t row = 0; row < table->count; ++row) printf("%" PRId64 ": %g\n", table->first + row, mean[row]);
  rql_table_free(table);
}

int main(void) {
  messages = rql_messages_new();
  RqlQuery* query = rql_compile(text, sizeof text - 1, NULL, messages);
  check(query != NULL);
  RqlRun* run = rql_run_new(query, NULL, messages);
  check(run != NULL);
  check(rql_run_want(run, "smooth", messages) == RQL_OK);

  add_samples(run, (const double[]){1, 2, 6, 4}, 4);
  add_samples(run, (const double[]){5, 9}, 2);

  check(rql_run_finish(run, messages) == RQL_OK);
  rql_run_free(run);
  rql_query_free(query);
  rql_messages_free(messages);
  return EXIT_SUCCESS;
}
