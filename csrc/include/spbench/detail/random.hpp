// Seeded random draws. The standard distributions differ between libraries, and a seed must mean
// one schedule everywhere.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "spbench/digest.hpp"

namespace spb::detail {

inline double draw_uniform(std::uint64_t& state) noexcept {
  state += 0x9E3779B97F4A7C15ULL;
  return (static_cast<double>(mix(state) >> 12U) + 0.5) * 0x1p-52;
}

inline double draw_normal(std::uint64_t& state) noexcept {
  const double radius = std::sqrt(-2 * std::log(draw_uniform(state)));
  return radius * std::cos(2 * std::numbers::pi * draw_uniform(state));
}

/// Marsaglia and Tsang's method, for a shape of 1 or more.
inline double draw_gamma(double shape, std::uint64_t& state) noexcept {
  const double d = shape - (1.0 / 3);
  for (;;) {
    const double x = draw_normal(state);
    const double root = 1 + (x / std::sqrt(9 * d));
    const double v = root * root * root;
    if (v > 0 && std::log(draw_uniform(state)) < (x * x / 2) + (d * (1 - v + std::log(v)))) {
      return d * v;
    }
  }
}

}  // namespace spb::detail
