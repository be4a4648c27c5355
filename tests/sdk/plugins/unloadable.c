/* A library that the loader must refuse, for the one fault that the build defines. */
#include <rql/abi/pass.h>
#include <rql/abi/plugin.h>

#ifdef NO_ENTRY
#define rql_plugin some_other_name
#endif

static RqlStatus run(const RqlHost* host, RqlPlan* plan) {
#ifdef IMPORTS
  extern void provided_by_nobody(void);
  provided_by_nobody();
#endif
  return host->fail(plan, (RqlText){"it was loaded", 13});
}

static RqlPass pass = {.size = sizeof(RqlPass), .name = "unloadable", .run = run};
static RqlPlugin plugin = {RQL_PLUGIN_HEADER, .pass = &pass};

RQL_EXPORT const RqlPlugin* rql_plugin(void) {
  const RqlPlugin* given = &plugin;
#if defined(NO_DESCRIPTOR)
  given = NULL;
#elif defined(SHORT_DESCRIPTOR)
  plugin.size = 8;
#elif defined(SHORT_PASS)
  pass.size = 8;
#elif defined(NEWER_TABLE)
  plugin.table_version = 1000;
#elif defined(NEWER_VOCABULARY)
  plugin.vocabulary_level = 1000;
#elif defined(EMPTY)
  plugin.pass = NULL;
#elif defined(NAMELESS)
  pass.name = NULL;
#endif
  return given;
}
