/* The C interface of functions, in all four forms.
 *
 * A plain scalar function is only a kernel. It is pure: the host may call it at any time and from any thread.
 * Any other function also has a life cycle. `prepare` turns one call in a query into an immutable prototype, `start`
 * makes an instance of that for one thread, and the kernel is handed that instance with each batch.
 * Results must not depend on how the rows are cut into batches, nor on the instance that computes them.
 */
#ifndef RQL_ABI_FUNCTION_H
#define RQL_ABI_FUNCTION_H

#include <rql/abi/axis.h>
#include <rql/abi/facts.h>
#include <rql/abi/value.h>

typedef uint32_t RqlForm;
enum {
  /* Result i is made from row i of the arguments. */
  RQL_FORM_SCALAR = 0,
  /* A result is made from the `width` rows that end at it. An instance is handed consecutive rows, from the start of
   * some window on, and keeps what it needs of them. NULL rows are its own to skip. */
  RQL_FORM_AGGREGATE = 1,
  /* Result i is made from row i and the instance, which is handed every row from the first, once and in order. */
  RQL_FORM_RECURRENCE = 2,
  /* A stream operator. A batch is any run of its records, and the arguments hold all that those read. Its one overload
   * takes and gives DOUBLE. It may give NULLs, with a byte of `valid` for each slot of each record. If it keeps the
   * rate and treats slots apart, it may be called on an expression as well as in FROM. */
  RQL_FORM_OPERATOR = 3
};

/* One argument for a batch of rows. A NULL row holds an arbitrary but readable value, with a positive denominator. */
typedef struct RqlColumn {
  /* uint8_t, int32_t, uint32_t, float, double or RqlText; for RATIONAL, the int32_t numerators. */
  const void* values;
  /* A byte for each row, 1 for a value and 0 for NULL. Absent if no row is NULL. */
  const uint8_t* valid;
  /* RATIONAL only, and not necessarily in lowest terms. If absent, all rows share `denominator`. */
  const int32_t* denominators;
  int32_t denominator;
} RqlColumn;

/* One call of a kernel. The host owns all of its memory, and results never overlap arguments. */
typedef struct RqlBatch RqlBatch;
struct RqlBatch {
  size_t size; /* sizeof(RqlBatch) in the host */
  size_t rows;
  const RqlColumn* arguments; /* Already converted to the overload's parameter types. */
  void* values;               /* The kernel writes a result for every row, laid out as in RqlColumn. */
  int32_t* denominators;      /* RATIONAL results only: one positive denominator for every row. */
  uint8_t* valid;             /* A kernel that gives NULLs of its own fills all of this and sets `wrote_valid`. */
  uint32_t wrote_valid;
  /* Room for a STRING result, or NULL if there is none left; the kernel then returns RQL_STOP. */
  char* (*allocate)(RqlBatch*, size_t bytes);
  /* Ends the run with this reason. Always gives RQL_STOP. */
  RqlStatus (*fail)(RqlBatch*, RqlText reason);

  /* The rest is for overloads that have a life cycle. */
  void* instance;
  /* The arguments hold `input_rows` rows, from the index `first_input` on. Only an aggregate or an operator may have
   * another number of results, `rows`. An aggregate's may be 0. */
  int64_t first_input;
  size_t input_rows;
  /* For an aggregate, the index of the row that ends the first result's window; each later one is `step` further.
   * For an operator, the index of its first record. `values` holds its records' slots, record by record. */
  int64_t first_result;
  int64_t step;

  /* From table version 3. The slots in a row of each argument, which lie side by side. It is 1 unless the call has set
   * its `slots`, and the same for all batches of an instance. `input_rows` then counts values instead of rows, and so
   * does `rows` for all but an operator. Indices still count rows. An operator has one argument. */
  size_t slots;
};

/* A constant argument, read from its spelling. */
typedef struct RqlSetting {
  RqlText text; /* `data` is NULL unless it is a string. */
  double number;
  /* The same number exactly, in lowest terms. The denominator is 0 if the host has no exact form of it. */
  int64_t numerator;
  int64_t denominator;
  uint32_t is_duration; /* Whether it was written as one, such as 10ms. The number is then its seconds. */
} RqlSetting;

/* What an operator reads beyond the ends of its operand. With any but the first it has records from the time of the
 * operand's first to that of its last, and needs oldest <= 0 <= newest. */
typedef uint32_t RqlEdges;
enum {
  /* Nothing: the stream ends before the first record that would. In an expression such records are NULL. */
  RQL_EDGES_NONE = 0,
  /* The first and the last record stand for those beyond them. */
  RQL_EDGES_REPEATED = 1,
  /* The arguments are cut short, which shows in `first_input` and `input_rows`. */
  RQL_EDGES_CUT = 2
};

/* What a stream operator declares of itself. If its interval is p/q times its operand's, in lowest terms, record n
 * reads the operand's records from floor((n p + oldest) / q) to floor((n p + newest) / q). */
typedef struct RqlOperation {
  size_t size; /* sizeof(RqlOperation) in the host, which fills in the operand's interval and zeros the rest */
  int64_t interval_numerator;
  int64_t interval_denominator;
  int64_t oldest;
  int64_t newest;
  /* If 0, the stream begins with the first record whose input exists. Otherwise it begins when its operand does, and
   * earlier records read as 0. */
  uint32_t pads;
  /* If 0, each slot of the operand is treated apart, as the only argument, and the fields keep their names. Otherwise
   * the slots of a result; there is then one argument for each slot of the operand. */
  int64_t slots;
  /* If slot i stands for i times `axis_step` of some unit, as a spectrum's do, that unit; otherwise NULL. */
  const char* axis_unit;
  double axis_step;

  /* From table version 3. */
  RqlEdges edges;
  /* A NULL reads as 0. If this is 0, the arguments have no `valid`, and the host makes each record that reads one NULL.
   */
  uint32_t sees_nulls;
} RqlOperation;

enum { RQL_ANY_SLOTS = -1 };

/* One call in a query. It and all that it hands out last until `prepare` returns. */
typedef struct RqlCall RqlCall;
struct RqlCall {
  size_t size; /* sizeof(RqlCall) in the host */
  /* Whatever the query gives after the overload's parameters. */
  const RqlSetting* settings;
  size_t setting_count;
  /* Seconds between the rows of the arguments. */
  int64_t interval_numerator;
  int64_t interval_denominator;
  /* The rows of an aggregate's window or block, the N of any other f(x : N), or else the slots of an operator's
   * operand; otherwise 0. */
  int64_t width;
  /* Whether an aggregate covers blocks of EVERY. They do not overlap, and an instance starts at the start of one. */
  uint32_t covers_blocks;
  RqlOperation* operation; /* For an operator to fill in; otherwise NULL. */
  /* The value of one of the function's options. */
  RqlStatus (*option)(RqlCall*, RqlText name, RqlValue* value);
  /* Makes the call a compile error, at that setting or, if there is none of that number, at the call. Lines after the
   * first are advice. Always gives RQL_STOP. */
  RqlStatus (*refuse)(RqlCall*, size_t setting, RqlText reason);
  /* About how much memory an instance will hold, for `prepare` to set. The host refuses a plan that needs too much. */
  uint64_t instance_bytes;

  /* From table version 3. One for each setting, which is empty unless that is a list. Its text then describes it. */
  const RqlNumbers* lists;
  /* Tells passes what the call computes. The host copies the facts. */
  RqlStatus (*state)(RqlCall*, const RqlFacts*);
  /* The rest is for `prepare` to set, and begins as 0. If `slots` stays 0, each signal gets an instance of its own.
   * With RQL_ANY_SLOTS, one instance takes all the slots of a wide column, row by row. With a number, it takes just so
   * many, and only a pass over columns can call it. Either way a recurrence or an aggregate must handle NULLs. */
  int64_t slots;
  /* The memory that an instance will hold for each of those slots. */
  uint64_t slot_bytes;
  /* If above 1, an aggregate has so many results for each slot, and only a pass over columns can call it. A batch's
   * `rows` counts them all. A row of results has the first result of every slot, then the second of every slot, and so
   * on. */
  int64_t results;
  /* Whether an aggregate over blocks can give its result after fewer rows than its width. That is the last thing that
   * the instance is asked. The host then need not hold the rows of a block whose length it does not know. */
  uint32_t ends_early;
  /* Whether the host may leave out the rows in which every argument is NULL, as most of a sparse stream's are. For a
   * recurrence such a row gives NULL and changes nothing. An aggregate over blocks gives the same, up to rounding, for
   * a shorter block without them. Indices then count only the rows that are handed over. */
  uint32_t skips_nulls;

  /* For an operator that gives its number of slots: its operand's axis, or NULL if that has none. */
  const RqlAxis* operand_axis;
  /* Such an operator may say what its own slots stand for, and name each of them. The host copies what it is given. */
  RqlStatus (*state_axis)(RqlCall*, const RqlAxis*);
  RqlStatus (*name_slots)(RqlCall*, const RqlText* names, size_t count);
};

enum { RQL_LENGTH_OF_ARGUMENTS = -1 };

typedef struct RqlOverload RqlOverload;
struct RqlOverload {
  size_t size; /* sizeof(RqlOverload) */
  size_t arity;
  const RqlType* parameters;
  RqlType result;
  /* If 0, the host makes the result NULL wherever an argument is. */
  uint32_t handles_nulls;
  /* The width of a STRING result. RQL_LENGTH_OF_ARGUMENTS is that of all STRING arguments together, and 0 is 32 more.
   */
  int64_t length;
  RqlStatus (*kernel)(const RqlOverload*, RqlBatch*);
  const void* state; /* For the kernel's own use. */

  /* The life cycle: all four, or none. Several threads may start instances of one prototype at once. `start` gives
   * NULL if it runs out of memory. `discard` is called once for each `prepare` that gave RQL_OK. */
  RqlStatus (*prepare)(const RqlOverload*, RqlCall*, void** prototype);
  void* (*start)(const void* prototype);
  void (*finish)(void* instance);
  void (*discard)(void* prototype);

  /* From table version 3. If above 1, the results in a row, one for each of the function's `results`. They lie side by
   * side, and a batch's `rows` counts them all. Such an overload handles NULLs and gives numbers. */
  size_t results;
};

/* An argument of this type is a compile error instead of being promoted, unless an overload matches exactly. */
typedef struct RqlRefusal {
  size_t size; /* sizeof(RqlRefusal) */
  RqlType type;
  const char* advice; /* What to write instead; may be NULL. */
} RqlRefusal;

/* Lists end with NULL, and an empty one may itself be NULL. */
typedef struct RqlFunction {
  size_t size; /* sizeof(RqlFunction) */
  const char* name;
  const char* summary;
  const char* const* aliases;
  /* Whether f(x : N) may set the width of a scalar's STRING result, or must give a recurrence or an operator a
   * number of rows. */
  uint32_t takes_width;
  const RqlOverload* const* overloads;
  const RqlRefusal* const* refusals;

  /* If its overloads have a life cycle, as all but a scalar's must, they have the same number of parameters. */
  RqlForm form;
  /* Whether the first parameter is no argument of the query's, but the index of the input record, as a DOUBLE. */
  uint32_t takes_index;
  const char* arguments; /* For people, as in "x, hz, order = 4"; may be NULL. */
  const RqlOption* const* options;

  /* From table version 3. If it gives several results from one computation, their names. An operator cannot. */
  const char* const* results;
} RqlFunction;

#endif
