/* A pass from a time when the table ended after `erase`, and which has no header of ours: it removes every rule. */
#include <stddef.h>
#include <stdint.h>

typedef void (*Unused)(void);

typedef struct {
  int32_t (*root)(void*, uint64_t*);
  Unused before_walk[4];
  int32_t (*walk)(void*, uint64_t, uint32_t, const uint64_t**, size_t*);
  Unused before_erase[13];
  int32_t (*erase)(void*, uint64_t);
} Table;

static int32_t run(const Table* host, void* plan) {
  enum { rule = 8 };
  uint64_t root;
  const uint64_t* rules;
  size_t count;
  if (host->root(plan, &root) != 0 || host->walk(plan, root, rule, &rules, &count) != 0) return 1;
  for (size_t i = 0; i < count; ++i)
    if (host->erase(plan, rules[i]) != 0) return 1;
  return 0;
}

static const struct {
  size_t size;
  const char* name;
  const void* unused[7];
  int32_t (*run)(const Table*, void*);
} pass = {sizeof pass, "removeRules", {NULL}, run};

static const struct {
  size_t size;
  uint32_t table_version;
  uint32_t vocabulary_level;
  const void* failure;
  const void* pass;
  const void* functions;
  const void* source;
} plugin = {sizeof plugin, TABLE_VERSION, 1, NULL, &pass, NULL, NULL};

__attribute__((visibility("default"))) const void* rql_plugin(void) { return &plugin; }
