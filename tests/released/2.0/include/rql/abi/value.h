/* The values of attributes and of options, and how a plugin declares an option. */
#ifndef RQL_ABI_VALUE_H
#define RQL_ABI_VALUE_H

#include <rql/abi/base.h>

/* A handle to a node; 0 is none. One that was erased, or that belongs to another plan, fails the pass. */
typedef uint64_t RqlNode;

/* The last two are types of option only. The value of a FLAG is an integer, 0 or 1. That of a PATH is text, which the
 * host has resolved against the folder of the manifest that gave it. */
typedef uint32_t RqlValueType;
enum {
  RQL_VALUE_NONE = 0,
  RQL_VALUE_INTEGER = 1,
  RQL_VALUE_REAL = 2,
  RQL_VALUE_FRACTION = 3,
  RQL_VALUE_TEXT = 4,
  RQL_VALUE_NODE = 5,
  RQL_VALUE_FLAG = 6,
  RQL_VALUE_PATH = 7
};

typedef struct RqlFraction {
  int32_t numerator;
  int32_t denominator;
} RqlFraction;

/* An attribute or an option. Text that the host hands out stays valid until the pass returns. */
typedef struct RqlValue {
  RqlValueType type;
  union {
    int64_t integer;
    double real;
    RqlFraction fraction;
    RqlText text;
    RqlNode node;
  } as;
} RqlValue;

typedef struct RqlOption {
  size_t size; /* sizeof(RqlOption) */
  const char* name;
  RqlValueType type;
  const char* fallback; /* The default, as a manifest would spell it; NULL if the option must be given. */
  const char* summary;
} RqlOption;

#endif
