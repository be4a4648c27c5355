// What a pass declares in the members that were added to its descriptor after the first release.
#pragma once

#include <cstddef>
#include <span>

#include <rql/abi/pass.h>

#include "core/host/names.hpp"

namespace rql::host {

struct PassTraits {
  std::uint32_t level = 1;
  bool inexact = false;
  std::span<const RqlMacro* const> macros = {};
  std::span<const RqlOption* const> attributes = {};
  /// How far it may move a floating result; 0 unless it is inexact.
  double tolerance = 0;
  bool takes_like_fields = false;
};

inline PassTraits traits_of(const RqlPass& pass) {
  if (pass.size < offsetof(RqlPass, attributes) + sizeof(void*)) return {};
  const bool states_tolerance = pass.size >= offsetof(RqlPass, tolerance) + sizeof(double) && pass.tolerance > 0;
  const double tolerance = states_tolerance ? pass.tolerance : 1e-6;
  const bool takes_like_fields = pass.size >= offsetof(RqlPass, takes_like_fields) + sizeof(std::uint32_t) &&
                                 pass.takes_like_fields != 0 && pass.level >= 3;
  return {pass.level > 0 ? pass.level : 1,   pass.inexact != 0, items_of(pass.macros), items_of(pass.attributes),
          pass.inexact != 0 ? tolerance : 0, takes_like_fields};
}

} // namespace rql::host
