// Keeps fuzz targets from spending their time on plans that are merely large.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/plan/plan.hpp"

namespace rql::test {

/// Counts a plan's streams and slots generously.
inline bool asks_for_much(const plan::Plan& plan) {
  double size = 1;
  plan.for_each(plan.root(), [&](plan::NodeId node) {
    const auto multiply_by = [&](Key key) {
      size *= std::max(std::abs(static_cast<double>(plan.integer(node, key))), 1.0);
    };
    multiply_by(Key::instances);
    multiply_by(Key::count);
    if (plan.kind(node) == Kind::slide) multiply_by(Key::length);
  });
  return size > 20'000;
}

} // namespace rql::test
