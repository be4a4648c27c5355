// Like fields: one node that stands for many neighbouring fields, which differ only in their names and in the slots
// that they read. <rql/abi/kinds.def> defines the form.
//
// A spectrum has tens of thousands of such fields, and this way each pass, each check and the lowering see one. The
// form is only a shorthand. Whoever has not said that they know it, be that a pass, a listing or a saved plan, gets the
// fields spelt out, and must find no difference from a plan in which they always were.
#pragma once

#include <string_view>
#include <vector>

#include "core/plan/plan.hpp"

namespace rql::plan {

inline bool is_like_fields(const Plan& plan, NodeId field) { return plan.has(field, Key::slot_names); }

/// The names of the like fields that a node stands for.
std::vector<std::string_view> like_names(const Plan& plan, NodeId field);

/// Whether a node of an expression reads another slot for each of the like fields.
inline bool advances(const Plan& plan, NodeId node) {
  const Kind kind = plan.kind(node);
  return (kind == Kind::input_slot || kind == Kind::stream_slot || kind == Kind::reference) &&
         plan.has(node, Key::count);
}

/// Gives each of the like fields of a stream, or of the whole plan, a node of its own. The existing node becomes the
/// first field, so handles into it stay valid. False if there were no like fields.
bool spell_out(Plan& plan, NodeId stream);
bool spell_out(Plan& plan);

} // namespace rql::plan
