#include "harness/poisson.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "spbench/digest.hpp"

namespace spb::detail {
namespace {

// The standard distributions differ between libraries, and a seed must mean one schedule.
double draw_uniform(std::uint64_t& state) noexcept {
  state += 0x9E3779B97F4A7C15ULL;
  return (static_cast<double>(mix(state) >> 12U) + 0.5) * 0x1p-52;
}

double draw_normal(std::uint64_t& state) noexcept {
  const double radius = std::sqrt(-2 * std::log(draw_uniform(state)));
  return radius * std::cos(2 * std::numbers::pi * draw_uniform(state));
}

/// Marsaglia and Tsang's method, for a shape of 1 or more.
double draw_gamma(double shape, std::uint64_t& state) noexcept {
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

}  // namespace

PoissonPoints::PoissonPoints(std::uint64_t seed) noexcept : seed_(mix(seed)) { enter_block(); }

void PoissonPoints::enter_block() noexcept {
  state_ = mix(seed_ ^ mix(block_));
  length_ = draw_gamma(kBlock, state_);
  drawn_ = false;
}

void PoissonPoints::next_block() noexcept {
  start_ += length_;
  ++block_;
  enter_block();
}

void PoissonPoints::draw_points() noexcept {
  if (drawn_) return;
  double sum = 0;
  for (double& point : points_) {
    point = sum;
    sum -= std::log(draw_uniform(state_));
  }
  const double scale = length_ / sum;
  for (double& point : points_) point = start_ + (point * scale);
  drawn_ = true;
}

double PoissonPoints::position(std::uint64_t index) noexcept {
  while (block_ < index / kBlock) next_block();
  draw_points();
  return points_[index % kBlock];
}

std::uint64_t PoissonPoints::count_to(double position) noexcept {
  while (start_ + length_ <= position) next_block();
  draw_points();
  const auto inside = std::ranges::upper_bound(points_, position) - points_.begin();
  return (block_ * kBlock) + static_cast<std::uint64_t>(inside);
}

}  // namespace spb::detail
