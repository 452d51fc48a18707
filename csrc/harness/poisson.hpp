// A seeded Poisson process of rate 1. Through a rate's integral, it is one of that rate.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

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

}  // namespace spb::detail
