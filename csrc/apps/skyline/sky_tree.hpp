// The skyline of a set of points, by pivots that partition it, after Lee and Hwang's BSkyTree.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace spb::apps::skyline {

inline constexpr std::size_t kDimensions = 6;
using Point = std::array<std::int32_t, kDimensions>;

/// The points that no other dominates, in rising order. One dominates another that it differs from
/// if it is nowhere above it. So equal points stay or go together.
std::vector<Point> skyline_of(std::vector<Point> points);

}  // namespace spb::apps::skyline
