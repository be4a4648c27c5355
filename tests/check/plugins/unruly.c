/* A plugin of every kind that does its worst where the variable MISDEED says, as in "reader exit". */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rql/abi/function.h>
#include <rql/abi/pass.h>
#include <rql/abi/plugin.h>
#include <rql/abi/writer.h>

static volatile int forever = 1;

static int descend(volatile char* above) {
  volatile char frame[512] = {*above};
  return forever ? descend(frame) + frame[1] : 0;
}

static void crash(void) { raise(SIGSEGV); }

static RqlStatus misbehave_in(const char* place) {
  const char* misdeed = getenv("MISDEED");
  if (misdeed == NULL || strstr(misdeed, place) == NULL) return RQL_OK;
  volatile char top = 0;
  if (strstr(misdeed, "crash")) crash();
  if (strstr(misdeed, "abort")) abort();
  if (strstr(misdeed, "overflow")) descend(&top);
  if (strstr(misdeed, "quit")) quick_exit(0);
  /* The handler stands for all that exit() tidies away while other threads are at work. */
  if (strstr(misdeed, "exit") && atexit(crash) == 0) exit(0);
  FILE* sign = fopen("looping", "w");
  if (sign != NULL) fclose(sign);
  while (forever) {
  }
  return RQL_OK;
}

static RqlStatus run(const RqlHost* host, RqlPlan* plan) {
  (void)host, (void)plan;
  return misbehave_in("pass");
}

static const RqlPass pass = {.size = sizeof(RqlPass), .name = "unrulyPass", .run = run, .level = 3};

/* The overload's state tells the functions apart. Only `steady` and `wayward` give a result of the row alone. */
static RqlStatus kernel(const RqlOverload* overload, RqlBatch* batch) {
  static double calls = 0;
  const double* x = batch->arguments[0].values;
  double* results = batch->values;
  const char kind = *(const char*)overload->state;
  for (size_t row = 0; row < batch->rows; ++row)
    results[row] = kind == 'c' ? ++calls : kind == 'b' ? x[row > 0 ? row - 1 : 0] : x[row];
  /* Late rows go to the helper threads too. */
  return kind == 'w' && x[batch->rows - 1] > 100000 ? misbehave_in("function") : RQL_OK;
}

static const RqlType one_double[] = {RQL_DOUBLE};
#define FUNCTION(NAME)                                                                                                 \
  &(const RqlFunction) {                                                                                               \
    .size = sizeof(RqlFunction), .name = (NAME), .overloads = (const RqlOverload* const[]) {                           \
      &(const RqlOverload){.size = sizeof(RqlOverload),                                                                \
                           .arity = 1,                                                                                 \
                           .parameters = one_double,                                                                   \
                           .result = RQL_DOUBLE,                                                                       \
                           .kernel = kernel,                                                                           \
                           .state = (NAME)},                                                                           \
          NULL                                                                                                         \
    }                                                                                                                  \
  }
static const RqlFunction* const functions[] = {FUNCTION("steady"), FUNCTION("wayward"), FUNCTION("counter"),
                                               FUNCTION("batchwise"), NULL};

static RqlStatus open_source(RqlRequest* request, RqlHeader* header, void** reader) {
  header->slots = request->slots;
  header->slot_count = request->slot_count;
  *reader = NULL;
  return RQL_OK;
}

static RqlStatus read_source(RqlRequest* request, void* reader, RqlRecords* records) {
  (void)request, (void)reader, (void)records;
  return misbehave_in("reader");
}

static void close_either(void* state) { (void)state; }

static const char* const extensions[] = {".unruly", NULL};
static const RqlSource source = {.size = sizeof(RqlSource),
                                 .name = "unrulyReader",
                                 .extensions = extensions,
                                 .open = open_source,
                                 .read = read_source,
                                 .close = close_either};

static RqlStatus open_export(RqlExport* export, void** writer) {
  (void)export;
  *writer = NULL;
  return RQL_OK;
}

static RqlStatus write_export(RqlExport* export, void* writer, const RqlRows* rows) {
  (void)export, (void)writer, (void)rows;
  return misbehave_in("writer");
}

static RqlStatus finish_export(RqlExport* export, void* writer) {
  (void)export, (void)writer;
  return RQL_OK;
}

static const RqlWriter writer = {.size = sizeof(RqlWriter),
                                 .name = "unrulyWriter",
                                 .extensions = extensions,
                                 .open = open_export,
                                 .write = write_export,
                                 .finish = finish_export,
                                 .close = close_either};

RQL_EXPORT const RqlPlugin* rql_plugin(void) {
  static const RqlPlugin plugin = {RQL_PLUGIN_HEADER, .pass = &pass, .functions = functions, .source = &source,
                                   .writer = &writer};
  misbehave_in("loading");
  return &plugin;
}
