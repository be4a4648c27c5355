// How a plan holds its nodes and their attributes. Everything else goes through Plan.
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

#include <rql/fraction.hpp>
#include <rql/vocabulary.hpp>

#include "core/base/source_text.hpp"
#include "core/plan/arena.hpp"

namespace rql::plan {

enum class NodeId : std::uint32_t { none = 0 };

/// The value of an attribute; std::monostate if it is absent. A Fraction must be small.
using Value = std::variant<std::monostate, std::int64_t, double, Fraction, std::string_view, NodeId>;

struct Name;

/// Text in the arena, followed there by its bytes. Copies of a node share it.
struct Text {
  std::size_t size;
  /// Set if the text names a stream, so that following a reference needs no look-up.
  Name* name;

  std::string_view view() const { return {reinterpret_cast<const char*>(this + 1), size}; }
};

/// What bears a stream's name, and what reads it.
struct Name {
  const Text* text;
  ArenaList<NodeId> streams;
  ArenaList<NodeId> readers;
};

struct Attribute {
  Key key;
  RqlValueType type;
  union {
    std::int64_t integer;
    double real;
    RqlFraction fraction;
    const Text* text;
    NodeId node;
  };

  Value value() const;
};

struct Node {
  /// The position of a node that is the value of an attribute.
  static constexpr std::uint32_t in_attribute = ~std::uint32_t{0};

  /// 0 once the node is erased.
  std::uint32_t kind : 13;
  /// Erasing an operand leaves a hole, which is closed at the next look, so that erasing many takes linear time.
  std::uint32_t has_holes : 1;
  std::uint32_t changed : 1;
  std::uint32_t relabelled : 1;
  /// Counts the reuses of this place, which is how a stale handle is recognised.
  std::uint32_t generation : 16;
  NodeId parent;
  /// The top-level node that this one belongs to; none while it floats, and within an attribute.
  NodeId owner;
  std::uint32_t position;
  union {
    /// Of a `read`: its place among the readers of its name.
    std::uint32_t reader_position;
    /// Of a stream: changes whenever its fields do.
    std::uint32_t revision;
  };
  Location location;
  ArenaList<NodeId> operands;
  /// Sorted by key.
  ArenaList<Attribute> attributes;
};

} // namespace rql::plan
