/* The C interface of scalar functions. A function is pure: the host may call it at any time and from any thread. */
#ifndef RQL_ABI_FUNCTION_H
#define RQL_ABI_FUNCTION_H

#include <rql/abi/base.h>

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
  uint32_t takes_width; /* Whether f(x : N) may set the width of a STRING result. */
  const RqlOverload* const* overloads;
  const RqlRefusal* const* refusals;
} RqlFunction;

#endif
