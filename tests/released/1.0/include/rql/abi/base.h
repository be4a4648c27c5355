/* What all three kinds of plugin share: text, status and the types of the language. */
#ifndef RQL_ABI_BASE_H
#define RQL_ABI_BASE_H

#include <stddef.h>
#include <stdint.h>

/* Bytes that the receiver may read but does not own. There is no terminator. */
typedef struct RqlText {
  const char* data;
  size_t size;
} RqlText;

/* After RQL_STOP the other side already knows the reason: return RQL_STOP in turn. */
typedef int32_t RqlStatus;
enum { RQL_OK = 0, RQL_STOP = 1 };

/* The types, from lowest to highest in the order of promotion. */
typedef uint32_t RqlType;
enum { RQL_BYTE = 1, RQL_INTEGER = 2, RQL_UINT = 3, RQL_RATIONAL = 4, RQL_FLOAT = 5, RQL_DOUBLE = 6, RQL_STRING = 7 };

#endif
