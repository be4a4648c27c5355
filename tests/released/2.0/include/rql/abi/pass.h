/* The C interface of passes: a table of host functions over an opaque plan. */
#ifndef RQL_ABI_PASS_H
#define RQL_ABI_PASS_H

#include <rql/abi/facts.h>
#include <rql/abi/value.h>

/* One run of one pass over one plan. Only its own thread may use it. From table version 3, other
 * threads may be running the same pass over other plans. */
typedef struct RqlPlan RqlPlan;

typedef uint32_t RqlKind;
enum {
#define RQL_KIND(NAME, name, number) RQL_KIND_##NAME = (number),
#include <rql/abi/kinds.def>
#undef RQL_KIND
};

typedef uint32_t RqlKey;
enum {
#define RQL_KEY(NAME, name, number, role) RQL_KEY_##NAME = (number),
#include <rql/abi/keys.def>
#undef RQL_KEY
};

typedef uint32_t RqlRole;
enum { RQL_ROLE_SEMANTIC = 1, RQL_ROLE_ANNOTATION = 2 };

typedef uint32_t RqlAggregate;
enum { RQL_AGGREGATE_MIN = 1, RQL_AGGREGATE_MAX = 2, RQL_AGGREGATE_AVG = 3, RQL_AGGREGATE_SUM = 4 };

typedef uint32_t RqlProfile;
enum {
  RQL_PROFILE_DEFAULT = 1,
  RQL_PROFILE_MEMORY = 2,
  RQL_PROFILE_DIRECT = 3,
  RQL_PROFILE_POSIX = 4,
  RQL_PROFILE_POSIXSHD = 5,
  RQL_PROFILE_GENERIC = 6
};

/* RQL_HELP adds a line of advice to the message before it. RQL_REMARK says what an optimisation did or why it did not,
 * and is shown only to a user who asks. */
typedef uint32_t RqlSeverity;
enum { RQL_ERROR = 1, RQL_WARNING = 2, RQL_NOTE = 3, RQL_HELP = 4, RQL_REMARK = 5 };

/* A static type. `length` is the width of a STRING and 0 otherwise. If there is no type, `refusal` says why. */
typedef struct RqlShape {
  RqlType type;
  int64_t length;
  RqlText refusal;
} RqlShape;

/* What a pass may know of a function. Bit n of `arities` is set if it can take n arguments. */
typedef struct RqlCallee {
  RqlText name;
  uint64_t arities;
  uint32_t takes_width;
  uint32_t found;
} RqlCallee;

/* How a function is called. */
typedef struct RqlCallForm {
  RqlKind kind;         /* Of the nodes that call it; 0 if there is no such function. */
  uint32_t takes_index; /* Whether a call has a `record_index` before the query's arguments. */
  uint32_t takes_settings;
  size_t parameters; /* If it does, they follow so many of the query's arguments. */
  RqlText arguments; /* For people, as in "x, hz, order = 4"; may be empty. */
} RqlCallForm;

/* A fraction in lowest terms that may be too large for an attribute. */
typedef struct RqlRatio {
  int64_t numerator;
  int64_t denominator;
} RqlRatio;

/* Record n of a FROM reads an operand's records from floor((n p + oldest) / q) to floor((n p + newest) / q). It exists
 * if they do from floor((n p + needed) / q) on; near the start it does without any that are older. */
typedef struct RqlReach {
  int64_t p;
  int64_t q;
  int64_t oldest;
  int64_t newest;
  int64_t needed;
} RqlReach;

/* Neighbouring slots of a record. */
typedef struct RqlSlots {
  int64_t first;
  int64_t count;
} RqlSlots;

/* Where a stream that a query names in FROM lies in its input record. */
typedef struct RqlBlock {
  RqlNode stream;
  int64_t offset;
  int64_t span; /* -1 where an operator over a sum has mixed its slots with others. */
  int64_t mentions;
  /* Where the stream's field names point, if that is not to `offset`; otherwise -1. There are two such cases. If a #
   * that is an operand of the outermost operator has its field names, this is where that # starts. If an operator makes
   * new slots of its leftmost mention, as spectrum and mix do, this is where its first plain mention starts. */
  int64_t named_offset;
  uint32_t interleaved; /* Whether any mention lies under a #. */
} RqlBlock;

/* What a name in a pattern stands for. A match gives nodes. A replacement also takes numbers and text. */
typedef struct RqlBinding {
  RqlText name;
  RqlValue value;
} RqlBinding;

/* The lists of numbered words. */
typedef uint32_t RqlWords;
enum { RQL_WORDS_KINDS = 1, RQL_WORDS_KEYS = 2, RQL_WORDS_TYPES = 3, RQL_WORDS_AGGREGATES = 4 };

/* The host's table. Slots are only ever appended.
 *
 * Nodes form trees. A new node floats until it is put into the plan; what still floats when the pass returns is erased.
 * Wherever a node that already has a parent is handed in, the host uses a copy, so no edit leaves a hole elsewhere. */
typedef struct RqlHost {
  /* Reading. */
  RqlStatus (*root)(RqlPlan*, RqlNode* list);
  RqlStatus (*kind)(RqlPlan*, RqlNode, RqlKind* kind);
  RqlStatus (*parent)(RqlPlan*, RqlNode, RqlNode* parent, size_t* position);
  /* The stream or directive that a node is, or lies in; 0 if it floats. */
  RqlStatus (*owner)(RqlPlan*, RqlNode, RqlNode* owner);
  /* `operand` is 0 if `index` is not below `count`. */
  RqlStatus (*operand)(RqlPlan*, RqlNode, size_t index, RqlNode* operand, size_t* count);
  /* A tree's nodes of one kind, or of all if that is 0, each after its operands. The list lasts until the next walk. */
  RqlStatus (*walk)(RqlPlan*, RqlNode top, RqlKind, const RqlNode** nodes, size_t* count);
  RqlStatus (*get)(RqlPlan*, RqlNode, RqlKey, RqlValue* value);
  RqlStatus (*find)(RqlPlan*, RqlText name, RqlNode* stream);
  /* The stream that a node's `stream` attribute names, or 0. */
  RqlStatus (*referent)(RqlPlan*, RqlNode, RqlNode* stream);
  /* One of the `read` nodes in the plan that name this stream, in no particular order; 0 past the last. */
  RqlStatus (*user)(RqlPlan*, RqlNode stream, size_t index, RqlNode* read);
  /* Both cover kinds, operands and every semantic attribute, whether or not the plugin knows it. */
  RqlStatus (*equal)(RqlPlan*, RqlNode, RqlNode, uint32_t* equal);
  RqlStatus (*hash)(RqlPlan*, RqlNode, uint64_t* hash);

  /* Editing. */
  /* The key of a plugin's own attribute. Its name must hold a dot, as in "site.budget". */
  RqlStatus (*key)(RqlPlan*, RqlText name, RqlRole, RqlKey* key);
  /* The new node takes its source location from `at`, or if that is 0 from the place where it is put. */
  RqlStatus (*create)(RqlPlan*, RqlKind, RqlNode at, const RqlNode* operands, size_t count, RqlNode* node);
  RqlStatus (*clone)(RqlPlan*, RqlNode, RqlNode* copy);
  /* RQL_VALUE_NONE removes the attribute. */
  RqlStatus (*set)(RqlPlan*, RqlNode, RqlKey, const RqlValue* value);
  RqlStatus (*append)(RqlPlan*, RqlNode parent, RqlNode operand, RqlNode* appended);
  /* Operands that the node already has are moved, not copied, and those left out are erased. */
  RqlStatus (*set_operands)(RqlPlan*, RqlNode, const RqlNode* operands, size_t count);
  /* Erases `old`. A replacement from within `old` is moved up, not copied. It takes over the attributes of `old` that
   * the pass does not know: those of a plugin's own for whose key it has not asked. */
  RqlStatus (*replace)(RqlPlan*, RqlNode old, RqlNode replacement, RqlNode* placed);
  RqlStatus (*erase)(RqlPlan*, RqlNode);
  /* Reports an error at `at` unless the plan's size budget has room for so many more nodes. */
  RqlStatus (*reserve)(RqlPlan*, RqlNode at, uint64_t nodes);

  /* Facts that compiler and engine must agree on. A record is a stream's output, or what a split FROM yields. */
  RqlStatus (*record_width)(RqlPlan*, RqlNode record, int64_t* slots);
  RqlStatus (*slot_shape)(RqlPlan*, RqlNode record, int64_t slot, RqlShape* shape);
  /* One step of typing: the shape of an expression node whose operands have the given shapes. */
  RqlStatus (*result_shape)(RqlPlan*, RqlNode, const RqlShape* operands, size_t count, RqlShape* shape);
  /* A floating constant with the value of an operation on constants; 0 if that is NULL or the node is anything else. */
  RqlStatus (*evaluate)(RqlPlan*, RqlNode, RqlNode* constant);
  /* Looks a function up by name or alias, in any case. If none is found, `name` is the nearest spelling or empty. */
  RqlStatus (*callee)(RqlPlan*, RqlText name, RqlCallee* callee);

  /* The deployment and the user. */
  RqlStatus (*option)(RqlPlan*, RqlText name, RqlValue* value);
  /* A switch that the manifest does not mention is on. */
  RqlStatus (*switch_is_on)(RqlPlan*, RqlText name, uint32_t* on);
  /* `at` may be 0. An error fails the compilation once the pass returns. */
  RqlStatus (*diagnose)(RqlPlan*, RqlSeverity, RqlNode at, RqlText message);
  /* Reports a fault of the pass itself rather than of the plan. Always gives RQL_STOP. */
  RqlStatus (*fail)(RqlPlan*, RqlText reason);

  /* From table version 2. The definitions of the stream operators, for a split FROM. */
  /* Needs its operands' intervals and widths. The numerator is 0 if it has no interval. */
  RqlStatus (*from_interval)(RqlPlan*, RqlNode from, RqlRatio* interval);
  /* Needs the same. If the FROM is a stream's, the aggregates in that stream's list count too. */
  RqlStatus (*reach)(RqlPlan*, RqlNode from, size_t operand, RqlReach* reach);
  /* The slots of one operand from which a slot of the FROM's record may come; perhaps none. */
  RqlStatus (*slot_source)(RqlPlan*, RqlNode from, int64_t slot, size_t operand, RqlSlots* slots);
  RqlStatus (*field_at)(RqlPlan*, RqlNode stream, int64_t slot, RqlNode* field);
  /* One for each stream in the FROM as it was written, from left to right. The list lasts until the next such call. */
  RqlStatus (*blocks)(RqlPlan*, RqlNode query, const RqlBlock** blocks, size_t* count, int64_t* width);
  /* Has each `operator_call` in a FROM, split or not, check its settings, and records its facts on the node. The
   * streams in it need their intervals and widths. If an operator refuses, that is reported as an error. */
  RqlStatus (*prepare_operators)(RqlPlan*, RqlNode from, uint32_t* accepted);
  RqlStatus (*substrate_name)(RqlPlan*, RqlNode from, RqlText* name);
  RqlStatus (*substrate_profile)(RqlPlan*, RqlProfile* profile);

  /* Extending the language. After a pass that uses `parse` or `add_helper`, the host runs the earlier passes that
   * every plan needs again, so that what it made catches up with the rest. */
  /* A floating expression, as a query would give it. */
  RqlStatus (*parse)(RqlPlan*, RqlText text, RqlNode* expression);
  /* Adds a substrate with a name of its own that is kept in memory: SELECT expression, ... FROM from. With no
   * expressions, the list is a star. Messages about it are shown at `at`, with the name of the query that holds that.
   */
  RqlStatus (*add_helper)(RqlPlan*, RqlNode at, RqlNode from, const RqlNode* expressions, size_t count,
                          RqlNode* stream);
  /* Whether a pass that is still to run expands the calls of this name. */
  RqlStatus (*is_expanded)(RqlPlan*, RqlText name, uint32_t* expanded);
  /* The roles, as bits, of this node's attributes that the pass does not know. */
  RqlStatus (*unknown_roles)(RqlPlan*, RqlNode, RqlRole* roles);

  /* The forms of function. */
  RqlStatus (*form)(RqlPlan*, RqlText name, RqlCallForm* form);
  /* Makes an expression node one of another kind, with the same operands and attributes. */
  RqlStatus (*set_kind)(RqlPlan*, RqlNode, RqlKind);
  /* Has the function of a call in an expression check its settings, for operands of the given shapes. The call's stream
   * needs its interval. If the function refuses, that is reported as an error. */
  RqlStatus (*check_call)(RqlPlan*, RqlNode call, const RqlShape* operands, size_t count, uint32_t* accepted);

  /* From table version 3. */
  /* Adds a column that computes an operation, with the type and the slots that this gives. It takes its interval, its
   * stream and its place in the query from the column `like`. The host puts it in order once the pass returns. */
  RqlStatus (*add_column)(RqlPlan*, RqlNode like, RqlNode operation, RqlNode* column);
  /* What the function of a call in an expression or a column states; nothing for any other node, or a call that is
   * refused. Among streams the call needs its settings read and its stream's interval, and is taken to be over DOUBLEs.
   * The facts last until the pass returns. */
  RqlStatus (*facts)(RqlPlan*, RqlNode call, const RqlFacts** facts);
  /* Whether the function of a call in a column takes all the slots of a wide column at once. */
  RqlStatus (*takes_all_slots)(RqlPlan*, RqlNode call, uint32_t* takes);
  /* The names of a function's results, ending with NULL. The list is itself NULL unless it has several. */
  RqlStatus (*results)(RqlPlan*, RqlText name, const char* const** names);

  /* A pattern is an expression as a query would give it, in which each name stands for any expression or width. One
   * that is not well formed ends the pass with a message that points into it. */
  /* The nodes that may match, now or once their operands are rewritten, each after its operands. The list lasts until
   * the next walk. */
  RqlStatus (*candidates)(RqlPlan*, RqlText pattern, const RqlNode** nodes, size_t* count);
  /* A node that has been erased matches nothing. The list lasts until the next match, and its names as long as any
   * text. */
  RqlStatus (*match)(RqlPlan*, RqlNode, RqlText pattern, const RqlBinding** found, size_t* count, uint32_t* matched);
  /* As `replace`, with what a pattern says when its names stand for these. Among streams the host then resolves it as
   * after `parse`. Among columns it keeps the type of `old`, and the columns that only `old` needed are erased. */
  RqlStatus (*rewrite)(RqlPlan*, RqlNode old, RqlText pattern, const RqlBinding* names, size_t count, RqlNode* placed);
  /* For wrappers that cannot include kinds.def: the first standard word whose number is at least `*number`, which it
   * sets. `name` is empty if there is none. */
  RqlStatus (*word)(RqlPlan*, RqlWords, uint32_t* number, RqlText* name);

  /* Replaces the stream's like fields by a field for each slot. An existing handle belongs to the first. */
  RqlStatus (*spell_out)(RqlPlan*, RqlNode stream);
  /* As `clone`, for a part of a definition. A message about the copy shows `call`, and then the place in the body. */
  RqlStatus (*clone_for)(RqlPlan*, RqlNode, RqlNode call, RqlNode* copy);
} RqlHost;

/* A call that a pass replaces by other expressions. No function of its name has to exist. */
typedef struct RqlMacro {
  size_t size; /* sizeof(RqlMacro) */
  const char* name;
  size_t arity; /* A name may be declared with several. */
  const char* summary;
  uint32_t takes_width; /* Whether it must be written f(x : N). */
} RqlMacro;

/* Lists end with NULL, and an empty one may itself be NULL. */
typedef struct RqlPass {
  size_t size; /* sizeof(RqlPass) */
  const char* name;
  const char* summary;
  const char* const* needs; /* Properties of the plan, by name. */
  const char* const* establishes;
  const char* const* invalidates;
  const char* after;  /* Where the pass goes if nothing else says: after this pass, */
  const char* before; /* or before this one, or with neither at the first place where its needs are met. */
  const RqlOption* const* options;
  RqlStatus (*run)(const RqlHost*, RqlPlan*);

  /* The vocabulary level that its author considered; 0 stands for 1. Write it as a number, so that recompiling does not
   * raise it. On a plan with newer vocabulary the pass runs and reports, but its edits are dropped. */
  uint32_t level;
  /* Whether its rewrites may change the last bits of floating results. */
  uint32_t inexact;
  const RqlMacro* const* macros;
  /* The attributes that it reads from WITH clauses. Each has a dot in its name, and no fallback. */
  const RqlOption* const* attributes;

  /* If it is inexact, how far a floating result may move, relative to the scale of its field; 0 stands for 1e-6. */
  double tolerance;
  /* Whether it knows like fields, which kinds.def describes. Otherwise the host spells them all out before it runs. */
  uint32_t takes_like_fields;
} RqlPass;

#endif
