// A rewrite that a manifest spells out, for the passes of both levels.
#pragma once

#include <rql/pass.hpp>

/// Applies "PATTERN => REPLACEMENT", in which `r` is the reciprocal of `c`, and notes each match. False for other text.
inline bool rewrite_as_told(rql::Plan plan, std::string_view rule) {
  constexpr std::string_view arrow = " => ";
  const std::size_t at = rule.find(arrow);
  if (at == std::string_view::npos) return false;
  const std::string_view replacement = rule.substr(at + arrow.size());
  for (const auto& [node, found] : plan.matches(rule.substr(0, at))) {
    rql::remark(node, "it matches");
    if (!replacement.ends_with(" r"))
      node.replace_with(replacement, found);
    else if (const std::optional<double> number = found["c"].number())
      node.replace_with(replacement, found.with("r", 1 / *number));
  }
  return true;
}
