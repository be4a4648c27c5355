/* librql: compile a query and run it on your own arrays. docs/reference/c-library.md has an example.
 *
 * The interface only grows. A struct that begins with `size` may gain members at its end: zero it, and set `size` to
 * its sizeof. The library allocates every struct that it hands out, so those may grow too.
 *
 * Any number of threads may compile and run at once, and may share a query. A run, a table or a list of messages is for
 * one thread at a time, except in rql_run_stop. The library installs no signal handler and writes to no standard
 * stream.
 *
 * A call that fails gives NULL or RQL_STOP, and adds the reasons to `messages`. Warnings go there too.
 * `messages` and `options` may always be NULL.
 */
#ifndef RQL_LIBRQL_H
#define RQL_LIBRQL_H

#include <rql/abi/clock.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As in "1.1.0". */
const char* rql_release(void);

/* Messages */

typedef struct RqlMessages RqlMessages;

typedef struct RqlMessage {
  const char* severity; /* "error", "warning" or "note" */
  const char* text;     /* As `rql` shows it, with the line of the query and the help. */
  const char* json;     /* As under `--diagnostics json`. */
} RqlMessage;

RqlMessages* rql_messages_new(void);
void rql_messages_free(RqlMessages* messages);
/* Removes the oldest message and gives it, or NULL if there is none. It is valid until the next call on the list. */
const RqlMessage* rql_messages_next(RqlMessages* messages);

/* Streams */

/* An exact length of time, in seconds. */
typedef struct RqlSeconds {
  int64_t numerator;
  int64_t denominator;
} RqlSeconds;

/* A value is a uint8_t, int32_t, uint32_t, float or double, as its type says. A RATIONAL is two int32_t in lowest
 * terms, with the positive denominator second. A STRING is `bytes` bytes, padded with zeros. */
typedef struct RqlField {
  const char* name;
  RqlType type;
  size_t bytes; /* Of one value. */
  size_t slots; /* The values in one record: above 1 for an array. */
} RqlField;

typedef uint32_t RqlStreamKind;
enum {
  RQL_DECLARED_WITHOUT_FILE = 1,
  RQL_DECLARED_WITH_FILE = 2,
  RQL_SELECTED_VOLATILE = 3,
  RQL_SELECTED = 4,
  RQL_LOADED = 5
};

/* Record n belongs to the time n * interval. */
typedef struct RqlStream {
  const char* name;
  RqlStreamKind kind;
  RqlSeconds interval; /* 0/1 if a stored stream does not tell it. */
  int64_t origin;      /* The index of its first record. */
  size_t field_count;
  const RqlField* const* fields;
  /* If the slots lie along an axis, as a spectrum's do, its unit, which may be ""; otherwise NULL. */
  const char* axis_unit;
  double axis_step;
  /* The fields in groups: group g ends before field group_ends[g]. A group is one array field, or all the neighbouring
   * fields of one slot, type and size. A table has a matrix for each group. */
  size_t group_count;
  const size_t* group_ends;
  /* With an axis, a record has the slots of one channel after those of another. Slot k of each is at axis_start +
   * k * axis_step, or at axis_positions[k] if that is not NULL. */
  double axis_start;
  const double* axis_positions;
  size_t channel_count;
  const char* const* channel_names; /* NULL if they have none. */
} RqlStream;

/* The values of neighbouring slots of one type, as records by slots: one entry, however many slots. Strides are the
 * bytes from one element to the next, and may be 0 or negative. */
typedef struct RqlMatrix {
  size_t slots;
  const void* values; /* Of the slots' own type. They need no alignment. */
  ptrdiff_t record_stride;
  ptrdiff_t slot_stride;
  const uint8_t* nulls; /* Not 0 for a NULL. May itself be NULL. */
  ptrdiff_t nulls_record_stride;
  ptrdiff_t nulls_slot_stride;
} RqlMatrix;

/* Records of one stream, with an array for each field. The caller may write to the arrays. */
typedef struct RqlTable {
  const RqlStream* stream;
  int64_t first; /* The index of the first record. */
  int64_t count;
  /* By field: count * slots values, record by record. A NULL is held as zero. */
  void* const* values;
  /* By field: a byte for each value, 1 for a NULL and otherwise 0; or NULL if the field has none here. */
  uint8_t* const* nulls;
  /* The index of each record if some are missing in between, as when a segment was deleted; otherwise NULL. */
  const int64_t* indices;
  /* The same memory, as matrices that hold every slot, in order. Under `only_matrices`, `values` and `nulls` are NULL.
   */
  size_t matrix_count;
  const RqlMatrix* matrices;
  /* The dates of the indices, in order; none if the stream has no date. The first also covers the indices before it. */
  size_t stretch_count;
  const RqlStretch* stretches;
  /* The stream's origin in this run: later than stream->origin if its sources were lined up by their starts. */
  int64_t origin;
} RqlTable;

/* A table does not depend on the query or the run that it came from. */
void rql_table_free(RqlTable* table);

/* Reads a stored stream or an archive, named as for `rql cat`. `data` is another data file to read with its schema,
 * or NULL. */
RqlTable* rql_load(const char* stream, const char* data, RqlMessages* messages);

/* Compiling */

typedef struct RqlQuery RqlQuery;

/* Each list ends with a NULL, and may itself be NULL. */
typedef struct RqlCompileOptions {
  size_t size;
  const char* name;             /* What messages call the text. */
  const char* manifest;         /* As --pipeline. */
  const char* const* plugins;   /* As --plugin. */
  const char* const* disabled;  /* As --disable. */
  const char* const* constants; /* As --set: a name, its value, the next name, and so on. */
  const char* const* sources;   /* As --source: a stream, its file, the next stream, and so on. */
  const char* const* overlays;  /* As --pipeline given again, after `manifest`. */
  const char* const* enabled;   /* As --enable. */
  uint64_t warnings_are_errors; /* As --Werror, unless it is 0. */
  /* A stream, a DECLARE that suits the records that will be given for it, the next stream, and so on. The query's own
   * declaration takes from that the fields or the interval that it leaves out. */
  const char* const* declarations;
} RqlCompileOptions;

RqlQuery* rql_compile(const char* text, size_t size, const RqlCompileOptions* options, RqlMessages* messages);
/* Its runs can go on. */
void rql_query_free(RqlQuery* query);
/* The declared and selected streams, each after those that it reads; NULL past the last. They last as long as the
 * query. */
const RqlStream* rql_query_stream(const RqlQuery* query, size_t position);

/* Running
 *
 * First say where records come from and which are wanted. Then either finish the run, or push and advance as often as
 * you like before that. A declaration that was neither fed nor pushed to by the first advance or finish reads its FILE.
 * Once advancing or finishing has failed, the run can only be freed. Any other failure leaves it as it was.
 */

typedef struct RqlRun RqlRun;

typedef struct RqlRunOptions {
  size_t size;
  int64_t threads;     /* The most to use; 0 for one for each core. */
  const char* storage; /* As --storage. Without it the run stores, deletes and executes nothing. */
  RqlSeconds duration; /* As --duration, unless the denominator is 0. */
  int64_t part;        /* As --part, from 1, unless `parts` is 0. */
  int64_t parts;
  int32_t overwrite;       /* As --overwrite. */
  int32_t append;          /* As --append. */
  int32_t allow_system;    /* As --allow-system. */
  int32_t null_bad_values; /* As --on-bad-value null. */
  /* Lets a table's matrices lie in whichever order the engine computes them, which spares transposing a wide stream. */
  int32_t only_matrices;
  int32_t loop;    /* As --loop. It needs a duration. */
  int64_t profile; /* As --profile: lets rql_run_profile be called. */
} RqlRunOptions;

/* The values of one slot. Strides are the bytes from one element to the next, and may be 0 or negative. */
typedef struct RqlArray {
  const void* values; /* Of the field's own type. They need no alignment. */
  ptrdiff_t stride;
  const uint8_t* nulls; /* Not 0 for a NULL. May itself be NULL. */
  ptrdiff_t nulls_stride;
} RqlArray;

RqlRun* rql_run_new(const RqlQuery* query, const RqlRunOptions* options, RqlMessages* messages);
/* If the run was not finished, stored results that it would have replaced at its end stay as they were. */
void rql_run_free(RqlRun* run);

/* Gives a declared stream all its records, as an array for each slot. They are read where they lie, so they must stay
 * unchanged until the run is finished or freed. */
RqlStatus rql_run_feed(RqlRun* run, const char* stream, int64_t count, const RqlArray* slots, size_t slot_count,
                       RqlMessages* messages);
/* Adds a copy of some records, perhaps none, to a declared stream. */
RqlStatus rql_run_push(RqlRun* run, const char* stream, int64_t count, const RqlArray* slots, size_t slot_count,
                       RqlMessages* messages);
/* The same two, with matrices that hold every slot, in order. */
RqlStatus rql_run_feed_matrices(RqlRun* run, const char* stream, int64_t count, const RqlMatrix* matrices,
                                size_t matrix_count, RqlMessages* messages);
RqlStatus rql_run_push_matrices(RqlRun* run, const char* stream, int64_t count, const RqlMatrix* matrices,
                                size_t matrix_count, RqlMessages* messages);
/* Says when the first record was taken of a stream that has been fed or pushed to, so that it is lined up with the
 * sources that it meets. It must come before the first advance or finish. */
RqlStatus rql_run_set_start(RqlRun* run, const char* stream, const RqlTime* start, RqlMessages* messages);
/* Has the run keep a stream's records for rql_run_take. Only what is wanted or stored is computed. */
RqlStatus rql_run_want(RqlRun* run, const char* stream, RqlMessages* messages);

/* Text for people, and the same as JSON. It lasts until the next report on its run, or until that is freed. */
typedef struct RqlReport {
  const char* text;
  const char* json;
} RqlReport;

/* As `rql explain`, for what has been fed and wanted. It computes nothing, and must come before the first advance or
 * finish. A declaration that has been given no records need not have a file. */
const RqlReport* rql_run_explain(RqlRun* run, RqlMessages* messages);
/* Where the run's time has gone so far. */
const RqlReport* rql_run_profile(RqlRun* run, RqlMessages* messages);

/* Computes every record whose input is there. */
RqlStatus rql_run_advance(RqlRun* run, RqlMessages* messages);
/* Ends the input, computes what was waiting for that, and publishes what is stored. A source of exactly one record,
 * beside a longer one, is a constant; if it was pushed, that is known only now. */
RqlStatus rql_run_finish(RqlRun* run, RqlMessages* messages);
/* Makes advancing or finishing fail soon, now or when next called. Any thread or signal handler may call it. */
void rql_run_stop(RqlRun* run);

/* Hands over the records of a wanted stream that were computed since it was last taken. */
RqlTable* rql_run_take(RqlRun* run, const char* stream, RqlMessages* messages);

#ifdef __cplusplus
}
#endif

#endif
