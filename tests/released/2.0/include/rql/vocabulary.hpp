// The words that a plan is written in. abi/kinds.def and abi/keys.def describe each kind and key.
#pragma once

#include <string_view>

#include <rql/abi/pass.h>

namespace rql {

enum class Kind : RqlKind {
#define RQL_KIND(NAME, name, number) name = (number),
#include <rql/abi/kinds.def>
#undef RQL_KIND
};

enum class Key : RqlKey {
#define RQL_KEY(NAME, name, number, role) name = (number),
#include <rql/abi/keys.def>
#undef RQL_KEY
};

enum class Role : RqlRole { semantic = RQL_ROLE_SEMANTIC, annotation = RQL_ROLE_ANNOTATION };

enum class Aggregate : RqlAggregate {
  min = RQL_AGGREGATE_MIN,
  max = RQL_AGGREGATE_MAX,
  avg = RQL_AGGREGATE_AVG,
  sum = RQL_AGGREGATE_SUM,
};

enum class Profile : RqlProfile {
  standard = RQL_PROFILE_DEFAULT,
  memory = RQL_PROFILE_MEMORY,
  direct = RQL_PROFILE_DIRECT,
  posix = RQL_PROFILE_POSIX,
  posix_shadowed = RQL_PROFILE_POSIXSHD,
  generic = RQL_PROFILE_GENERIC,
};

constexpr bool is_stream(Kind kind) { return kind == Kind::source || kind == Kind::query || kind == Kind::substrate; }

/// The keyword for an aggregate, as in "SUMC".
constexpr std::string_view name_of(Aggregate aggregate) {
  switch (aggregate) {
  case Aggregate::min: return "MIN";
  case Aggregate::max: return "MAX";
  case Aggregate::avg: return "AVG";
  case Aggregate::sum: return "SUMC";
  }
  return "?";
}

/// The keyword for a profile, as in "POSIXSHD".
constexpr std::string_view name_of(Profile profile) {
  switch (profile) {
  case Profile::standard: return "DEFAULT";
  case Profile::memory: return "MEMORY";
  case Profile::direct: return "DIRECT";
  case Profile::posix: return "POSIX";
  case Profile::posix_shadowed: return "POSIXSHD";
  case Profile::generic: return "GENERIC";
  }
  return "?";
}

} // namespace rql
