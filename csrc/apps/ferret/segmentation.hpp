// Statistical region merging (Nock and Nielsen, 2004).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "apps/ferret/thumbnail.hpp"

namespace spb::apps::ferret {

struct Regions {
  // Regions are numbered from 0, in the order of their first pixels.
  std::array<std::uint16_t, kPixels> labels{};
  std::size_t count = 0;
};

class Segmenter {
 public:
  /// A greater `complexity`, the method's Q, gives more regions. No region is left with less than
  /// the share `min_region` of the pixels.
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
  /// Goes through `pairs_` in order, and merges the two regions of each pair for which `should`
  /// returns true.
  template <class Predicate>
  void merge_where(Predicate should);
  [[nodiscard]] bool alike(const Region& one, const Region& other) const noexcept;

  double least_pixels_;
  // For each region size, the square of how far the region's mean may stray.
  std::vector<double> bounds_;
  std::vector<Pair> pairs_;
  std::vector<std::uint16_t> parents_;
  std::vector<Region> regions_;  // An entry is valid only for a pixel that is a root in `parents_`.
};

}  // namespace spb::apps::ferret
