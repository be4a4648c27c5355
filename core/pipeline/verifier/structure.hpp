// The rules that concern one directive or stream alone: which nodes stand where, and which are left.
#pragma once

#include "core/host/extensions.hpp"
#include "core/host/functions.hpp"
#include "core/pipeline/verifier/violation.hpp"

namespace rql::pipeline::verifier {

/// What a call may name.
struct Callables {
  const host::Functions& functions;
  /// Those of the passes that are still to run.
  const host::MacroNames& macros;
};

/// Checks a top-level node's own attributes.
void check_head(const plan::Plan& plan, NodeId top, Holds holding);

/// What a walk over a stream's body learns, so that later rules need no walk of their own.
struct Body {
  /// The properties that cannot hold while it stays as it is.
  Holds ruled_out = 0;
  /// The reads of the highest slot of its input and of its own record; none if there is no such read.
  NodeId last_input = NodeId::none;
  NodeId last_output = NodeId::none;
  std::int64_t inputs_needed = 0;
  std::int64_t outputs_needed = 0;
  /// A hash of its fields' shapes.
  std::uint64_t record = 1;
};

/// Checks all that lies under a stream whose head is sound, and fails if that rules out a property in `holding`.
Body check_body(const plan::Plan& plan, const Callables& callables, NodeId stream, Holds holding);

/// Checks a stream's record of its FROM as the user wrote it.
void check_written_from(const plan::Plan& plan, const Callables& callables, NodeId stream);

constexpr std::uint64_t mixed(std::uint64_t hash, std::int64_t value) {
  hash = (hash ^ static_cast<std::uint64_t>(value)) * 0x9E3779B97F4A7C15U;
  return hash ^ (hash >> 29);
}

} // namespace rql::pipeline::verifier
