/* Compiles only if every kind and key of a kept release, whose folder is on the include path, has its number still. */
#include <rql/abi/pass.h>

#define RQL_KIND(NAME, name, number) _Static_assert(RQL_KIND_##NAME == (number), #name " was renumbered");
#include <include/rql/abi/kinds.def>

#define RQL_KEY(NAME, name, number, role) _Static_assert(RQL_KEY_##NAME == (number), #name " was renumbered");
#include <include/rql/abi/keys.def>
