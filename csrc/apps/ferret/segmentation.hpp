// Statistical region merging (Nock and Nielsen, 2004).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "apps/ferret/thumbnail.hpp"

namespace spb::apps::ferret {

struct Regions {
  std::array<std::uint16_t, kPixels> labels{};  // from 0, in the order of first pixels
  std::size_t count = 0;
};

class Segmenter {
 public:
  /// A greater `complexity`, the method's Q, gives more regions. None is left with less than
  /// `min_region` of the pixels.
  Segmenter(double complexity, double min_region);

  void segment(const Pixels& image, Regions& regions);

 private:
  struct Pair {
    std::uint16_t first;
    std::uint16_t second;
  };
  struct Region {
    std::uint32_t size;
    std::array<std::uint32_t, 3> sum;
  };

  void sort_pairs(const Pixels& image);
  std::uint16_t find(std::uint16_t pixel) noexcept;
  /// Joins, in the order of `pairs_`, the two regions of each pair that `should` says yes to.
  template <class Predicate>
  void merge_where(Predicate should);
  [[nodiscard]] bool alike(const Region& one, const Region& other) const noexcept;

  double least_pixels_;
  std::vector<double> bounds_;  // by a region's size: the square of how far its mean may stray
  std::vector<Pair> pairs_;
  std::vector<std::uint16_t> parents_;
  std::vector<Region> regions_;  // valid at roots
};

}  // namespace spb::apps::ferret
