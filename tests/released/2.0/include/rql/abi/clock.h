/* Clock time, as readers state it and writers are told it. Since table version 3. */
#ifndef RQL_ABI_CLOCK_H
#define RQL_ABI_CLOCK_H

#include <rql/abi/base.h>

typedef uint32_t RqlTimeKind;
enum {
  RQL_TIME_NONE = 0,
  RQL_TIME_PLAIN = 1, /* Seconds from some instant that has no date. */
  RQL_TIME_LOCAL = 2, /* A date and time in an unknown zone, counted from 1970 as if that zone were UTC. */
  RQL_TIME_ZONED = 3  /* A Unix time. */
};

typedef struct RqlTime {
  int64_t seconds;
  int64_t nanoseconds; /* From 0 to 999,999,999. They are added to `seconds`, even if those are negative. */
  RqlTimeKind kind;
  int32_t utc_offset; /* The seconds by which a zoned time's own clock is ahead of UTC. */
} RqlTime;

/* Records that follow each other without a pause, from `index` up to the next stretch. */
typedef struct RqlStretch {
  int64_t index;
  RqlTime time; /* That of the record at `index`. */
} RqlStretch;

/* The most bytes that a time takes in ISO 8601. */
enum { RQL_TIME_TEXT_BYTES = 48 };

#endif
