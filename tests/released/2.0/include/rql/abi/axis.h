/* What the slots of a record stand for, as those of a spectrum stand for frequencies. Since table version 3. */
#ifndef RQL_ABI_AXIS_H
#define RQL_ABI_AXIS_H

#include <rql/abi/facts.h>

/* A record has all the slots of its first channel, then those of the second, and so on. */
typedef struct RqlAxis {
  size_t size;      /* sizeof(RqlAxis) on the side that allocates it */
  const char* unit; /* As in "Hz"; "" for plain numbers. */
  /* Slot k of a channel is at start + k * step, unless `positions` lists them all. */
  double start;
  double step;
  RqlNumbers positions;
  size_t channels;
  /* One for each channel, or NULL. Only the host gives names. */
  const char* const* channel_names;
} RqlAxis;

#endif
