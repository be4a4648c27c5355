/* What all three kinds of plugin share: text, status and the types of the language.
 *
 * A struct that begins with `size` may gain members at its end, and so may RqlHost. Every other struct keeps its
 * layout for good, since it is passed by value, lies in an array, or is filled in by a side that cannot know its size.
 */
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

/* These types are numbered in the order of promotion. A later one takes the next number, whatever its rank. */
typedef uint32_t RqlType;
enum { RQL_BYTE = 1, RQL_INTEGER = 2, RQL_UINT = 3, RQL_RATIONAL = 4, RQL_FLOAT = 5, RQL_DOUBLE = 6, RQL_STRING = 7 };

#endif
