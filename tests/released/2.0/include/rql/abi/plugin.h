/* A plugin's one exported symbol and the descriptor that it returns. */
#ifndef RQL_ABI_PLUGIN_H
#define RQL_ABI_PLUGIN_H

#include <rql/abi/base.h>

/* Rises whenever a slot is appended to the host's table, or a member to a struct whose `size` the host sets. */
#define RQL_TABLE_VERSION 3

/* Rises whenever a kind, a key or a type is added. */
#define RQL_VOCABULARY_LEVEL 3

struct RqlPass;
struct RqlFunction;
struct RqlSource;
struct RqlWriter;

/* Everything that it points to must stay valid for good: a library is never unloaded. */
typedef struct RqlPlugin {
  size_t size; /* sizeof(RqlPlugin) */
  uint32_t table_version;
  uint32_t vocabulary_level;
  const char* failure; /* Why the plugin could not start; NULL if it did. */
  const struct RqlPass* pass;
  const struct RqlFunction* const* functions; /* Ends with NULL. */
  const struct RqlSource* source;

  const struct RqlWriter* writer;
  const char* version; /* The author's own, as in "1.2.0", which is recorded with each stored result; may be NULL. */

  /* From table version 3: any number of each, besides the one above. A list ends with NULL, and may itself be NULL. */
  const struct RqlPass* const* passes;
  const struct RqlSource* const* sources;
  const struct RqlWriter* const* writers;
} RqlPlugin;

/* The first three members of every descriptor. */
#define RQL_PLUGIN_HEADER sizeof(RqlPlugin), RQL_TABLE_VERSION, RQL_VOCABULARY_LEVEL

#ifdef __cplusplus
#define RQL_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define RQL_EXPORT __attribute__((visibility("default")))
#endif

/* A plugin defines: RQL_EXPORT const RqlPlugin* rql_plugin(void) */
typedef const RqlPlugin* (*RqlEntryPoint)(void);

#endif
