// A seeded Poisson process of rate 1. Mapped through a rate's integral, it becomes a Poisson
// process of that rate.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "spbench/detail/random.hpp"

namespace spb::detail {

/// A cursor over the points, which only moves forward. Point 0 is at 0.
///
/// The points come in blocks. A block's length is one gamma draw, and its inner points are uniform
/// given that length, which is the same law as summing exponential gaps. A cursor that counts a
/// backlog can therefore pass over a block without drawing its points.
class PoissonPoints {
 public:
  explicit PoissonPoints(std::uint64_t seed) noexcept;

  [[nodiscard]] double position(std::uint64_t index) noexcept;
  /// How many points are at or before `position`.
  [[nodiscard]] std::uint64_t count_to(double position) noexcept;

 private:
  static constexpr std::size_t kBlock = 256;
  void enter_block() noexcept;
  void next_block() noexcept;
  void draw_points() noexcept;

  std::uint64_t seed_;
  std::uint64_t state_ = 0;
  std::uint64_t block_ = 0;
  double start_ = 0;
  double length_ = 0;
  bool drawn_ = false;
  std::array<double, kBlock> points_{};
};

inline PoissonPoints::PoissonPoints(std::uint64_t seed) noexcept : seed_(mix(seed)) {
  enter_block();
}

inline void PoissonPoints::enter_block() noexcept {
  state_ = mix(seed_ ^ mix(block_));
  length_ = draw_gamma(kBlock, state_);
  drawn_ = false;
}

inline void PoissonPoints::next_block() noexcept {
  start_ += length_;
  ++block_;
  enter_block();
}

inline void PoissonPoints::draw_points() noexcept {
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

inline double PoissonPoints::position(std::uint64_t index) noexcept {
  while (block_ < index / kBlock) next_block();
  draw_points();
  return points_[index % kBlock];
}

inline std::uint64_t PoissonPoints::count_to(double position) noexcept {
  while (start_ + length_ <= position) next_block();
  draw_points();
  const auto inside = std::ranges::upper_bound(points_, position) - points_.begin();
  return (block_ * kBlock) + static_cast<std::uint64_t>(inside);
}

}  // namespace spb::detail
