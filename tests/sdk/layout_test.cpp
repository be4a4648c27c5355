// Pins the C interface's layout on 64-bit targets. Lines may be added here, and none may ever change.
#include <cstddef>

#include <rql/abi/function.h>
#include <rql/abi/pass.h>
#include <rql/abi/plugin.h>
#include <rql/abi/source.h>
#include <rql/abi/writer.h>

#define PIN(Struct, member, offset) static_assert(offsetof(Struct, member) == (offset))

// A struct whose size is pinned has no `size` member, so it can never grow.

static_assert(sizeof(RqlText) == 16);
PIN(RqlText, data, 0);
PIN(RqlText, size, 8);

PIN(RqlPlugin, size, 0);
PIN(RqlPlugin, table_version, 8);
PIN(RqlPlugin, vocabulary_level, 12);
PIN(RqlPlugin, failure, 16);
PIN(RqlPlugin, pass, 24);
PIN(RqlPlugin, functions, 32);
PIN(RqlPlugin, source, 40);
PIN(RqlPlugin, writer, 48);
PIN(RqlPlugin, version, 56);
PIN(RqlPlugin, passes, 64);
PIN(RqlPlugin, sources, 72);
PIN(RqlPlugin, writers, 80);

static_assert(sizeof(RqlFraction) == 8);
PIN(RqlFraction, numerator, 0);
PIN(RqlFraction, denominator, 4);

static_assert(sizeof(RqlValue) == 24);
PIN(RqlValue, type, 0);
PIN(RqlValue, as, 8);

static_assert(sizeof(RqlShape) == 32);
PIN(RqlShape, type, 0);
PIN(RqlShape, length, 8);
PIN(RqlShape, refusal, 16);

static_assert(sizeof(RqlCallee) == 32);
PIN(RqlCallee, name, 0);
PIN(RqlCallee, arities, 16);
PIN(RqlCallee, takes_width, 24);
PIN(RqlCallee, found, 28);

PIN(RqlHost, root, 0);
PIN(RqlHost, kind, 8);
PIN(RqlHost, parent, 16);
PIN(RqlHost, owner, 24);
PIN(RqlHost, operand, 32);
PIN(RqlHost, walk, 40);
PIN(RqlHost, get, 48);
PIN(RqlHost, find, 56);
PIN(RqlHost, referent, 64);
PIN(RqlHost, user, 72);
PIN(RqlHost, equal, 80);
PIN(RqlHost, hash, 88);
PIN(RqlHost, key, 96);
PIN(RqlHost, create, 104);
PIN(RqlHost, clone, 112);
PIN(RqlHost, set, 120);
PIN(RqlHost, append, 128);
PIN(RqlHost, set_operands, 136);
PIN(RqlHost, replace, 144);
PIN(RqlHost, erase, 152);
PIN(RqlHost, reserve, 160);
PIN(RqlHost, record_width, 168);
PIN(RqlHost, slot_shape, 176);
PIN(RqlHost, result_shape, 184);
PIN(RqlHost, evaluate, 192);
PIN(RqlHost, callee, 200);
PIN(RqlHost, option, 208);
PIN(RqlHost, switch_is_on, 216);
PIN(RqlHost, diagnose, 224);
PIN(RqlHost, fail, 232);
PIN(RqlHost, from_interval, 240);
PIN(RqlHost, reach, 248);
PIN(RqlHost, slot_source, 256);
PIN(RqlHost, field_at, 264);
PIN(RqlHost, blocks, 272);
PIN(RqlHost, prepare_operators, 280);
PIN(RqlHost, substrate_name, 288);
PIN(RqlHost, substrate_profile, 296);
PIN(RqlHost, parse, 304);
PIN(RqlHost, add_helper, 312);
PIN(RqlHost, is_expanded, 320);
PIN(RqlHost, unknown_roles, 328);
PIN(RqlHost, form, 336);
PIN(RqlHost, set_kind, 344);
PIN(RqlHost, check_call, 352);

static_assert(sizeof(RqlRatio) == 16);
PIN(RqlRatio, denominator, 8);

static_assert(sizeof(RqlReach) == 40);
PIN(RqlReach, q, 8);
PIN(RqlReach, oldest, 16);
PIN(RqlReach, newest, 24);
PIN(RqlReach, needed, 32);

static_assert(sizeof(RqlSlots) == 16);
PIN(RqlSlots, count, 8);

static_assert(sizeof(RqlBlock) == 48);
PIN(RqlBlock, offset, 8);
PIN(RqlBlock, span, 16);
PIN(RqlBlock, mentions, 24);
PIN(RqlBlock, named_offset, 32);
PIN(RqlBlock, interleaved, 40);

PIN(RqlMacro, size, 0);
PIN(RqlMacro, name, 8);
PIN(RqlMacro, arity, 16);
PIN(RqlMacro, summary, 24);
PIN(RqlMacro, takes_width, 32);

PIN(RqlOption, size, 0);
PIN(RqlOption, name, 8);
PIN(RqlOption, type, 16);
PIN(RqlOption, fallback, 24);
PIN(RqlOption, summary, 32);

PIN(RqlPass, size, 0);
PIN(RqlPass, name, 8);
PIN(RqlPass, summary, 16);
PIN(RqlPass, needs, 24);
PIN(RqlPass, establishes, 32);
PIN(RqlPass, invalidates, 40);
PIN(RqlPass, after, 48);
PIN(RqlPass, before, 56);
PIN(RqlPass, options, 64);
PIN(RqlPass, run, 72);
PIN(RqlPass, level, 80);
PIN(RqlPass, inexact, 84);
PIN(RqlPass, macros, 88);
PIN(RqlPass, attributes, 96);
PIN(RqlPass, tolerance, 104);
PIN(RqlPass, takes_like_fields, 112);

static_assert(sizeof(RqlColumn) == 32);
PIN(RqlColumn, values, 0);
PIN(RqlColumn, valid, 8);
PIN(RqlColumn, denominators, 16);
PIN(RqlColumn, denominator, 24);

PIN(RqlBatch, size, 0);
PIN(RqlBatch, rows, 8);
PIN(RqlBatch, arguments, 16);
PIN(RqlBatch, values, 24);
PIN(RqlBatch, denominators, 32);
PIN(RqlBatch, valid, 40);
PIN(RqlBatch, wrote_valid, 48);
PIN(RqlBatch, allocate, 56);
PIN(RqlBatch, fail, 64);
PIN(RqlBatch, instance, 72);
PIN(RqlBatch, first_input, 80);
PIN(RqlBatch, input_rows, 88);
PIN(RqlBatch, first_result, 96);
PIN(RqlBatch, step, 104);

PIN(RqlOverload, size, 0);
PIN(RqlOverload, arity, 8);
PIN(RqlOverload, parameters, 16);
PIN(RqlOverload, result, 24);
PIN(RqlOverload, handles_nulls, 28);
PIN(RqlOverload, length, 32);
PIN(RqlOverload, kernel, 40);
PIN(RqlOverload, state, 48);
PIN(RqlOverload, prepare, 56);
PIN(RqlOverload, start, 64);
PIN(RqlOverload, finish, 72);
PIN(RqlOverload, discard, 80);
PIN(RqlOverload, results, 88);

static_assert(sizeof(RqlSetting) == 48);
PIN(RqlSetting, text, 0);
PIN(RqlSetting, number, 16);
PIN(RqlSetting, numerator, 24);
PIN(RqlSetting, denominator, 32);
PIN(RqlSetting, is_duration, 40);

PIN(RqlOperation, size, 0);
PIN(RqlOperation, interval_numerator, 8);
PIN(RqlOperation, interval_denominator, 16);
PIN(RqlOperation, oldest, 24);
PIN(RqlOperation, newest, 32);
PIN(RqlOperation, pads, 40);
PIN(RqlOperation, slots, 48);
PIN(RqlOperation, axis_unit, 56);
PIN(RqlOperation, axis_step, 64);
PIN(RqlOperation, edges, 72);
PIN(RqlOperation, sees_nulls, 76);

PIN(RqlCall, size, 0);
PIN(RqlCall, settings, 8);
PIN(RqlCall, setting_count, 16);
PIN(RqlCall, interval_numerator, 24);
PIN(RqlCall, interval_denominator, 32);
PIN(RqlCall, width, 40);
PIN(RqlCall, covers_blocks, 48);
PIN(RqlCall, operation, 56);
PIN(RqlCall, option, 64);
PIN(RqlCall, refuse, 72);
PIN(RqlCall, instance_bytes, 80);

static_assert(sizeof(RqlCallForm) == 40);
PIN(RqlCallForm, kind, 0);
PIN(RqlCallForm, takes_index, 4);
PIN(RqlCallForm, takes_settings, 8);
PIN(RqlCallForm, parameters, 16);
PIN(RqlCallForm, arguments, 24);

PIN(RqlRefusal, size, 0);
PIN(RqlRefusal, type, 8);
PIN(RqlRefusal, advice, 16);

PIN(RqlFunction, size, 0);
PIN(RqlFunction, name, 8);
PIN(RqlFunction, summary, 16);
PIN(RqlFunction, aliases, 24);
PIN(RqlFunction, takes_width, 32);
PIN(RqlFunction, overloads, 40);
PIN(RqlFunction, refusals, 48);
PIN(RqlFunction, form, 56);
PIN(RqlFunction, takes_index, 60);
PIN(RqlFunction, arguments, 64);
PIN(RqlFunction, options, 72);
PIN(RqlFunction, results, 80);

static_assert(sizeof(RqlSlot) == 32);
PIN(RqlSlot, name, 0);
PIN(RqlSlot, type, 16);
PIN(RqlSlot, length, 24);

static_assert(sizeof(RqlProblem) == 48);
PIN(RqlProblem, message, 0);
PIN(RqlProblem, file, 16);
PIN(RqlProblem, line, 32);
PIN(RqlProblem, column, 40);

PIN(RqlRequest, size, 0);
PIN(RqlRequest, path, 8);
PIN(RqlRequest, slots, 16);
PIN(RqlRequest, slot_count, 24);
PIN(RqlRequest, bad_value, 32);
PIN(RqlRequest, fail, 40);
PIN(RqlRequest, interval, 48);
PIN(RqlRequest, threads, 56);
PIN(RqlRequest, option, 64);
PIN(RqlRequest, warn, 72);
PIN(RqlRequest, note, 80);
PIN(RqlRequest, receive, 88);
PIN(RqlRequest, begin_stretch, 96);
PIN(RqlRequest, elements, 104);
PIN(RqlRequest, earlier, 112);
PIN(RqlRequest, quote, 120);

PIN(RqlHeader, size, 0);
PIN(RqlHeader, slots, 8);
PIN(RqlHeader, slot_count, 16);
PIN(RqlHeader, interval_numerator, 24);
PIN(RqlHeader, interval_denominator, 32);
PIN(RqlHeader, records, 40);
PIN(RqlHeader, other_files, 48);
PIN(RqlHeader, with, 56);
PIN(RqlHeader, next, 64);
PIN(RqlHeader, start, 72);
PIN(RqlHeader, first_index, 96);
PIN(RqlHeader, stretches, 104);
PIN(RqlHeader, stretch_count, 112);

PIN(RqlTime, seconds, 0);
PIN(RqlTime, nanoseconds, 8);
PIN(RqlTime, kind, 16);
PIN(RqlTime, utc_offset, 20);
PIN(RqlStretch, index, 0);
PIN(RqlStretch, time, 8);
static_assert(sizeof(RqlTime) == 24 && sizeof(RqlStretch) == 32);

PIN(RqlRecords, size, 0);
PIN(RqlRecords, capacity, 8);
PIN(RqlRecords, bytes, 16);
PIN(RqlRecords, valid, 24);
PIN(RqlRecords, count, 32);
PIN(RqlRecords, unused, 40);

PIN(RqlCount, size, 0);
PIN(RqlCount, records, 8);
PIN(RqlCount, likely, 16);
PIN(RqlCount, is_final, 24);

PIN(RqlSource, size, 0);
PIN(RqlSource, name, 8);
PIN(RqlSource, summary, 16);
PIN(RqlSource, extensions, 24);
PIN(RqlSource, open, 32);
PIN(RqlSource, read, 40);
PIN(RqlSource, seek, 48);
PIN(RqlSource, close, 56);
PIN(RqlSource, options, 64);
PIN(RqlSource, reads_lines, 72);
PIN(RqlSource, count, 80);

PIN(RqlExport, size, 0);
PIN(RqlExport, destination, 8);
PIN(RqlExport, path, 16);
PIN(RqlExport, slots, 24);
PIN(RqlExport, slot_count, 32);
PIN(RqlExport, interval, 40);
PIN(RqlExport, wants_time, 48);
PIN(RqlExport, is_filtered, 52);
PIN(RqlExport, option, 56);
PIN(RqlExport, append, 64);
PIN(RqlExport, warn, 72);
PIN(RqlExport, fail, 80);
PIN(RqlExport, has_clock, 88);
PIN(RqlExport, clock, 96);
PIN(RqlExport, clock_text, 104);
PIN(RqlExport, stream, 112);
PIN(RqlExport, first_index, 120);
PIN(RqlExport, end_index, 128);
PIN(RqlExport, axis, 136);
PIN(RqlExport, sample, 144);

PIN(RqlRows, size, 0);
PIN(RqlRows, count, 8);
PIN(RqlRows, indices, 16);
PIN(RqlRows, bytes, 24);
PIN(RqlRows, valid, 32);

PIN(RqlWriter, size, 0);
PIN(RqlWriter, name, 8);
PIN(RqlWriter, summary, 16);
PIN(RqlWriter, extensions, 24);
PIN(RqlWriter, options, 32);
PIN(RqlWriter, open, 40);
PIN(RqlWriter, write, 48);
PIN(RqlWriter, finish, 56);
PIN(RqlWriter, close, 64);
PIN(RqlWriter, is_parallel, 72);

static_assert(RQL_OK == 0 && RQL_STOP == 1);
static_assert(RQL_BYTE == 1 && RQL_INTEGER == 2 && RQL_UINT == 3 && RQL_RATIONAL == 4 && RQL_FLOAT == 5 &&
              RQL_DOUBLE == 6 && RQL_STRING == 7);
static_assert(RQL_VALUE_NONE == 0 && RQL_VALUE_INTEGER == 1 && RQL_VALUE_REAL == 2 && RQL_VALUE_FRACTION == 3 &&
              RQL_VALUE_TEXT == 4 && RQL_VALUE_NODE == 5 && RQL_VALUE_FLAG == 6);
static_assert(RQL_ROLE_SEMANTIC == 1 && RQL_ROLE_ANNOTATION == 2);
static_assert(RQL_ERROR == 1 && RQL_WARNING == 2 && RQL_NOTE == 3 && RQL_HELP == 4);
static_assert(RQL_AGGREGATE_MIN == 1 && RQL_AGGREGATE_MAX == 2 && RQL_AGGREGATE_AVG == 3 && RQL_AGGREGATE_SUM == 4);
static_assert(RQL_PROFILE_DEFAULT == 1 && RQL_PROFILE_MEMORY == 2 && RQL_PROFILE_DIRECT == 3 &&
              RQL_PROFILE_POSIX == 4 && RQL_PROFILE_POSIXSHD == 5 && RQL_PROFILE_GENERIC == 6);

PIN(RqlBatch, slots, 112);
PIN(RqlCall, lists, 88);
PIN(RqlCall, state, 96);
PIN(RqlCall, slots, 104);
PIN(RqlCall, slot_bytes, 112);
PIN(RqlCall, results, 120);
PIN(RqlCall, ends_early, 128);
PIN(RqlCall, skips_nulls, 132);
PIN(RqlCall, operand_axis, 136);
PIN(RqlCall, state_axis, 144);
PIN(RqlCall, name_slots, 152);
PIN(RqlHost, facts, 368);
PIN(RqlHost, takes_all_slots, 376);
PIN(RqlHost, results, 384);
PIN(RqlHost, candidates, 392);
PIN(RqlHost, match, 400);
PIN(RqlHost, rewrite, 408);
PIN(RqlHost, word, 416);
PIN(RqlHost, spell_out, 424);
PIN(RqlHost, clone_for, 432);

static_assert(sizeof(RqlBinding) == 40);
PIN(RqlBinding, value, 16);

PIN(RqlAxis, size, 0);
PIN(RqlAxis, unit, 8);
PIN(RqlAxis, start, 16);
PIN(RqlAxis, step, 24);
PIN(RqlAxis, positions, 32);
PIN(RqlAxis, channels, 48);
PIN(RqlAxis, channel_names, 56);

static_assert(sizeof(RqlNumbers) == 16);
PIN(RqlFacts, size, 0);
PIN(RqlFacts, sections, 8);
PIN(RqlFacts, taps, 24);
PIN(RqlFacts, bin_weights, 40);
PIN(RqlFacts, first_bin, 56);
PIN(RqlFacts, removes_mean, 64);
PIN(RqlFacts, is_quantile, 68);
PIN(RqlFacts, quantile, 72);
PIN(RqlFacts, band_low, 80);
PIN(RqlFacts, band_high, 88);
PIN(RqlFacts, is_pointwise, 96);
PIN(RqlFacts, memory, 104);
PIN(RqlFacts, frame, 112);
PIN(RqlFacts, fading, 120);
