// The names that `*` gives to the slots of an input record.
#pragma once

#include <string>
#include <vector>

#include <rql/stream.hpp>

/// The names of `count` slots, from `first`, of the record that a split FROM yields.
std::vector<std::string> input_names(rql::From from, std::int64_t first, std::int64_t count);
