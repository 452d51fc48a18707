// What is compared of a photo: a point for each of its regions, with a weight.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "apps/ferret/segmentation.hpp"
#include "apps/ferret/thumbnail.hpp"

namespace spb::apps::ferret {

inline constexpr std::size_t kDimensions = 14;

/// The first nine features are the mean, the deviation and the cube root of the third moment, for
/// each axis of the HSV cylinder: s·cos h, s·sin h and v. Hue itself is an angle, and has no mean.
/// The rest describe the bounding box: the logarithms of its aspect and of its share of the photo,
/// how full it is, and the centroid. Each feature is multiplied by its entry of kScales.
using Features = std::array<float, kDimensions>;

/// These scales make Euclidean distance weigh what a region shows more than where the region is.
inline constexpr Features kScales{1,    1,     0.5F,  2,     2,     1,    0.5F,
                                  0.5F, 0.25F, 0.03F, 0.03F, 0.12F, 0.1F, 0.1F};

struct Part {
  // The weight is in proportion to the root of the area. A signature's weights add up to 1.
  float weight;
  Features features;

  bool operator==(const Part&) const = default;
};
using Signature = std::vector<Part>;

void extract(const Pixels& hsv, const Regions& regions, Signature& signature);

inline float squared_distance(const Features& one, const Features& other) noexcept {
  float sum = 0;
  for (std::size_t axis = 0; axis < kDimensions; ++axis) {
    sum += (one[axis] - other[axis]) * (one[axis] - other[axis]);
  }
  return sum;
}

}  // namespace spb::apps::ferret
