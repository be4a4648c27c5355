/* A pass that does nothing. The build defines its NAME and any of NEEDS, ESTABLISHES, INVALIDATES, AFTER and BEFORE. */
#include <rql/abi/pass.h>
#include <rql/abi/plugin.h>

static RqlStatus run(const RqlHost* host, RqlPlan* plan) {
  RqlNode root;
  return host->root(plan, &root);
}

static const RqlPass pass = {
    .size = sizeof(RqlPass),
    .name = NAME,
#ifdef NEEDS
    .needs = (const char* const[]){NEEDS, NULL},
#endif
#ifdef ESTABLISHES
    .establishes = (const char* const[]){ESTABLISHES, NULL},
#endif
#ifdef INVALIDATES
    .invalidates = (const char* const[]){INVALIDATES, NULL},
#endif
#ifdef AFTER
    .after = AFTER,
#endif
#ifdef BEFORE
    .before = BEFORE,
#endif
    .run = run,
};

RQL_EXPORT const RqlPlugin* rql_plugin(void) {
  static const RqlPlugin plugin = {RQL_PLUGIN_HEADER, .pass = &pass};
  return &plugin;
}
