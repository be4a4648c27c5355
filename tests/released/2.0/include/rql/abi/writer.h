/* The C interface of writers, which export a stream to a file. Since table version 2. */
#ifndef RQL_ABI_WRITER_H
#define RQL_ABI_WRITER_H

#include <rql/abi/axis.h>
#include <rql/abi/source.h>

/* The host's side of an export. What it points to lasts until `close`, but each call of the writer may be given
 * another copy: call its functions only through the one that this call was given. */
typedef struct RqlExport RqlExport;
struct RqlExport {
  size_t size; /* sizeof(RqlExport) in the host */
  /* The file that the user named. It is there for its extension: do not open it. */
  const char* destination;
  /* An empty file, which takes the destination's place if `finish` succeeds. Either open this or use `append`.
   * Only a bundled writer is ever asked to print, and then both of these are "". */
  const char* path;
  /* A RATIONAL is two 32-bit terms, the numerator first. */
  const RqlSlot* slots;
  size_t slot_count;
  /* The time of a record is its index times this many seconds. It is 0 only for a bundled writer, which is to print
   * or draw an artifact that does not tell it. */
  RqlFraction interval;
  uint32_t wants_time;  /* The user asked for the times, with --time. */
  uint32_t is_filtered; /* Some records may be left out, by a condition. */
  /* An option's value, from the command line or its default. */
  RqlValue (*option)(RqlExport*, RqlText name);
  /* Adds bytes to the end of the file. */
  RqlStatus (*append)(RqlExport*, RqlText bytes);
  /* Says what the file cannot hold. The same words are shown only once. Lines after the first are advice. */
  RqlStatus (*warn)(RqlExport*, RqlText message);
  /* Ends the run, and leaves the destination as it was. Always gives RQL_STOP. */
  RqlStatus (*fail)(RqlExport*, RqlText message);

  /* Since table version 3. */
  /* Whether the records have dates. Only then may the next two be called, and only once it has been given some. */
  uint32_t has_clock;
  /* When the record at an index was taken, which is true across the pauses of a recording. */
  RqlStatus (*clock)(RqlExport*, int64_t index, RqlTime* time);
  /* The same in ISO 8601, of one length throughout. `text` has room for RQL_TIME_TEXT_BYTES, and gets no terminator. */
  RqlStatus (*clock_text)(RqlExport*, int64_t index, char* text, size_t* size);
  const char* stream; /* Its name. */
  /* The index of the first record, and the one after the last, or -1. They serve for layout, and may be wrong. */
  int64_t first_index;
  int64_t end_index;
  const RqlAxis* axis; /* NULL if the slots lie along none. */
  /* Some of the first records, for layout. They will come again. It is NULL but in `open`, and may be there too. */
  const struct RqlRows* sample;
  /* The first index above `index` whose time may not follow from the one before it, or -1 if none is known yet. It may
   * be called when `clock` may. */
  RqlStatus (*next_stretch)(RqlExport*, int64_t index, int64_t* next);
};

/* Some records, in the order of their indices. Slots lie one after another, little-endian and without padding. */
typedef struct RqlRows {
  size_t size;  /* sizeof(RqlRows) in the host */
  size_t count; /* At least 1. */
  const int64_t* indices;
  const void* bytes;    /* A NULL is zero, or 0/1. A short STRING ends with zeros. */
  const uint8_t* valid; /* A byte for each slot, record by record, 0 for NULL. It is NULL if no slot is. */
} RqlRows;

typedef struct RqlWriter {
  size_t size; /* sizeof(RqlWriter) */
  const char* name;
  const char* summary;
  const char* const* extensions; /* As in ".csv". Ends with NULL. */
  /* Ends with NULL. One whose default is "" may be left out, and then has no value. */
  const RqlOption* const* options;
  /* `close` is called once for each `open` that gave RQL_OK. `finish` comes before it, unless the export has failed. */
  RqlStatus (*open)(RqlExport*, void** writer);
  RqlStatus (*write)(RqlExport*, void* writer, const RqlRows*);
  RqlStatus (*finish)(RqlExport*, void* writer);
  void (*close)(void* writer);
  /* Whether `write` only appends, and does so whatever came before. It is then called on several threads at once, in
   * any order, and the host puts the bytes in order. Otherwise the calls come one at a time, in order. */
  uint32_t is_parallel;
} RqlWriter;

#endif
