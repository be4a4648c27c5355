// Pins the layout of librql's structs on 64-bit targets. Lines may be added here, and none may ever change.
#include <cstddef>

#include <rql/librql.h>

#define PIN(Struct, member, offset) static_assert(offsetof(Struct, member) == (offset))

// These are passed by value or lie in arrays, so they can never grow.
static_assert(sizeof(RqlSeconds) == 16 && sizeof(RqlArray) == 32 && sizeof(RqlMatrix) == 56);

static_assert(RQL_DECLARED_WITHOUT_FILE == 1 && RQL_DECLARED_WITH_FILE == 2 && RQL_SELECTED_VOLATILE == 3 &&
              RQL_SELECTED == 4 && RQL_LOADED == 5);

PIN(RqlMessage, severity, 0);
PIN(RqlMessage, text, 8);
PIN(RqlMessage, json, 16);

PIN(RqlSeconds, numerator, 0);
PIN(RqlSeconds, denominator, 8);

PIN(RqlField, name, 0);
PIN(RqlField, type, 8);
PIN(RqlField, bytes, 16);
PIN(RqlField, slots, 24);

PIN(RqlStream, name, 0);
PIN(RqlStream, kind, 8);
PIN(RqlStream, interval, 16);
PIN(RqlStream, origin, 32);
PIN(RqlStream, field_count, 40);
PIN(RqlStream, fields, 48);
PIN(RqlStream, axis_unit, 56);
PIN(RqlStream, axis_step, 64);
PIN(RqlStream, group_count, 72);
PIN(RqlStream, group_ends, 80);
PIN(RqlStream, axis_start, 88);
PIN(RqlStream, axis_positions, 96);
PIN(RqlStream, channel_count, 104);
PIN(RqlStream, channel_names, 112);

PIN(RqlTable, stream, 0);
PIN(RqlTable, first, 8);
PIN(RqlTable, count, 16);
PIN(RqlTable, values, 24);
PIN(RqlTable, nulls, 32);
PIN(RqlTable, indices, 40);
PIN(RqlTable, matrix_count, 48);
PIN(RqlTable, matrices, 56);
PIN(RqlTable, stretch_count, 64);
PIN(RqlTable, stretches, 72);
PIN(RqlTable, origin, 80);

PIN(RqlMatrix, slots, 0);
PIN(RqlMatrix, values, 8);
PIN(RqlMatrix, record_stride, 16);
PIN(RqlMatrix, slot_stride, 24);
PIN(RqlMatrix, nulls, 32);
PIN(RqlMatrix, nulls_record_stride, 40);
PIN(RqlMatrix, nulls_slot_stride, 48);

PIN(RqlCompileOptions, size, 0);
PIN(RqlCompileOptions, name, 8);
PIN(RqlCompileOptions, manifest, 16);
PIN(RqlCompileOptions, plugins, 24);
PIN(RqlCompileOptions, disabled, 32);
PIN(RqlCompileOptions, constants, 40);
PIN(RqlCompileOptions, sources, 48);
PIN(RqlCompileOptions, overlays, 56);
PIN(RqlCompileOptions, enabled, 64);
PIN(RqlCompileOptions, warnings_are_errors, 72);
PIN(RqlCompileOptions, declarations, 80);

PIN(RqlRunOptions, size, 0);
PIN(RqlRunOptions, threads, 8);
PIN(RqlRunOptions, storage, 16);
PIN(RqlRunOptions, duration, 24);
PIN(RqlRunOptions, part, 40);
PIN(RqlRunOptions, parts, 48);
PIN(RqlRunOptions, overwrite, 56);
PIN(RqlRunOptions, append, 60);
PIN(RqlRunOptions, allow_system, 64);
PIN(RqlRunOptions, null_bad_values, 68);
PIN(RqlRunOptions, only_matrices, 72);
PIN(RqlRunOptions, loop, 76);
PIN(RqlRunOptions, profile, 80);

PIN(RqlReport, text, 0);
PIN(RqlReport, json, 8);

PIN(RqlArray, values, 0);
PIN(RqlArray, stride, 8);
PIN(RqlArray, nulls, 16);
PIN(RqlArray, nulls_stride, 24);
