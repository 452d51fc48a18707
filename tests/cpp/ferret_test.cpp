// Ferret's algorithms, against formulas and brute force. tests/test_ferret.py has the rest.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include "apps/ferret/lsh.hpp"
#include "apps/ferret/segmentation.hpp"
#include "apps/ferret/signature.hpp"

namespace spb::apps::ferret {
namespace {

Pixels painted(auto colour_at) {
  Pixels image;
  for (std::size_t pixel = 0; pixel < kPixels; ++pixel) {
    image[pixel] = colour_at(pixel % kSide, pixel / kSide);
  }
  return image;
}

Pixel grey(std::size_t level) {
  const auto byte = static_cast<std::uint8_t>(level);
  return {byte, byte, byte};
}

Regions segmented(const Pixels& image, double complexity = 128, double min_region = 0.005) {
  Regions regions;
  Segmenter(complexity, min_region).segment(image, regions);
  return regions;
}

TEST(Segmentation, FindsNoisyQuadrantsThatDifferInOneChannel) {
  const auto quadrant = [](std::size_t x, std::size_t y) { return (x / 64) + (2 * (y / 64)); };
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): to be repeatable
  const Regions regions = segmented(painted([&](std::size_t x, std::size_t y) {
    Pixel pixel = grey(40 + (random() % 20));
    if (quadrant(x, y) != 3) pixel[quadrant(x, y)] += 120;
    return pixel;
  }));
  EXPECT_EQ(regions.count, 4);
  for (std::size_t pixel = 0; pixel < kPixels; ++pixel) {
    ASSERT_EQ(regions.labels[pixel], quadrant(pixel % kSide, pixel / kSide));
  }
}

// Halves of n = 8,192 pixels merge up to a gap of 256·sqrt((256·ln(n + 1) + ln(6·128⁴)) / (Q·n)),
// which is 12.06 for Q = 128, and 24.1 for Q = 32.
TEST(Segmentation, MergesUpToTheMethodsBound) {
  const auto count = [](std::size_t gap, double complexity) {
    const auto halves = [gap](std::size_t x, std::size_t) { return grey(x < 64 ? 50 : 50 + gap); };
    return segmented(painted(halves), complexity).count;
  };
  EXPECT_EQ(count(12, 128), 1);
  EXPECT_EQ(count(13, 128), 2);
  EXPECT_EQ(count(24, 32), 1);
  EXPECT_EQ(count(25, 32), 2);
}

TEST(Segmentation, LeavesNoRegionBelowTheLeastSize) {
  const auto count = [](std::size_t side) {  // the least is 81.92 pixels
    const auto spot = [side](std::size_t x, std::size_t y) {
      return grey(x < side && y < side ? 255 : 0);
    };
    return segmented(painted(spot)).count;
  };
  EXPECT_EQ(count(9), 1);
  EXPECT_EQ(count(10), 2);
}

TEST(Signature, HasTheMomentsAndTheBoxOfEachRegion) {
  // The top left 64 by 16 pixels have a hue of 90 degrees, and a quarter of them are bright.
  const auto inside = [](std::size_t x, std::size_t y) { return x < 64 && y < 16; };
  const Regions regions =
      segmented(painted([&](auto x, auto y) { return grey(inside(x, y) ? 0 : 255); }));
  Signature signature;
  extract(painted([&](std::size_t x, std::size_t y) {
            return inside(x, y) ? Pixel{64, 51, grey(x < 16 ? 255 : 0)[0]} : Pixel{};
          }),
          regions, signature);
  ASSERT_EQ(signature.size(), 2);
  const double p = 0.25;
  const std::vector<double> expected{0,
                                     0.2,
                                     p,
                                     0,
                                     0,
                                     std::sqrt(p * (1 - p)),
                                     0,
                                     0,
                                     std::cbrt(p * (1 - p) * (1 - (2 * p))),
                                     std::log(4),
                                     std::log(1.0 / 16),
                                     1,
                                     0.25,
                                     0.0625};
  for (std::size_t axis = 0; axis < kDimensions; ++axis) {
    EXPECT_NEAR(signature[0].features[axis] / kScales[axis], expected[axis], 1e-5) << axis;
  }
  EXPECT_NEAR(signature[0].weight, 1 / (1 + std::sqrt(15)), 1e-6);
  EXPECT_NEAR(signature[1].features[11] / kScales[11], 15.0 / 16, 1e-6);
}

TEST(Lsh, ProbesTheBestOfAllBucketsInOrder) {
  const std::array<float, kHashes> offsets{0.5F, 0.03F, 0.91F, 0.27F, 0.66F,
                                           0.5F, 0.12F, 0.8F,  0,     0.41F};
  const auto score = [&](const Perturbation& ways) {
    double sum = 0;
    for (std::size_t hash = 0; hash < kHashes; ++hash) {
      if (ways[hash] != 0) sum += std::pow(ways[hash] < 0 ? offsets[hash] : 1 - offsets[hash], 2);
    }
    return sum;
  };
  std::vector<double> all;
  for (int number = 0; number < std::pow(3, kHashes); ++number) {
    Perturbation ways{};
    for (int rest = number; auto& way : ways)
      way = static_cast<std::int8_t>((std::exchange(rest, rest / 3) % 3) - 1);
    all.push_back(score(ways));
  }
  std::ranges::sort(all);
  const std::vector<Perturbation> sequence = probing_sequence(offsets, 500);
  EXPECT_EQ(std::set(sequence.begin(), sequence.end()).size(), 500);
  for (std::size_t rank = 0; rank < sequence.size(); ++rank) {
    ASSERT_NEAR(score(sequence[rank]), all[rank], 1e-5) << rank;
  }
}

TEST(Lsh, MoreProbesFindMoreTrueNeighboursAmongFewOfThePoints) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): to be repeatable
  std::normal_distribution<float> normal;
  std::vector<Features> points(1000);
  for (Features& point : points) std::ranges::generate(point, [&] { return normal(random); });
  std::vector<Features> queries(points.begin(), points.begin() + 100);
  for (Features& query : queries) {
    for (float& each : query) each += 0.2F * normal(random);
  }
  const auto found_with = [&](std::size_t probes) {
    const Lsh lsh(points, {.tables = 2, .probes = probes, .slot_width = 4});
    int found = 0;
    for (std::uint32_t index = 0; index < queries.size(); ++index) {
      const std::vector<std::uint32_t> seen = lsh.nearest(queries[index], points.size());
      EXPECT_LT(seen.size(), 50);
      EXPECT_TRUE(std::ranges::is_sorted(seen, {}, [&](std::uint32_t each) {
        return squared_distance(queries[index], points[each]);
      }));
      found += !seen.empty() && seen[0] == index ? 1 : 0;
    }
    return found;
  };
  EXPECT_LT(found_with(1), 60);
  EXPECT_GT(found_with(30), 90);
}

}  // namespace
}  // namespace spb::apps::ferret
