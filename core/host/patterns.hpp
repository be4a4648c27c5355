// Patterns: expressions with names in them, which passes look for and put in. <rql/pattern.hpp> states the rules.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/base/diagnostic.hpp"
#include "core/host/extensions.hpp"
#include "core/host/functions.hpp"
#include "core/plan/layouts.hpp"

namespace rql::host {

/// An expression as the parser gives it, in a plan of its own whose source is the pattern's text.
struct Pattern {
  plan::Plan tree;
  plan::NodeId top = plan::NodeId::none;

  /// The name that a call has for one of its numbers, and whether a minus stands before it. Empty for a literal.
  std::pair<std::string_view, bool> name_for(plan::NodeId call, Key key) const;
  std::string_view width_name(plan::NodeId call) const {
    return name_for(call, tree.has(call, Key::rows) ? Key::rows : Key::length).first;
  }

  /// Throws a BadPattern that points at a node of the tree.
  [[noreturn]] void refuse(plan::NodeId at, std::string message, std::vector<std::string> help = {}) const;
};

/// Ends a pass, and is blamed on it.
struct BadPattern {
  Diagnostic diagnostic;
};

enum class PatternUse { match, replacement };

/// The plan to which a pattern is applied.
struct PatternScope {
  plan::Plan& plan;
  plan::Layouts& layouts;
  const Functions& functions;
  const MacroNames& macros;
  bool has_columns;
  /// Whether a key is some plugin's own, and not known to the pass.
  std::function<bool(Key)> is_unknown;

  /// None if the expression has no type at this stage of compiling.
  Type type_of(plan::NodeId expression) const;
  /// The time between the records that a call in the plan counts. Empty if that is not known yet.
  std::optional<Fraction> interval_of(plan::NodeId call) const;
};

/// A name, and the node, number or text that it stands for.
struct Binding {
  std::string_view name;
  plan::Value value;
};

/// A call, in whichever of its forms the passes have left it.
struct CallParts {
  /// Null for MIN, MAX, AVG and SUMC, and for a macro.
  const Function* function = nullptr;
  std::string_view name = {};
  std::int64_t aggregate = 0;
  /// In records. It is 0 for a name in a pattern, and absent for a duration.
  std::optional<std::int64_t> width = {};
  /// Those that a query writes, settings included.
  std::span<const plan::NodeId> arguments = {};

  /// The records that a duration comes to as its width. An operator's is a distance, and so is rounded down.
  Fraction::Term records_in(const Fraction& duration, const Fraction& interval) const {
    const Fraction records = duration / interval;
    return function != nullptr && function->form == Form::stream_operator ? records.floor() : records.ceil();
  }

  bool is_setting(std::size_t position) const {
    return function != nullptr && function->has_life_cycle && position >= function->parameters;
  }
};

/// Empty unless the node is a call.
std::optional<CallParts> parts_of_call(const plan::Plan& plan, const Functions& functions, plan::NodeId node);

/// The records that the `earliest` or the `latest` of a window comes to: it holds those that lie within it.
inline Fraction::Term offset_in(Key key, const Fraction& duration, const Fraction& interval) {
  return key == Key::earliest ? (duration / interval).ceil() : (duration / interval).floor();
}

/// The one slot that a node reads by its number, in whichever form the passes have left that. Empty for any other node.
std::optional<std::int64_t> slot_read_by(const plan::Plan& plan, plan::NodeId node);

/// What a literal of a pattern, or a quotient of two whole numbers, gives as a setting. Empty for any other node.
plan::Value setting_in(const Pattern& pattern, plan::NodeId node);

/// The value of a number as a DOUBLE; empty for anything else.
std::optional<double> real_in(const plan::Value& value);

/// Throws a BadPattern for what a pattern cannot hold, such as an unknown function.
void check_pattern(const Pattern& pattern, PatternUse use, const PatternScope& scope);

/// The nodes whose kind suits the top of the pattern, each after its operands.
std::vector<plan::NodeId> candidates_for(const Pattern& pattern, const PatternScope& scope);

/// The names, in the order of the text, with their nodes or, for widths, their numbers. Empty if there is no match.
std::optional<std::vector<Binding>> match_pattern(const Pattern& pattern, const PatternScope& scope, plan::NodeId node);

/// Builds what the pattern says, and has `replace(old, made)` put that in place. Gives what that does.
plan::NodeId put_pattern(const Pattern& pattern, const PatternScope& scope, plan::NodeId old,
                         std::span<const Binding> names,
                         const std::function<plan::NodeId(plan::NodeId, plan::NodeId)>& replace);

} // namespace rql::host
