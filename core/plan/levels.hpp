// The vocabulary level that introduced each kind and key.
#pragma once

#include <cstdint>

#include <rql/abi/plugin.h>
#include <rql/vocabulary.hpp>

#include "core/plan/keys.hpp"

namespace rql::plan {

// A level's words are closed once it is released, so whatever is not listed here belongs to the newest.
static_assert(RQL_VOCABULARY_LEVEL == 3, "list the words of the level that has just been closed");

constexpr std::uint32_t level_of(Kind kind) {
  const auto is_among = [kind](Kind first, Kind last) { return kind >= first && kind <= last; };
  const bool is_first = is_among(Kind::list, Kind::system) || is_among(Kind::read, Kind::reduce) ||
                        is_among(Kind::star, Kind::stream_slot) || is_among(Kind::constant, Kind::call) ||
                        is_among(Kind::add, Kind::power) || is_among(Kind::equal, Kind::greater_equal) ||
                        is_among(Kind::logical_and, Kind::logical_or) || is_among(Kind::logical_not, Kind::complement);
  const bool is_second = kind == Kind::option || is_among(Kind::every, Kind::operator_call) || kind == Kind::number ||
                         is_among(Kind::recurrence_call, Kind::record_index);
  return is_first ? 1 : is_second ? 2 : 3;
}

/// A plugin's own attribute has always been something that a pass may meet.
constexpr std::uint32_t level_of(Key key) {
  return key <= Key::demand || is_invented(key) ? 1 : key <= Key::in_seconds ? 2 : 3;
}

} // namespace rql::plan
