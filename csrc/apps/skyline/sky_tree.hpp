// The skyline of a set of points, by pivots that partition it, after Lee and Hwang's BSkyTree.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace spb::apps::skyline {

inline constexpr std::size_t kDimensions = 6;
using Point = std::array<std::int32_t, kDimensions>;

/// Returns the points that no other point dominates, in rising order. A point dominates a different
/// point if it is above that point in no dimension. Equal points therefore stay or go together.
std::vector<Point> skyline_of(std::vector<Point> points);

}  // namespace spb::apps::skyline
