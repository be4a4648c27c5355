// The standard properties of a plan, which passes need, establish and invalidate. A plugin may invent more.
#pragma once

namespace rql::property {

/// Each FROM is still the expression that the user wrote. Holds from the start.
inline constexpr const char* whole_from = "whole_from";
/// Every call is to a known function, spelt canonically, with a possible number of arguments.
inline constexpr const char* calls_checked = "calls_checked";
/// No expression holds a `bare_reducer`.
inline constexpr const char* reducers_checked = "reducers_checked";
/// No generator or `ordinal` is left, and every index is a constant or `each`.
inline constexpr const char* generators_expanded = "generators_expanded";
/// Every query has a `written_from`, or was made by a pass and uses `input_slot` only.
inline constexpr const char* from_recorded = "from_recorded";
/// Each FROM is one `read`, or one operator over `read`s, of streams that exist.
inline constexpr const char* from_split = "from_split";
/// No `star` or `each` is left and every field has its final name. From here on, public names may not change.
inline constexpr const char* names_fixed = "names_fixed";
/// The plan has no cycle and every stream has an interval.
inline constexpr const char* intervals = "intervals";
/// Streams that share a name are substrates with equal FROM expressions.
inline constexpr const char* names_unambiguous = "names_unambiguous";
/// No `reference` is left.
inline constexpr const char* references_resolved = "references_resolved";
/// The user's references are `stream_slot`s, which still name their streams.
inline constexpr const char* references_named = "references_named";
/// No `aggregate` is left: each has become a `window_result` and a window group.
inline constexpr const char* windows_grouped = "windows_grouped";
/// Every field and window group has the type that its expression gives.
inline constexpr const char* shapes = "shapes";
/// Every rule condition can be typed.
inline constexpr const char* conditions_typed = "conditions_typed";
/// No `stream_slot` is left: fields read `input_slot`s only.
inline constexpr const char* offsets_local = "offsets_local";
/// Every stream has its origin.
inline constexpr const char* origins = "origins";
/// Every stream has its tail.
inline constexpr const char* tails = "tails";
/// Every stream has its `demand`.
inline constexpr const char* demands = "demands";
/// The operands of every FROM operator suit it.
inline constexpr const char* constraints_checked = "constraints_checked";
/// Every stream has its capacity.
inline constexpr const char* capacities = "capacities";
/// Names are unique and every producer comes before its consumers.
inline constexpr const char* sorted = "sorted";

} // namespace rql::property
