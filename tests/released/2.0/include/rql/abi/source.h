/* The C interface of source readers. One file may be open several times at once, each used by one thread at a time. */
#ifndef RQL_ABI_SOURCE_H
#define RQL_ABI_SOURCE_H

#include <rql/abi/clock.h>
#include <rql/abi/value.h>

/* One value of a record. An array `a` of two or more is the slots a_0, a_1 and so on. A reader is
 * never given a RATIONAL. */
typedef struct RqlSlot {
  RqlText name;
  RqlType type;
  size_t length; /* The width of a STRING, and 0 for a number. */
} RqlSlot;

/* What is wrong, and where. Lines of `message` after the first are advice. Where advice to a reader's user says
 * "WITH (name = value)", the host adds the options that the declaration has already. */
typedef struct RqlProblem {
  RqlText message;
  RqlText file; /* Empty for the file that was opened. */
  int64_t line; /* From 1, as is the column; 0 if there is none. */
  int64_t column;
} RqlProblem;

/* The host's side of an open file, valid until it is closed. Call it only from the thread that the host called. */
typedef struct RqlRequest RqlRequest;
struct RqlRequest {
  size_t size; /* sizeof(RqlRequest) in the host */
  const char* path;
  /* What the query declares. There are none if the host only wants the header, to write a declaration. */
  const RqlSlot* slots;
  size_t slot_count;
  /* Reports a value that cannot be read. On RQL_OK the user wants to go on, so make it NULL. */
  RqlStatus (*bad_value)(RqlRequest*, const RqlProblem*);
  /* Ends the run. Always gives RQL_STOP. */
  RqlStatus (*fail)(RqlRequest*, const RqlProblem*);

  /* Since table version 2. */
  /* The declared seconds between records. The numerator is 0 if nothing is declared. */
  RqlFraction interval;
  /* How many threads the reader may keep busy. With 1 it starts none. */
  size_t threads;
  /* An option's value, from the declaration's WITH clause or its default. Text lasts until the file is closed. */
  RqlValue (*option)(RqlRequest*, RqlText name);
  /* These tell the user something, and the run goes on: a warning of a likely mistake, or a note of what was done. */
  RqlStatus (*warn)(RqlRequest*, const RqlProblem*);
  RqlStatus (*note)(RqlRequest*, const RqlProblem*);
  /* NULL unless the source is live and the reader `reads_lines`. Takes bytes that have arrived, and never waits. Gives
   * their number, 0 at the end, or -1 if there are none yet. */
  int64_t (*receive)(RqlRequest*, void* bytes, size_t room);

  /* Since table version 3. */
  /* Says that a live sender paused for an unknown time before this record, which `read` has yet to give. */
  void (*begin_stretch)(RqlRequest*, int64_t record);
  /* For each slot, its position in its array, or -1 if it is a field by itself. */
  const int64_t* elements;
  /* NULL, or the state of another reader of this source, for `open` to take over what that has found out. It is the
   * one that counts the records, perhaps in another thread just now, or the one that read a live source up to here. */
  const void* earlier;
  /* Gives the line of text that is to be shown with the next problem, and the bytes of it to underline. */
  void (*quote)(RqlRequest*, RqlText line, size_t mark_start, size_t mark_size);
};

/* What a file says of itself. The host refuses a declaration with another interval or number of slots. */
typedef struct RqlHeader {
  size_t size; /* sizeof(RqlHeader) in the host */
  /* The slots that `read` would fill, with the names and types that suit them best; valid until the file is closed. */
  const RqlSlot* slots;
  size_t slot_count;
  /* Seconds between records. The numerator stays 0 if the file does not say. */
  int64_t interval_numerator;
  int64_t interval_denominator;
  int64_t records; /* Stays -1 if only reading the file would tell. */
  /* The paths of any other files that are read, so that no output replaces one. Ends with NULL, and lasts as `slots`.
   */
  const char* const* other_files;

  /* Since table version 2. Both are for writing declarations, and last as `slots`. */
  /* The options that give these slots and this interval, as between the brackets of WITH; NULL if none is needed. */
  const char* with;
  /* One more declaration, for what this one cannot hold, such as signals of another rate. The reader sets its size. */
  const struct RqlHeader* next;

  /* Since table version 3. */
  /* When the first record was taken, or RQL_TIME_NONE. A live source's `read` may set it, anew for each stretch. */
  RqlTime start;
  /* The index that the first record had in the stream that was stored. `seek` and `records` still count from 0. */
  int64_t first_index;
  /* The stretches that follow a pause in the recording, in order, by such indices. They last as `slots`. */
  const RqlStretch* stretches;
  size_t stretch_count;
} RqlHeader;

/* Room for records in the declared types. Slots lie one after another, little-endian and without padding. */
typedef struct RqlRecords {
  size_t size; /* sizeof(RqlRecords) in the host */
  size_t capacity;
  void* bytes;    /* All zero to begin with, which is how a NULL and the end of a short STRING stay. */
  uint8_t* valid; /* A byte for each slot, record by record. All 1 to begin with; 0 marks a NULL. */
  size_t count;   /* How many the reader wrote. It is 0 only at the end, or once `receive` has given -1. */

  /* Since table version 3. */
  /* A live reader may leave here, until its next call, the bytes that it has received and not yet made into records.
   * If the plan is replaced, the next plan's reader receives them. */
  RqlText unused;
} RqlRecords;

/* How far the records of a file have been counted. */
typedef struct RqlCount {
  size_t size;       /* sizeof(RqlCount) in the host */
  int64_t records;   /* So many can be read. */
  int64_t likely;    /* A guess at the records in the whole file. Once final it is exact, with any unfinished one. */
  uint32_t is_final; /* Whether there are no more. */
} RqlCount;

typedef struct RqlSource {
  size_t size; /* sizeof(RqlSource) */
  const char* name;
  const char* summary;
  const char* const* extensions; /* As in ".csv". Ends with NULL. */
  /* `close` is called once for each `open` that gave RQL_OK. */
  RqlStatus (*open)(RqlRequest*, RqlHeader*, void** reader);
  RqlStatus (*read)(RqlRequest*, void* reader, RqlRecords*);
  /* May be NULL. Called only with an index below the number of records that the header or `count` gave. */
  RqlStatus (*seek)(RqlRequest*, void* reader, int64_t record);
  void (*close)(void* reader);

  /* Since table version 2. */
  /* What WITH may give. Ends with NULL. One whose default is "" may be left out, and then has no value. */
  const RqlOption* const* options;
  /* Whether the format is lines of text, which the reader can take from `receive` when the source is a port or a FIFO.
   * Then `open` gives the declared slots without reading, and `read` gives each record as soon as its line is whole. */
  uint32_t reads_lines;

  /* Since table version 3. */
  /* May be NULL. For a format with `seek` whose records are quicker to count than to read: counts on to at least
   * `wanted`, or to the end. One reader then only counts, and each thread reads through another. A bad value that is
   * reported here is a fault in how the file ends, and is held back until the run is over. */
  RqlStatus (*count)(RqlRequest*, void* reader, int64_t wanted, RqlCount*);
} RqlSource;

#endif
