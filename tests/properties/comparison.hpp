// The product held against the oracle. Each comparison describes the first difference, or gives "" if there is none.
#pragma once

#include "apps/verify/random/dice.hpp"
#include "core/engine/program.hpp"
#include "core/pipeline/deployment.hpp"
#include "tests/properties/model.hpp"

namespace rql::naive {

using check::Dice;

/// So many, or RQL_SEED_FACTOR times as many for a longer search.
std::uint64_t seeds(std::uint64_t usual);

/// Intervals, origins and types must be equal. So must tails, unless an optimisation may have shortened them.
std::string compare_streams(const Model& model, const plan::Plan& plan, bool exact_tails);

std::string compare_values(Stream& stream, engine::Range range, value::Records given);
std::string compare_firings(const Model::Rule& rule, engine::Range range, std::span<const std::int64_t> given);

/// Values, NULLs and rule firings, for a random choice of outputs, spans of time, batch size and instruction set.
std::string compare_records(const Model& model, const plan::Plan& plan, const pipeline::Deployment& deployment,
                            Dice dice);

} // namespace rql::naive
