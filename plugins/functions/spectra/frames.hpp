// The settings of the operators that cut a stream into frames.
#pragma once

#include "../common/settings.hpp"

inline std::int64_t frame_size(rql::Settings settings, std::size_t i) {
  constexpr std::int64_t largest = std::int64_t{1} << 20;
  const std::int64_t size = count_of_records(settings, i);
  if (size < 1 || size > largest)
    settings.refuse(i, rql::format("the size must be from 1 to {} records, not {}", largest, size));
  return size;
}

inline std::int64_t frame_hop(rql::Settings settings, std::size_t i) {
  const std::int64_t hop = count_of_records(settings, i);
  if (hop < 1) settings.refuse(i, rql::format("the hop must be at least 1 record, not {}", hop));
  return hop;
}
