// Arguments that stand where the language takes only a number as it is written: a width, a shift, an interval, an index
// or an element of a list. Each function reports one that does not suit its place, and throws GivenUp.
#pragma once

#include "definitions.hpp"

/// One call that is being expanded.
struct Call {
  const Definition& definition;
  /// One for each parameter. No calls of definitions are left in them.
  std::vector<rql::Node> arguments;

  /// What a use of a parameter stands for.
  rql::Node argument(rql::Node use) const;
};

/// Replaces each attribute of a node that holds a parameter by the number that it comes to.
void put_numbers(rql::Node node, const Call& call);

/// Turns a `number_list`, whose arguments have been put in, into a `number`.
void put_list(rql::Node list, const Call& call);

/// Checks what has come to stand between the brackets of a node.
void check_index(rql::Node node, const Call& call);
